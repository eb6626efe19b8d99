"""The step of the route that answers what the agent has asked."""

from embody_mqtt.conversation.agents import question_meant
from embody_mqtt.conversation.answers import choice_meant, is_yes
from embody_mqtt.conversation.handler import Sentence
from embody_mqtt.conversation.lines import line
from embody_mqtt.conversation.stopping import is_refusal, is_stop
from embody_mqtt.member import Member
from embody_mqtt.persona.addressing import addressed
from embody_mqtt.protocol.commands import Answer, Choose, Command, Stop
from embody_mqtt.protocol.messages import DENY, Question, QuestionKind


class OpenQuestion:
    """It answers on `cmd/choose`, which can never approve."""

    def may_match(self, member: Member, text: str) -> bool:
        """Whether the text would be sent as the answer, which cannot be taken back."""
        question = question_meant(member, text)
        return bool(question and _answer_to(question, addressed(text, member.agents.listed).text))

    def take(self, sentence: Sentence) -> None:
        member = sentence.member
        question = question_meant(member, sentence.text)
        text = addressed(sentence.text, member.agents.listed).text
        if question and (answer := _answer_to(question, text)):
            member.send(answer)
            sentence.answer("")
        elif not question or question.kind is QuestionKind.CHOICE:
            sentence.pass_on()
        elif is_refusal(text):
            member.send(_refusal_of(question, member, sentence.node))
            sentence.answer("")
        elif is_yes(text):
            sentence.fail(line(member.config.voice.language, "approval"))
        else:
            sentence.pass_on()


def _answer_to(question: Question, text: str) -> Choose | None:
    if question.kind is not QuestionKind.CHOICE or not question.answerable:
        return None
    if choice := choice_meant(text, question.choices):
        return Choose(id=question.id, choice=choice)
    return None if is_stop(text) else Choose(id=question.id, text=text)


def _refusal_of(question: Question, member: Member, node: str | None) -> Command:
    """Aimed at the question, whichever room asked. A stop comes first, since the `node` login cannot deny."""
    for report in member.roster.live.values():
        if not report.question or report.question.id != question.id:
            continue
        if report.question_ask:
            return Stop(id=report.question_ask)
        # An agent of version 0.1.0 does not say which ask waits.
        if question.kind is QuestionKind.APPROVAL and report.asks and report.asks[0].node in (None, node):
            return Stop(id=report.asks[0].id)
    return Answer(id=question.id, choice=DENY) if DENY in question.choices else Stop(node=node)
