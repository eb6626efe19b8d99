"""What every recognition engine shares."""

import threading
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, TypeAlias

from embody_mqtt.config import Config

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

RATE = 16_000
Samples: TypeAlias = "NDArray[np.float32]"

_VAD_FRAME = 512
_SPEECH_PROBABILITY = 0.5
# A click or a knock can pass for speech in one frame, but not in three.
_LEAST_SPEECH_FRAMES = 3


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
        if not _holds_speech(samples):
            return ""
        return " ".join(self._recognise(samples).split())

    @abstractmethod
    def _prepare(self) -> None: ...

    @abstractmethod
    def _recognise(self, samples: Samples) -> str: ...


def _holds_speech(samples: Samples) -> bool:
    from faster_whisper.vad import get_vad_model

    if len(samples) < _LEAST_SPEECH_FRAMES * _VAD_FRAME:
        return False
    # A copy, because the model writes into what it is given.
    frames = samples[: len(samples) // _VAD_FRAME * _VAD_FRAME].astype("float32")
    return bool((get_vad_model()(frames) > _SPEECH_PROBABILITY).sum() >= _LEAST_SPEECH_FRAMES)


def wav_bytes(samples: Samples) -> bytes:
    import io
    import wave

    file = io.BytesIO()
    with wave.open(file, "wb") as wav:
        wav.setparams((1, 2, RATE, 0, "NONE", ""))
        wav.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return file.getvalue()
