"""How the wake phrase will be heard, which follows from the configuration and the recogniser."""

from dataclasses import dataclass
from pathlib import Path

from embody_mqtt.config import Config
from embody_mqtt.engines.stt import Recogniser
from embody_mqtt.engines.wake import wake_model_of


@dataclass(frozen=True)
class WakePlan:
    description: str
    model: Path | None = None
    by_transcript: bool = False
    is_refused: bool = False


def plan_wake(config: Config, recogniser: Recogniser) -> WakePlan:
    """Raises EngineError."""
    phrase = f'"{config.persona.wake_word}"'
    if not config.wakeword.enabled:
        return WakePlan("the wake word is off")
    if model := wake_model_of(config):
        return WakePlan(f"wakes on {phrase}, by the model {model.stem}", model)
    if recogniser.is_local:
        return WakePlan(f"wakes on {phrase}, by transcribing all speech in the room", by_transcript=True)
    if config.wakeword.send_all_speech:
        return WakePlan(
            f"wakes on {phrase}, by sending all speech in the room to {recogniser.name}", by_transcript=True
        )
    return WakePlan(
        f"the wake word is off: {phrase} has no model, so all speech in the room would go to "
        f"{recogniser.name}; choose a local stt.engine, or set wakeword.send_all_speech",
        is_refused=True,
    )
