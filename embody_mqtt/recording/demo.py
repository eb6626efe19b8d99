"""What `embody demo` plays."""

from pathlib import Path

from embody_mqtt.config import Config
from embody_mqtt.config.agent import Agent
from embody_mqtt.config.brain import Brain

# Made by scripts/record_demo.py.
SESSION = Path(__file__).with_name("demo.jsonl")


def demo_config(config: Config) -> Config:
    """A persona of its own, so that no light or automation in the house takes the demo for the agent."""
    # The cut keeps the id within its limit.
    persona = config.persona.model_copy(update={"id": f"{config.persona.id[:58]}-demo"})
    unannounced = config.home_assistant.model_copy(update={"enabled": False})
    no_port = config.wyoming.model_copy(update={"enabled": False})
    # An echo can do no harm, so it needs no login.
    echo = {"brain": Brain(name="echo"), "agent": Agent(trust_anonymous_broker=True)}
    return config.model_copy(
        update={"persona": persona, "home_assistant": unannounced, "wyoming": no_port, **echo}
    )
