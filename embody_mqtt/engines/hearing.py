"""The models that listen, once for all the rooms of a process."""

from collections.abc import Callable
from functools import partial
from typing import Self

from embody_mqtt.bus.loop import Loop
from embody_mqtt.config import Config
from embody_mqtt.engines.stt import open_recogniser
from embody_mqtt.engines.transcriber import Transcriber
from embody_mqtt.engines.turn_model import SharedTurnModel
from embody_mqtt.engines.vad import SpeechDetector, SpeechModel
from embody_mqtt.engines.wake import WakeDetector, wake_model_of
from embody_mqtt.errors import EngineError


class Hearing:
    """Making one loads nothing, and raises EngineError. Every method is for any thread."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self.recogniser = open_recogniser(config)
        self.transcriber = Transcriber(self.recogniser)
        self.turn_model = SharedTurnModel(config)
        self._speech_model: SpeechModel | None = None
        self._loader = Loop("embody-hearing")

    def __enter__(self) -> Self:
        self._loader.start()
        self.transcriber.__enter__()
        self.turn_model.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self.transcriber.__exit__()
        self.turn_model.__exit__()
        self._loader.stop()

    def load(self, when_done: Callable[[str | None], object]) -> None:
        """Calls back on another thread, with why the models cannot be loaded, or with None."""
        self._loader.call(partial(self._load, when_done))

    def speech_detector(self) -> SpeechDetector:
        """For one room, after `load`."""
        assert self._speech_model
        return SpeechDetector(self._speech_model)

    def wake_detector(self) -> WakeDetector | None:
        """For one room. None if no model listens for the phrase. Raises EngineError."""
        model = wake_model_of(self._config) if self._config.wakeword.enabled else None
        return WakeDetector(model, self._config.wakeword.cutoff) if model else None

    def _load(self, when_done: Callable[[str | None], object]) -> None:
        try:
            self._speech_model = self._speech_model or SpeechModel()
            self.recogniser.load()
            self.turn_model.load()
        except (EngineError, ImportError) as error:
            when_done(str(error))
        else:
            when_done(None)
