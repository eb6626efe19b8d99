"""What every recognition engine shares."""

import threading
from abc import ABC, abstractmethod

from embody_mqtt.audio.samples import RATE, Samples
from embody_mqtt.config import Config

_VAD_FRAME = 512
_SPEECH_PROBABILITY = 0.5
# A click or a knock can pass for speech in one frame, but not in three.
_LEAST_SPEECH_FRAMES = 3
# Generous, so that a soft first or last word stays.
_EDGE_PROBABILITY = 0.2
_EDGE_SAMPLES = int(0.4 * RATE)


class Recogniser(ABC):
    """Making one is quick. Any thread may call its methods, which block and raise EngineError."""

    def __init__(self, name: str, config: Config, *, is_local: bool) -> None:
        self.name = name
        self.is_local = is_local
        self._settings = config.stt
        # Engines know "pt" but not "pt-BR".
        self._language = config.voice.language.replace("_", "-").partition("-")[0].lower()
        self._loading = threading.Lock()
        self._is_loaded = False

    def load(self) -> None:
        """Do the slow part now, rather than in the first `transcribe`."""
        from faster_whisper.vad import get_vad_model

        with self._loading:
            if not self._is_loaded:
                get_vad_model()
                self._prepare()
                self._is_loaded = True

    def transcribe(self, samples: Samples) -> str:
        """One line of text from 16 kHz mono samples, or "" if nobody speaks in them."""
        self.load()
        # Engines make words up from noise, and services charge for it.
        speech = _speech_in(samples)
        return "" if speech is None else " ".join(self._recognise(speech).split())

    @abstractmethod
    def _prepare(self) -> None: ...

    @abstractmethod
    def _recognise(self, samples: Samples) -> str: ...


def _speech_in(samples: Samples) -> "Samples | None":
    """Without the quiet at either end. None if there is no speech."""
    from faster_whisper.vad import get_vad_model

    if len(samples) < _LEAST_SPEECH_FRAMES * _VAD_FRAME:
        return None
    # A copy, because the model writes into what it is given.
    frames = samples[: len(samples) // _VAD_FRAME * _VAD_FRAME].astype("float32")
    probabilities = get_vad_model()(frames).ravel()
    if (probabilities > _SPEECH_PROBABILITY).sum() < _LEAST_SPEECH_FRAMES:
        return None
    first, last = (probabilities > _EDGE_PROBABILITY).nonzero()[0][[0, -1]] * _VAD_FRAME
    return samples[max(0, first - _EDGE_SAMPLES) : last + _EDGE_SAMPLES]


def wav_bytes(samples: Samples) -> bytes:
    import io
    import wave

    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, RATE, 0, "NONE", ""))
        wav.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return file.getvalue()
