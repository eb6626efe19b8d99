"""Says that an approval is needed, and where to give it. The command is never read aloud."""

import re
from collections import deque
from collections.abc import Callable

from embody_mqtt.conversation.lines import line
from embody_mqtt.member import Member
from embody_mqtt.node.speech_selector import SpeechOutlet
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.messages import DENY, Question, QuestionKind
from embody_mqtt.protocol.report import Report
from embody_mqtt.speech import spoken_sentences
from embody_mqtt.speech.speech_queue import Utterance

# An approval that no body may give comes as a notice, and only its words tell it from other notices.
_NOTICE = re.compile(r"\w+ needs an approval(?: in (?P<place>[\w -]{1,40})\.|, .*)")
_TERMINAL = "its terminal"


def approval_line(language: str, question: Question, agent: str | None = None) -> str | None:
    """None for a question that is no approval. `agent` is given where there are several."""
    text = _where_to_approve(language, question)
    return f"{line(language, 'agent_here', name=agent)} {text}" if text and agent else text


def _where_to_approve(language: str, question: Question) -> str | None:
    if question.kind is QuestionKind.APPROVAL:
        return line(language, "approve_on_screen")
    if place := _place_of(question):
        return line(language, "approve_in_terminal" if place == _TERMINAL else "approve_in", place=place)
    is_approval = _NOTICE.fullmatch(question.text) or question.choices == (DENY,)
    return (
        line(language, "approve_elsewhere") if question.kind is QuestionKind.NOTICE and is_approval else None
    )


def _place_of(question: Question) -> str | None:
    notice = _NOTICE.fullmatch(question.text) if question.kind is QuestionKind.NOTICE else None
    return notice["place"] if notice else None


class ApprovalLines:
    """For the member's own thread. Each approval is told once."""

    def __init__(self, member: Member, outlet: SpeechOutlet, is_ours: Callable[[str | None], bool]) -> None:
        self._member, self._outlet, self._is_ours = member, outlet, is_ours
        self._told: dict[str, Utterance] = {}
        member.on(topics.member(topics.ANY), lambda *_: self._review())
        member.when_members_change.append(self._review)

    def _review(self) -> None:
        live = self._member.roster.live.values()
        asked = {each.question.id: (each, each.question) for each in live if each.question}
        if settled := [self._told.pop(id_) for id_ in self._told.keys() - asked.keys()]:
            self._outlet.cancel(lambda each: each in settled)
        for id_, (agent, question) in asked.items():
            if id_ not in self._told and (remark := self._remark(agent, question)):
                self._told[id_] = remark
                self._outlet.add(remark)

    def _remark(self, agent: Report, question: Question) -> Utterance | None:
        language = self._member.config.voice.language
        if not (text := approval_line(language, question, self._member.agents.who_asks(question.id))):
            return None
        for node in filter(self._is_ours, self._rooms_to_tell(agent, _place_of(question))):
            return Utterance(deque(spoken_sentences(text, language=language)), node, is_remark=True)
        return None

    def _rooms_to_tell(self, agent: Report, place: str | None) -> list[str | None]:
        """Those that wait for a spoken reply. None is the default room."""
        if agent.asks:
            return [ask.node for ask in agent.asks if ask.speak]
        platform = "cli" if place == _TERMINAL else (place or "embody").lower()
        is_heard = platform in self._member.config.voice.speak_platforms
        snapshot = self._member.snapshot
        return [None] if is_heard and snapshot and not snapshot.sleep else []
