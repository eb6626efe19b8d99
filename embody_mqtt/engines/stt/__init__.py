"""Speech to text. Importing this loads no heavy library."""

from collections.abc import Callable
from importlib.util import find_spec

from embody_mqtt.config import Config
from embody_mqtt.engines.stt.recogniser import Recogniser
from embody_mqtt.engines.stt.services import SERVICES, WebRecogniser
from embody_mqtt.engines.stt.whisper import Whisper
from embody_mqtt.engines.stt.whisper_cli import WhisperCli
from embody_mqtt.errors import EngineError

__all__ = ["Recogniser", "open_recogniser", "with_engine"]

ENGINES: dict[str, Callable[[Config], Recogniser]] = {
    "whisper": Whisper,
    "whisper-cli": WhisperCli,
    **dict.fromkeys(SERVICES, WebRecogniser),
}


def open_recogniser(config: Config) -> Recogniser:
    """The engine that `stt.engine` names, not yet loaded. Raises EngineError."""
    # Every engine needs its voice detector.
    if not find_spec("faster_whisper"):
        raise EngineError("speech recognition is not installed; install the extra `voice`")
    if config.stt.engine not in ENGINES:
        raise EngineError(
            f"unknown recognition engine {config.stt.engine!r}; use one of {', '.join(ENGINES)}"
        )
    return ENGINES[config.stt.engine](config)


def with_engine(config: Config, engine: str | None) -> Config:
    """For `--stt`. The model, address and key in the file belong to the file's engine, and stay behind."""
    if engine is None or (engine := engine.lower()) == config.stt.engine:
        return config
    changes = {"engine": engine, "model": None, "base_url": None, "api_key": None}
    return config.model_copy(update={"stt": config.stt.model_copy(update=changes)})
