"""The step of the route that answers what the agent has asked."""

from dataclasses import replace

from embody_mqtt.conversation.agents import question_meant
from embody_mqtt.conversation.handler import Sentence
from embody_mqtt.conversation.lines import line
from embody_mqtt.conversation.stopping import is_refusal, is_stop
from embody_mqtt.persona.addressing import addressed
from embody_mqtt.protocol.commands import Choose, Stop
from embody_mqtt.protocol.messages import Question, QuestionKind
from embody_mqtt.speech.transcript import choice_meant, is_yes


class OpenQuestion:
    """It answers on `cmd/choose`, which can never approve."""

    def take(self, sentence: Sentence) -> None:
        member = sentence.member
        question = question_meant(member, sentence.text)
        sentence = replace(sentence, text=addressed(sentence.text, member.agents.listed).text)
        if not question:
            sentence.pass_on()
        elif question.kind is QuestionKind.CHOICE:
            _choose(question, sentence)
        elif is_refusal(sentence.text):
            member.send(Stop(node=sentence.node))
            sentence.answer("")
        elif is_yes(sentence.text):
            sentence.fail(line(member.config.voice.language, "approval"))
        else:
            sentence.pass_on()


def _choose(question: Question, sentence: Sentence) -> None:
    choice = choice_meant(sentence.text, question.choices)
    if question.answerable and (choice or not is_stop(sentence.text)):
        sentence.member.send(Choose(id=question.id, choice=choice, text=None if choice else sentence.text))
        sentence.answer("")
    else:
        sentence.pass_on()
