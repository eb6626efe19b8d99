"""Runs a microWakeWord model, which is named by its JSON file."""

import json
from pathlib import Path

from pymicro_wakeword import MicroWakeWord, MicroWakeWordFeatures

from embody_mqtt.errors import EngineError


class MicroModel:
    def __init__(self, path: Path, cutoff: float | None) -> None:
        """Raises EngineError."""
        try:
            _check_model(path)
            self._model = MicroWakeWord.from_config(path)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise EngineError(f"{path} is not the JSON file of a microWakeWord model: {error}") from None
        self._model.probability_cutoff = cutoff or self._model.probability_cutoff
        self._features = MicroWakeWordFeatures()

    def reset(self) -> None:
        self._model.reset()
        self._features.reset()

    def hears(self, pcm: bytes) -> bool:
        # Every step must reach the model, which keeps a state.
        verdicts = [self._model.process_streaming(step) for step in self._features.process_streaming(pcm)]
        return any(verdicts)


def _check_model(path: Path) -> None:
    """TensorFlow Lite crashes the process on a file that is missing or of another kind."""
    weights = path.parent / json.loads(path.read_bytes())["model"]
    if weights.read_bytes()[4:8] != b"TFL3":
        raise ValueError(f"{weights.name} is not a TensorFlow Lite file")
