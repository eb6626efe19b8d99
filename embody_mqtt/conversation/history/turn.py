"""One request and its answer."""

import re
from enum import StrEnum

from embody_mqtt.protocol.messages import AGENT_GONE
from embody_mqtt.protocol.wire import Id, Message

VERSION = 1
CUT_OFF = "The history stopped being kept before the answer ended."
UNTAKEN = "No agent took the question. Is one connected?"
LOST = "The connection was lost before the answer ended."

_VOICE_BLOCK = re.compile(r"<<<VOICE(.*?)(?:VOICE>>>|\Z)", re.DOTALL)
_START_OF_A_MARK = re.compile(r"<{1,3}\Z|<<<V(?:O(?:IC?)?)?\Z")


class TurnState(StrEnum):
    WAITING = "waiting"
    ANSWERING = "answering"
    DONE = "done"
    FAILED = "failed"
    STOPPED = "stopped"
    DROPPED = "dropped"


class Asked(Message):
    """A question that the agent had during a turn."""

    kind: str
    text: str
    answer: str | None = None


class Shown(Message):
    title: str
    format: str


class Turn(Message):
    id: Id
    # Unix seconds.
    at: float
    # Grows with each change, so that a reader can tell the newer of two copies.
    rev: int = 0
    node: Id | None = None
    room: str | None = None
    spoken: bool = False
    # Empty where the agent spoke unasked, or no words were heard.
    text: str = ""
    answer: str = ""
    state: TurnState = TurnState.WAITING
    error: str | None = None
    # Why it was dropped.
    reason: str | None = None
    tools: tuple[str, ...] = ()
    questions: tuple[Asked, ...] = ()
    shown: tuple[Shown, ...] = ()
    # Seconds by stage.
    timings: dict[str, float] = {}  # noqa: RUF012

    @property
    def is_open(self) -> bool:
        return self.state in (TurnState.WAITING, TurnState.ANSWERING)

    @property
    def is_in_doubt(self) -> bool:
        """It failed only in that we heard no more of it, so the agent may have done what was asked."""
        return self.state is TurnState.FAILED and self.error in (CUT_OFF, LOST, UNTAKEN, AGENT_GONE)

    @property
    def characters(self) -> int:
        asked = sum(len(each.text) + len(each.answer or "") for each in self.questions)
        return len(self.text) + len(self.answer) + asked

    def written(self) -> "Turn":
        """Without the voice block, which repeats the answer, unless that is all there is."""
        answer = _START_OF_A_MARK.sub("", self.answer) if self.is_open else self.answer
        written = _VOICE_BLOCK.sub("", answer).strip() or _VOICE_BLOCK.sub(r"\1", answer).strip()
        return self.model_copy(update={"answer": written})

    def cut_off(self) -> "Turn":
        """What is left of an open turn when nobody follows it any more."""
        # Readers have seen later revisions than the one that was saved.
        ended = {"state": TurnState.FAILED, "error": CUT_OFF, "rev": self.rev + 1_000_000}
        return self.model_copy(update=ended) if self.is_open else self
