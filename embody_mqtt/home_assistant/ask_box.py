"""Follows what is asked in the dashboard's box, and tells the Answer sensor how it stands."""

import json
from collections.abc import Callable

from embody_mqtt.bus.membership import Membership
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Ask
from embody_mqtt.protocol.messages import Question, QuestionKind, Reply

# The box's asks have ids that begin with this.
ID_PREFIX = "ask-box-"
TOPIC = topics.answer("ask-box")
# The recorder drops attributes above 16 KiB, with a warning.
_TEXT_BYTES = 14_000
_ASKED_CHARACTERS = 255


class AskBox:
    """Every member follows the newest ask, and the one that directs writes."""

    def __init__(self, member: Membership, is_directing: Callable[[], bool]) -> None:
        self._member, self._is_directing = member, is_directing
        self._ask: Ask | None = None
        self._end: Reply | None = None
        self._written = ""
        member.on_message(topics.REPLY, Reply, self._on_reply)
        member.on(TOPIC, self._on_written)

    def on_ask(self, ask: Ask) -> None:
        question = self._question()
        if (ask.id or "").startswith(ID_PREFIX) and not (question and question.id == ask.in_answer_to):
            self._ask, self._end, self._written = ask, None, ""

    def review(self) -> None:
        if self._ask and self._is_directing():
            shown = self._payload(self._ask)
            if shown != self._written:
                self._written = shown
                self._member.write(TOPIC, shown, retain=True)

    def _shown(self, ask: Ask) -> dict[str, str | None]:
        end, question = self._end, self._question()
        if end and (end.error or end.stopped):
            status, text = "failed", end.error or "stopped"
        elif end:
            status, text = "answered", end.kept or ""
        elif question:
            status, text = "question", "\n- ".join([question.text, *question.choices])
        else:
            status, text = "asking", ""
        return {
            "status": status,
            "asked": ask.text[:_ASKED_CHARACTERS],
            "text": _fitted(text.strip()),
            "question_id": question and question.id,
        }

    def _question(self) -> Question | None:
        """What the agent asks back, in the turn of our ask."""
        for report in self._member.roster.live.values() if self._ask and not self._end else ():
            question = report.question
            is_ours = self._ask and report.asks and report.asks[0].id == self._ask.id
            if is_ours and question and question.kind is QuestionKind.CHOICE:
                return question
        return None

    def _on_reply(self, _topic: str, reply: Reply) -> None:
        if reply.final and self._ask and reply.id == self._ask.id and not self._end:
            self._end = reply
            self.review()

    def _on_written(self, _topic: str, payload: bytes) -> None:
        if self._ask and self._end and payload.decode(errors="replace") == self._payload(self._ask):
            self._ask = self._end = None

    def _payload(self, ask: Ask) -> str:
        return json.dumps(self._shown(ask), ensure_ascii=False)


def _fitted(text: str) -> str:
    while len(json.dumps(text, ensure_ascii=False).encode()) > _TEXT_BYTES:
        text = text[: len(text) * 9 // 10] + "…"
    return text
