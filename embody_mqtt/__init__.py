"""A body in the home for an AI agent, over MQTT."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from embody_mqtt.brains.api import Agent, serve
    from embody_mqtt.persona.mood import infer_mood

__version__ = "0.2.0"
__all__ = ["Agent", "__version__", "infer_mood", "serve"]

_MODULES = {"Agent": ".brains.api", "serve": ".brains.api", "infer_mood": ".persona.mood"}


def __getattr__(name: str) -> object:
    # Loaded on first use, so that importing the package costs Hermes and `embody --help` nothing.
    if name in _MODULES:
        return getattr(import_module(_MODULES[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
