"""Hears the wake word, with a microWakeWord or an openWakeWord model."""

from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np

from embody_mqtt.audio.samples import RATE, Samples
from embody_mqtt.config import Config
from embody_mqtt.engines.packages import folder_of
from embody_mqtt.errors import EngineError
from embody_mqtt.speech.transcript import words_of

_SHARED_PHRASES = ("alexa", "hey_jarvis", "hey_mycroft", "okay_nabu")
_BUNDLED = {"microwakeword": _SHARED_PHRASES, "openwakeword": (*_SHARED_PHRASES, "hey_rhasspy")}
# A model goes on firing for a moment after its phrase.
_REST_SAMPLES = RATE * 3 // 2
# 80 ms of 16-bit sound. Much of the model's cost is in starting on cold caches, so it runs in batches.
_BATCH_BYTES = 2560


def wake_model_of(config: Config) -> Path | None:
    """The user's own, or the bundled one that knows the phrase. Raises EngineError."""
    name = "_".join(words_of(config.persona.wake_word))
    settings = config.wakeword
    # The bundled models know their phrases only as English speakers say them.
    if settings.model or name not in _BUNDLED[settings.engine] or not config.persona.wake_word.isascii():
        return settings.model
    if settings.engine == "openwakeword":
        return folder_of("pyopen_wakeword", "openwakeword") / "models" / f"{name}.tflite"
    return folder_of("pymicro_wakeword") / "models" / f"{name}.json"


class WakeDetector:
    """For one room. The model keeps its state inside it, so rooms share only the library and the weights."""

    def __init__(self, path: Path, cutoff: float | None) -> None:
        """Raises EngineError."""
        self._make_ear = partial(_Ear, path, cutoff)
        self._ear = self._make_ear()
        self._second_ear: _Ear | None = None
        self._had_uncancelled = False
        self._resting = 0

    def reset(self) -> None:
        """After a break in the sound, so that the halves of two phrases do not make one."""
        for ear in filter(None, (self._ear, self._second_ear)):
            ear.reset()
        self._resting = 0

    def fires(self, samples: Samples, uncancelled: "Samples | None" = None) -> bool:
        """The echo canceller often takes the phrase out with the echo, so the sound before it counts too."""
        is_heard = self._ear.hears(samples)
        if uncancelled is not None:
            self._second_ear = self._second_ear or self._make_ear()
            is_heard |= self._second_ear.hears(uncancelled)
        elif self._second_ear and self._had_uncancelled:
            # It would finish a half-heard phrase when the next reply begins, and cut that off.
            self._second_ear.reset()
        self._had_uncancelled = uncancelled is not None
        self._resting -= len(samples)
        if is_heard and self._resting <= 0:
            self._resting = _REST_SAMPLES
            return True
        return False


class _Model(Protocol):
    def reset(self) -> None: ...
    def hears(self, pcm: bytes) -> bool: ...


def _open_model(path: Path, cutoff: float | None) -> _Model:
    is_open = path.suffix.lower() in (".tflite", ".onnx")
    try:
        if is_open:
            from embody_mqtt.engines.wake_open import OpenModel

            return OpenModel(path, cutoff)
        from embody_mqtt.engines.wake_micro import MicroModel

        return MicroModel(path, cutoff)
    except ModuleNotFoundError as error:
        extra = "openwakeword" if is_open else "voice"
        raise EngineError(f"{error.name} is missing; install the extra `{extra}`") from None


class _Ear:
    def __init__(self, path: Path, cutoff: float | None) -> None:
        self._model = _open_model(path, cutoff)
        self._waiting = b""

    def reset(self) -> None:
        self._model.reset()
        self._waiting = b""

    def hears(self, samples: Samples) -> bool:
        self._waiting += (samples * 32767).astype(np.int16).tobytes()
        if len(self._waiting) < _BATCH_BYTES:
            return False
        batch, self._waiting = self._waiting, b""
        return self._model.hears(batch)
