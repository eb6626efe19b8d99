"""The steps of the route that take "stop", in any language."""

from typing import TYPE_CHECKING

from embody_mqtt.conversation.handler import Sentence
from embody_mqtt.conversation.stopping import is_stop
from embody_mqtt.protocol.commands import Stop

if TYPE_CHECKING:
    from embody_mqtt.conversation.timers.keeper import Keeper


class EndRinging:
    """While a timer rings, "stop" means the timer, and the agent works on. It needs no broker."""

    def __init__(self, keeper: "Keeper") -> None:
        self._keeper = keeper

    def take(self, sentence: Sentence) -> None:
        if is_stop(sentence.text) and self._keeper.dismiss(sentence.node):
            sentence.answer("")
        else:
            sentence.pass_on()


class StopTurn:
    def take(self, sentence: Sentence) -> None:
        if is_stop(sentence.text):
            sentence.member.send(Stop(node=sentence.node))
            sentence.answer("")
        else:
            sentence.pass_on()
