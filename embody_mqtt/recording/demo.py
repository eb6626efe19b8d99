"""What `embody demo` plays."""

from pathlib import Path

from embody_mqtt.config import Config
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.protocol.vocabulary import Mood, State
from embody_mqtt.protocol.wire import one_line
from embody_mqtt.recording.format import Moment

# Made by scripts/record_demo.py.
SESSION = Path(__file__).with_name("demo.jsonl")


def demo_config(config: Config) -> Config:
    """A persona of its own, so that no light or automation in the house takes the demo for the agent."""
    # The cut keeps the id within its limit.
    persona = config.persona.model_copy(update={"id": f"{config.persona.id[:58]}-demo"})
    unannounced = config.home_assistant.model_copy(update={"enabled": False})
    return config.model_copy(update={"persona": persona, "home_assistant": unannounced})


def echo(line: str, mood: Mood) -> list[Moment]:
    """A turn whose answer is the line itself."""
    return [
        Moment(0, Snapshot(state=State.THINKING)),
        Moment(0.8, Snapshot(state=State.SPEAKING, mood=mood, label=one_line(line, limits.LABEL_CHARACTERS))),
        Moment(2.8, Snapshot(state=State.IDLE, mood=mood)),
        Moment(4.3, Snapshot(state=State.IDLE)),
    ]
