"""Follows what is asked in the dashboard's box, and tells the Answer sensor how it stands."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import Literal

from embody_mqtt.bus.asking import ACKNOWLEDGE_SECONDS
from embody_mqtt.bus.membership import Membership
from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Ask
from embody_mqtt.protocol.messages import AGENT_GONE, Question, QuestionKind, Reply
from embody_mqtt.protocol.wire import Id, Message

# The box's asks have ids that begin with this.
ID_PREFIX = "ask-box-"
TOPIC = topics.answer("ask-box")
# The recorder drops attributes above 16 KiB, with a warning.
_TEXT_BYTES = 14_000
_ASKED_CHARACTERS = 255


class _Shown(Message):
    id: Id
    asked: str
    status: Literal["asking", "question", "answered", "failed"] = "asking"
    text: str = ""
    question_id: Id | None = None

    @property
    def is_open(self) -> bool:
        return self.status in ("asking", "question")


@dataclass
class _Followed:
    id: str
    asked: str
    end: Reply | None = None
    taken_by: float = field(default_factory=lambda: monotonic() + ACKNOWLEDGE_SECONDS)


class AskBox:
    """Every member follows the newest ask, and the one that directs writes."""

    def __init__(self, member: Membership, is_directing: Callable[[], bool]) -> None:
        self._member, self._is_directing = member, is_directing
        self._ask: _Followed | None = None
        self._written: _Shown | None = None
        member.on_message(topics.REPLY, Reply, self._on_reply)
        member.on_value(TOPIC, self._on_stored)

    def on_ask(self, ask: Ask) -> None:
        question = self._ask and self._question(self._ask)
        if ask.id and ask.id.startswith(ID_PREFIX) and not (question and question.id == ask.in_answer_to):
            self._ask = _Followed(ask.id, ask.text[:_ASKED_CHARACTERS])

    def review(self) -> None:
        if self._ask and self._is_directing() and (shown := self._shown(self._ask)) != self._written:
            self._written = shown
            self._member.write(TOPIC, shown.encode(), retain=True)

    def _shown(self, ask: _Followed) -> _Shown:
        end, question = ask.end, self._question(ask)
        is_held = any(
            each.id == ask.id for report in self._member.roster.live.values() for each in report.asks
        )
        if end and (end.error or end.stopped):
            status, text = "failed", end.error or "stopped"
        elif end:
            status, text = "answered", end.kept or ""
        elif question:
            status, text = "question", "\n- ".join([question.text, *question.choices])
        elif is_held or monotonic() < ask.taken_by:
            status, text = "asking", ""
        else:
            status, text = "failed", AGENT_GONE
        fields = {"status": status, "text": _fitted(text.strip()), "question_id": question and question.id}
        return _Shown.of({"id": ask.id, "asked": ask.asked, **fields})

    def _question(self, ask: _Followed) -> Question | None:
        """What the agent asks back, in the turn of this ask."""
        for report in self._member.roster.live.values():
            question, is_running = report.question, report.asks and report.asks[0].id == ask.id
            if is_running and not ask.end and question and question.kind is QuestionKind.CHOICE:
                return question
        return None

    def _on_reply(self, _topic: str, reply: Reply) -> None:
        if reply.final and self._ask and reply.id == self._ask.id and not self._ask.end:
            self._ask.end = reply
            self.review()

    def _on_stored(self, _topic: str, payload: bytes) -> None:
        """An open ask stays on the broker, so that a member that starts later can see it to its end."""
        if not payload:
            self._written = None
        with suppress(PayloadError):
            stored = _Shown.parse(payload)
            if stored.is_open:
                self._ask = self._ask or _Followed(stored.id, stored.asked[:_ASKED_CHARACTERS])
            elif self._ask and self._ask.id == stored.id:
                self._ask = None


def _fitted(text: str) -> str:
    while len(json.dumps(text, ensure_ascii=False).encode()) > _TEXT_BYTES:
        text = text[: len(text) * 9 // 10] + "…"
    return text
