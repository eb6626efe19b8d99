"""Speech to text. Importing this loads no heavy library."""

from importlib.util import find_spec

from embody_mqtt.config import Config
from embody_mqtt.errors import EngineError
from embody_mqtt.node.voice.stt.recogniser import RATE, Recogniser
from embody_mqtt.node.voice.stt.whisper import Whisper

__all__ = ["RATE", "Recogniser", "open_recogniser"]


def open_recogniser(config: Config) -> Recogniser:
    """The engine that `stt.engine` names, not yet loaded. Raises EngineError."""
    # Every engine needs its voice detector.
    if not find_spec("faster_whisper"):
        raise EngineError("speech recognition is not installed; pip install 'embody-mqtt[voice]'")
    if config.stt.engine != "whisper":
        raise EngineError(f"unknown speech recognition engine {config.stt.engine!r}")
    return Whisper(config)
