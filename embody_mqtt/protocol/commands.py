"""Commands to the persona. Each takes a bare value, or JSON."""

from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator

from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.vocabulary import Expression, Mood, State, Zone
from embody_mqtt.protocol.wire import (
    Id,
    Label,
    Message,
    Seconds,
    ToolName,
    Word,
    check_size,
    fold_word,
    load_json,
)

Switch = Annotated[bool, BeforeValidator(fold_word)]


class Command(Message):
    name: ClassVar[str]
    # The field that a bare value fills.
    bare: ClassVar[str]
    max_bytes: ClassVar[int] = limits.MESSAGE_BYTES

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        """Raises PayloadError."""
        check_size(payload, cls.max_bytes)
        try:
            text = payload.decode("utf-8-sig").strip()
        except UnicodeDecodeError:
            raise PayloadError("the payload is not UTF-8 text") from None
        if not text.startswith("{"):
            return cls.of(cls.from_bare(text))
        try:
            return cls.of(load_json(text))
        except ValueError as error:
            raise PayloadError(f"the payload starts like JSON, but is not: {error}") from None

    @classmethod
    def from_bare(cls, text: str) -> dict[str, str]:
        return {cls.bare: text}

    @property
    def ends_something(self) -> bool:
        """Such a command is never refused for rate: losing it would leave a body stuck."""
        return False


class SetState(Command):
    """Lets any script act as an agent. `away` withdraws the source."""

    name = bare = "state"

    state: Word[State]
    tool: ToolName | None = None
    label: Label | None = None
    source: Id = "script"
    ttl: Seconds | None = None

    @property
    def ends_something(self) -> bool:
        return self.state in (State.IDLE, State.AWAY)


class SetMood(Command):
    name = bare = "mood"

    mood: Word[Mood]
    ttl: Seconds | None = None

    @property
    def ends_something(self) -> bool:
        return self.mood is Mood.NEUTRAL


class SetExpression(Command):
    """`idle` hands the face back to state and mood."""

    name = bare = "expression"

    expression: Word[Expression]
    ttl: Seconds | None = None

    @property
    def ends_something(self) -> bool:
        return self.expression is Expression.IDLE


class Touch(Command):
    name = "touch"
    bare = "zone"

    zone: Word[Zone]


class SetSleep(Command):
    name = bare = "sleep"

    sleep: Switch

    @property
    def ends_something(self) -> bool:
        return not self.sleep


COMMANDS: dict[str, type[Command]] = {
    command.name: command for command in (SetState, SetMood, SetExpression, Touch, SetSleep)
}


def parse_command(name: str, payload: bytes) -> Command:
    """Raises PayloadError."""
    if name not in COMMANDS:
        raise PayloadError(f"there is no such command; the commands are {', '.join(COMMANDS)}")
    return COMMANDS[name].parse(payload)
