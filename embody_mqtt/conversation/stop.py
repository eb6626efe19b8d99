"""The steps of the route that take "stop", in any language."""

from typing import TYPE_CHECKING

from embody_mqtt.conversation.handler import Sentence
from embody_mqtt.conversation.stopping import is_stop
from embody_mqtt.persona.addressing import addressed, member_named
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
        member = sentence.member
        agent, text = addressed(sentence.text, member.agents.listed)
        if not is_stop(text):
            sentence.pass_on()
            return
        named = member_named(member.roster, agent) if agent else None
        # The running one last, so that ending them in turn starts none.
        asks = reversed(member.roster.live[named].asks) if named else ()
        for stop in [Stop(id=ask.id) for ask in asks] or [Stop(node=sentence.node)]:
            member.send(stop)
        sentence.answer("")
