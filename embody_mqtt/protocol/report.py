"""What a member says about itself."""

from enum import IntEnum
from typing import Annotated

from pydantic import Field

from embody_mqtt.protocol import limits
from embody_mqtt.protocol.ledger import Ledger
from embody_mqtt.protocol.messages import OpenAsk, Question
from embody_mqtt.protocol.vocabulary import Ability, Expression, Mood, State
from embody_mqtt.protocol.wire import Id, Label, Message, Seconds, Text, ToolName

Count = Annotated[int, Field(ge=0)]
LACKS = 20
# The platform of the conversation that the bodies hold with an agent.
OWN_PLATFORM = "embody"


def place_of(platform: str) -> str:
    """Where a person finds an agent's conversation."""
    return "its terminal" if platform == "cli" else platform.capitalize()


class Rank(IntEnum):
    """Who directs: the highest rank, then the lowest id."""

    NEVER = 0
    CLI = 1
    GATEWAY = 2
    # The first release's `embody run` has 3. It must not direct beside ours, as it knows fewer topics.
    RUN = 4


class Activity(Message):
    """What one agent, node or script is doing."""

    state: State
    tool: ToolName | None = None
    label: Label | None = None


class HeldSleep(Message):
    count: Count = 0
    on: bool = False

    def beats(self, other: "HeldSleep") -> bool:
        """At equal counts, night mode wins."""
        return (self.count, self.on) > (other.count, other.on)


class HeldMood(Message):
    count: Count = 0
    word: Mood = Mood.NEUTRAL
    left: Seconds = 0
    # True where no ttl was given: the mood then lasts as long as speech does, and the hold after it.
    follows_speech: bool = False


class HeldExpression(Message):
    count: Count = 0
    word: Expression = Expression.IDLE
    left: Seconds = 0


class HeldSource(Activity):
    left: Seconds


class HeldSources(Message):
    count: Count = 0
    by_name: Annotated[dict[Id, HeldSource], Field(max_length=limits.SOURCES)] = {}  # noqa: RUF012


class Holdings(Message):
    """The commands in force, as one member holds them. For each, the highest count wins."""

    sleep: HeldSleep = HeldSleep()
    mood: HeldMood = HeldMood()
    expression: HeldExpression = HeldExpression()
    sources: HeldSources = HeldSources()


class AgentVoice(Message):
    """The voice that the agent has been given, for a node to inherit. Never a key."""

    provider: ToolName | None = None
    voice_id: ToolName | None = None
    model_id: ToolName | None = None


class Lack(Message):
    """What an agent cannot do for its body, and how to get it back."""

    loss: Text
    cure: Text


class Profile(Message):
    """The part of a report that the member's own program decides."""

    kind: Id
    rank: int = Rank.NEVER
    abilities: tuple[Id, ...] = ()
    # What people call this agent.
    name: Label | None = None
    # What this agent takes beside text: `image`, `document` or `sound`. None if it does not say.
    reads: Annotated[tuple[Id, ...], Field(max_length=limits.SOURCES)] | None = None
    # When this agent started, in seconds since 1970. It only orders those with the same name.
    since: float | None = None
    # None for a member that adds nothing to the persona's state, as a relay or a quiet node.
    state: State | None = None
    tool: ToolName | None = None
    label: Label | None = None
    question: Question | None = None
    # The ask whose turn waits for that question, if a body asked.
    question_ask: Id | None = None
    # The platforms of the running turns that answer no ask.
    unasked: Annotated[tuple[ToolName, ...], Field(max_length=limits.SOURCES)] = ()
    asks: Annotated[tuple[OpenAsk, ...], Field(max_length=limits.SOURCES)] = ()
    # The newest asks that this member, as director, has ended for an agent that was gone.
    given_up: Annotated[tuple[Id, ...], Field(max_length=limits.SOURCES)] | None = None
    # Why this agent takes no asks.
    refusal: Text | None = None
    lacks: Annotated[tuple[Lack, ...], Field(max_length=LACKS)] = ()
    voice: AgentVoice | None = None
    # A node's stable id. Membership ids change with every process.
    node: Id | None = None
    # What people call the node's room.
    room_name: Label | None = None
    # What the node's machine has muted in its own mixer: `speaker`, `microphone` or both.
    system_muted: Annotated[tuple[Id, ...], Field(max_length=limits.SOURCES)] = ()
    # Where its configuration sends speech that names no node.
    default_node: Id | None = None
    # From a member that keeps timers. It lists them only while another such member is there to read them.
    timers: Ledger | None = None

    @property
    def is_agent(self) -> bool:
        return bool(self.state and not self.node)


class Report(Profile):
    ready: bool = False
    # Of embody-mqtt. The first release does not say.
    version: Label | None = None
    # The sender's monotonic clock. It means something to the sender alone.
    stamp: float = 0
    # Left out of the frequent reports that only tell of a new state.
    holdings: Holdings | None = None

    @property
    def takes_asks(self) -> bool:
        return self.ready and Ability.ASK in self.abilities
