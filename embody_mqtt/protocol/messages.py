"""What the persona tells its bodies."""

from enum import StrEnum
from string import ascii_uppercase
from typing import Annotated, Literal, get_args

from pydantic import ConfigDict, Field

from embody_mqtt.protocol import limits
from embody_mqtt.protocol.vocabulary import NONE, Expression, Mood, State
from embody_mqtt.protocol.wire import Id, Message, Text, one_line

PROTOCOL_VERSION = 1

# The choices of an approval.
APPROVE = "approve"
DENY = "deny"

NO_AGENT = "no agent is connected; start Hermes with the plugin, or `embody run --brain NAME`"
AGENT_GONE = "the agent went away before it had answered"


class QuestionKind(StrEnum):
    APPROVAL = "approval"
    CHOICE = "choice"
    NOTICE = "notice"


class Question(Message):
    """Something that an agent needs from a person."""

    id: Id
    kind: QuestionKind
    text: Text
    choices: tuple[Text, ...] = ()
    answerable: bool = False
    # Whole seconds left, brought up to date every few seconds. None where the agent does not know.
    expires_in: int | None = None
    # Of a clarifying question: its text and its choices, fit for a voice.
    spoken: Text = ""

    def line(self) -> str:
        """For small devices. What they cannot show whole, they must not answer, so it is a notice."""
        whole = f"{self.id} {self.kind} {self.text}"
        if self.answerable and one_line(whole, limits.QUESTION_LINE_CHARACTERS) == whole:
            return whole
        return one_line(f"{self.id} {QuestionKind.NOTICE} {self.text}", limits.QUESTION_LINE_CHARACTERS)


class QuestionEvent(Question):
    """The event that tells of a new question."""

    event_type: Literal["question"]
    speak: bool = False
    node: Id | None = None
    # Only where there are several.
    agent: str | None = None

    def to_read_out(self) -> str:
        """With a letter for each choice."""
        offers = [f"{letter}: {each}" for letter, each in zip(ascii_uppercase, self.choices, strict=False)]
        return "\n".join([f"{self.agent}: {self.text}" if self.agent else self.text, *offers])


class Snapshot(Message):
    """The whole persona at one moment. It has no timestamps, so equal moments are equal payloads."""

    state: State
    mood: Mood = Mood.NEUTRAL
    expression: Expression = Expression.IDLE
    tool: str = NONE
    label: str = ""
    sleep: bool = False
    question: Question | None = None


class StoredSnapshot(Snapshot):
    """The payload of `snapshot`."""

    # Night mode outranks `away`, so the state alone does not tell.
    agent: bool = False
    # Lets a member that starts tell whether the broker's night mode is newer than its own.
    sleep_count: Annotated[int, Field(ge=0)] = 0


class AgentStatus(Message):
    """An item of `agents`."""

    name: str
    state: State
    label: str = ""
    needs_person: bool = False
    # The id of its open question.
    question: Id | None = None
    takes_asks: bool = False


class Info(Message):
    protocol: int = PROTOCOL_VERSION
    name: str
    theme: str
    # "states" and "moods", each from a word to a colour as "#rrggbb".
    palette: dict[str, dict[str, str]] = {}  # noqa: RUF012


EventType = Literal["turn_finished", "turn_failed", "question", "touched", "wake", "timer_finished"]
EVENT_TYPES = get_args(EventType)


class Event(Message):
    """Something that happened once. Further fields are its details."""

    model_config = ConfigDict(extra="allow")

    event_type: EventType


class Reply(Message):
    """A piece of an answer. `seq` 0 acknowledges the ask, and exactly one piece is `final`."""

    id: Id
    seq: int = 0
    # Only what is new.
    text: Text = ""
    final: bool = False
    error: Text | None = None
    speak: bool = True
    node: Id | None = None
    # It was cut off on purpose, which is no failure.
    stopped: bool = False
    # The whole answer, on the final piece of an ask with `keep`.
    kept: Text | None = None


class OpenAsk(Message):
    """What it takes to end a reply on an agent's behalf."""

    id: Id
    speak: bool = True
    node: Id | None = None
    keep: bool = False


class KeptAnswer(Message):
    text: Text
    error: Text | None = None
    # What a room would say of the text.
    spoken: Text = ""
    spoken_error: Text = ""


class Refusal(Message):
    """Why a command changed nothing. `topic` is the command's whole topic."""

    topic: str
    error: str
