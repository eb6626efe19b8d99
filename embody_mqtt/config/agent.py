"""The `agent` section, read on the agent's own machine."""

from pydantic import Field, field_validator

from embody_mqtt.config.fields import Section, Several
from embody_mqtt.protocol.wire import Label, Word


class Agent(Section):
    # Without one, the agent is called after its program.
    name: Label | None = None
    allow_ask: bool = True
    allow_approve: bool = False
    trust_anonymous_broker: bool = False
    # None stands for every platform.
    show_platforms: Several[Word[str]] | None = None
    tool_labels: dict[str, Label] = Field(default_factory=dict)

    @field_validator("show_platforms")
    @classmethod
    def _all_is_none(cls, platforms: tuple[str, ...]) -> tuple[str, ...] | None:
        return None if "all" in platforms else platforms
