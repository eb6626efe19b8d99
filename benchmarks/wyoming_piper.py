"""Real wyoming-piper, with our voice and otherwise its own defaults."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

from benchmarks.wyoming import connected, serving
from embody_mqtt.engines.tts.piper import voice_file

VOICE = "en_US-ljspeech-medium"


def piper_port() -> AbstractContextManager[int]:
    voice_file(VOICE, ".json")
    return serving("wyoming-piper", "--voice", VOICE, "--data-dir", voice_file(VOICE).parent)


@contextmanager
def wyoming_piper() -> Iterator[Callable[[str], float]]:
    """Gives a function from text to the seconds until its first audio. Its first call is slow."""
    with piper_port() as port:
        yield partial(_first_audio, port)


def _first_audio(port: int, text: str) -> float:
    with connected(port) as server:
        began = time.perf_counter()
        server.send("synthesize", {"text": text})
        server.receive("audio-chunk")
        seconds = time.perf_counter() - began
        server.receive("audio-stop")
    return seconds
