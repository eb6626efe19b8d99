"""Commands to the persona. Each takes a bare value, or JSON."""

import re
from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.vocabulary import ALL_NODES, Expression, Mood, State, Zone
from embody_mqtt.protocol.wire import (
    Id,
    Label,
    Message,
    Prose,
    Seconds,
    Text,
    ToolName,
    Word,
    check_size,
    fold_word,
    load_json,
)

Switch = Annotated[bool, BeforeValidator(fold_word)]

_IMAGE_URL = re.compile(r"data:image/(png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/]+={0,2}")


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


class Show(Command):
    """Puts something on the face's stage. An image is a `data:` URL, so that no body fetches anything."""

    name = "show"
    bare = "content"
    max_bytes = limits.PACKET_BYTES

    title: Label = ""
    content: str = ""
    format: Word[Literal["text", "markdown", "image"]] = "text"
    hide: Switch = False
    # Only the faces of this room. Without it, or with `all`, every face.
    node: Id | None = None
    # The id of the agent's member, which tells whose turn this belongs to while several are busy.
    member: Id | None = None

    @model_validator(mode="after")
    def _check_content(self) -> Self:
        if len(self.content.encode()) > limits.MEDIA_BYTES:
            raise ValueError(f"content: longer than {limits.MEDIA_BYTES // 10**6} MB")
        if not self.hide and not self.content.strip():
            raise ValueError("content: there is nothing to show")
        if not self.hide and self.format == "image" and not _IMAGE_URL.fullmatch(self.content):
            raise ValueError("content: an image must be a URL of the form data:image/png;base64,…")
        return self

    @property
    def room(self) -> str | None:
        """None for every face."""
        return None if self.node == ALL_NODES else self.node

    @property
    def ends_something(self) -> bool:
        return self.hide


class Say(Command):
    name = "say"
    bare = "text"

    text: Prose
    mood: Word[Mood] | None = None
    node: Id | None = None
    urgent: Switch = False
    # With an id, `answers/<id>` tells whether it was refused.
    id: Id | None = None


class Attachment(Message):
    name: Label = "attachment"
    media_type: Annotated[str, StringConstraints(pattern=r"^[\w.+-]+/[\w.+-]+$", max_length=128)]
    # Base64.
    data: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9+/]*={0,2}$")]


class Ask(Command):
    name = "ask"
    bare = "text"
    max_bytes = limits.PACKET_BYTES

    text: Prose
    id: Id | None = None
    speak: Switch = True
    node: Id | None = None
    # Leave the whole answer on `answers/<id>`, for an asker that cannot follow a stream.
    keep: Switch = False
    # Replace the running turn, where the default is to wait for it.
    interrupt: Switch = False
    attachments: Annotated[tuple[Attachment, ...], Field(max_length=limits.ATTACHMENTS, fail_fast=True)] = ()
    # While the agent's question with this id is open, the text answers that, and begins no turn.
    in_answer_to: Id | None = None
    # The name of the agent that it is for. Without one, the best agent takes it.
    agent: Label | None = None

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if sum(len(each.data) for each in self.attachments) > limits.MEDIA_BYTES:
            raise ValueError(f"attachments: larger than {limits.MEDIA_BYTES // 10**6} MB")
        if self.keep and not self.id:
            raise ValueError("keep: needs an id, which names the answer's topic")
        return self


class Hear(Ask):
    """Routed as if it had been said in `node`, so the agent gets it only if nothing else takes it."""

    name = "hear"


class Utterance(Message):
    role: Word[Literal["user", "assistant"]]
    content: Text


class NewConversation(Command):
    """`messages` is what the new conversation starts with, for a brain that can be given a past."""

    name = "conversation"
    bare = "action"
    max_bytes = limits.MEDIA_BYTES

    action: Word[Literal["new"]] = "new"
    messages: Annotated[tuple[Utterance, ...], Field(fail_fast=True)] = ()
    agent: Label | None = None


class Stop(Command):
    """Ends speech, and the turn that a body started. With `node` or `id`, only that room's or that ask's."""

    name = "stop"
    bare = "action"

    action: Word[Literal["stop"]] = "stop"
    node: Id | None = None
    id: Id | None = None

    @property
    def ends_something(self) -> bool:
        return True


class Answer(Command):
    """`choice` is `approve`, `deny` or an offered choice. `text` answers a clarifying question freely."""

    name = "answer"

    id: Id
    choice: Prose | None = None
    text: Prose | None = None

    @classmethod
    def from_bare(cls, text: str) -> dict[str, str]:
        return dict(zip(("id", "choice"), text.split(maxsplit=1), strict=False))

    @model_validator(mode="after")
    def _check_given(self) -> Self:
        if not self.choice and not self.text:
            raise ValueError("write the question's id, a space, and the choice")
        return self


class Choose(Answer):
    """An answer that can never be an approval, so a login that only hears speech may send it."""

    name = "choose"


class Deny(Command):
    """Refuses whichever approval is showing. Only a refusal can do without the question's id."""

    name = "deny"
    bare = "action"

    action: Word[Literal["deny"]] = "deny"


COMMANDS: dict[str, type[Command]] = {
    command.name: command
    for command in (
        *(SetState, SetMood, SetExpression, Touch, SetSleep),
        *(Show, Say, Ask, Hear, NewConversation, Stop, Answer, Choose, Deny),
    )
}


def parse_command(name: str, payload: bytes, known: Mapping[str, type[Command]] = COMMANDS) -> Command:
    """Raises PayloadError."""
    if name not in known:
        raise PayloadError(f"there is no such command; the commands are {', '.join(known)}")
    return known[name].parse(payload)
