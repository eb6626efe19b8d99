"""The steps of the route that take "stop", in any language."""

from typing import TYPE_CHECKING

from embody_mqtt.conversation.handler import Sentence
from embody_mqtt.conversation.stopping import is_stop, may_begin_command, often_begins_command
from embody_mqtt.member import Member
from embody_mqtt.persona.addressing import addressed, member_named
from embody_mqtt.protocol.commands import Stop

if TYPE_CHECKING:
    from embody_mqtt.conversation.timers.keeper import Keeper


class EndRinging:
    """While a timer rings, "stop" means the timer, and the agent works on. It needs no broker.

    So it does as the first words after the ringing, which the button that recorded them has ended.
    """

    def __init__(self, keeper: "Keeper") -> None:
        self._keeper = keeper

    def take(self, sentence: Sentence) -> None:
        is_a_stop = is_stop(sentence.text)
        has_ended_it = is_a_stop and self._keeper.dismiss(sentence.node)
        follows_ring = self._keeper.note_words(sentence.node)
        if has_ended_it or (is_a_stop and follows_ring):
            sentence.answer("")
        else:
            sentence.pass_on()


class StopTurn:
    def may_be_half(self, member: Member, text: str, *, is_agent_at_work: bool) -> bool:
        """Whether "…the pasta timer" may follow. "Stop" is worth that wait only if it would end a tool."""
        text = addressed(text, member.agents.listed, drops_name=True).text
        return often_begins_command(text) or (is_agent_at_work and may_begin_command(text))

    def take(self, sentence: Sentence) -> None:
        member = sentence.member
        # The recogniser may leave the comma out of "Claude, stop".
        agent, text = addressed(sentence.text, member.agents.listed, drops_name=True)
        if not is_stop(text):
            sentence.pass_on()
            return
        named = member_named(member.roster, agent) if agent else None
        # The running one last, so that ending them in turn starts none.
        asks = reversed(member.roster.live[named].asks) if named else ()
        for stop in [Stop(id=ask.id) for ask in asks] or [Stop(node=sentence.node)]:
            member.send(stop)
        sentence.answer("")
