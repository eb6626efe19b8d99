"""Hears the wake word, with a microWakeWord model."""

import json
from functools import partial
from pathlib import Path

import numpy as np

from embody_mqtt.audio.samples import RATE, Samples
from embody_mqtt.config import Config
from embody_mqtt.engines.packages import folder_of
from embody_mqtt.errors import EngineError
from embody_mqtt.speech.transcript import words_of

_BUNDLED = ("alexa", "hey_jarvis", "hey_mycroft", "okay_nabu")
# A model goes on firing for a moment after its phrase.
_REST_SAMPLES = RATE * 3 // 2
# 80 ms of 16-bit sound. Much of the model's cost is in starting on cold caches, so it runs in batches.
_BATCH_BYTES = 2560


def wake_model_of(config: Config) -> Path | None:
    """The user's own, or the bundled one that knows the phrase. Raises EngineError."""
    name = "_".join(words_of(config.persona.wake_word))
    # The bundled models know their phrases only as English speakers say them.
    if config.wakeword.model or name not in _BUNDLED or not config.persona.wake_word.isascii():
        return config.wakeword.model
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


class _Ear:
    def __init__(self, path: Path, cutoff: float | None) -> None:
        from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures

        try:
            _check_model(path)
            self._model = MicroWakeWord.from_config(path)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise EngineError(f"{path} is not the JSON file of a microWakeWord model: {error}") from None
        self._model.probability_cutoff = cutoff or self._model.probability_cutoff
        self._features = MicroWakeWordFeatures()
        self._waiting = b""

    def reset(self) -> None:
        self._model.reset()
        self._features.reset()
        self._waiting = b""

    def hears(self, samples: Samples) -> bool:
        self._waiting += (samples * 32767).astype(np.int16).tobytes()
        if len(self._waiting) < _BATCH_BYTES:
            return False
        batch, self._waiting = self._waiting, b""
        # Every step must reach the model, which keeps a state.
        verdicts = [self._model.process_streaming(step) for step in self._features.process_streaming(batch)]
        return any(verdicts)


def _check_model(path: Path) -> None:
    """TensorFlow Lite crashes the process on a file that is missing or of another kind."""
    weights = path.parent / json.loads(path.read_bytes())["model"]
    if weights.read_bytes()[4:8] != b"TFL3":
        raise ValueError(f"{weights.name} is not a TensorFlow Lite file")
