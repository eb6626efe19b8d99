"""Real wyoming-faster-whisper, with our model in int8 and otherwise its own defaults."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from benchmarks.wyoming import ENVIRONMENT, connected, serving
from embody_mqtt.audio.samples import RATE, Samples
from embody_mqtt.engines.stt.whisper import DEFAULT_MODEL
from embody_mqtt.engines.stt.whisper_models import model_folder

_FORMAT = {"rate": RATE, "width": 2, "channels": 1}


def whisper_port(
    threads: int, model: str = DEFAULT_MODEL, *, beam: int | None = None
) -> AbstractContextManager[int]:
    return serving(
        "wyoming-faster-whisper",
        *("--model", model_folder(model), "--stt-library", "faster-whisper", "--compute-type", "int8"),
        *("--language", "en", "--cpu-threads", threads, "--data-dir", ENVIRONMENT / "data"),
        *(("--beam-size", beam) if beam else ()),
    )


@contextmanager
def wyoming_whisper(
    threads: int, model: str = DEFAULT_MODEL, *, beam: int | None = None
) -> Iterator[Callable[[Samples], str]]:
    """Gives a function like `Recogniser.transcribe`. Its first call is slow, so leave that one untimed."""
    with whisper_port(threads, model, beam=beam) as port:
        yield partial(_transcribe, port)


def _transcribe(port: int, samples: Samples) -> str:
    with connected(port) as server:
        server.send("transcribe", {"language": "en"})
        server.send("audio-start", _FORMAT)
        server.send("audio-chunk", _FORMAT, (samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
        server.send("audio-stop")
        return server.receive("transcript")[0]["text"].strip()
