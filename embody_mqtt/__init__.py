"""A body in the home for an AI agent, over MQTT."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from embody_mqtt.persona.mood import infer_mood

__version__ = "0.1.0"
__all__ = ["__version__", "infer_mood"]


def __getattr__(name: str) -> object:
    # Loaded on first use, so that importing the package costs Hermes and `embody --help` nothing.
    if name == "infer_mood":
        from embody_mqtt.persona.mood import infer_mood

        return infer_mood
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
