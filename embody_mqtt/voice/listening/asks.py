"""The last step of a room's route, which asks the agent.

The room decides whether an ask replaces the running turn or waits for it, so any agent will do.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from embody_mqtt.bus.asking import ACKNOWLEDGE_SECONDS
from embody_mqtt.bus.loop import Action
from embody_mqtt.conversation.agents import spoken_refusal
from embody_mqtt.conversation.handler import Sentence
from embody_mqtt.node.node import Node
from embody_mqtt.persona.addressing import addressed, member_named
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Ask, NewConversation, Stop
from embody_mqtt.protocol.messages import Reply
from embody_mqtt.protocol.vocabulary import State
from embody_mqtt.protocol.wire import fresh_id
from embody_mqtt.voice.listening.workload import Workload

# An agent that has taken an ask shows it within this time, or never will.
HAND_OVER_SECONDS = 1.5
# Said any sooner, "it must wait" would talk over someone who has only paused.
_TELL_SECONDS = 1.5
_ALREADY_BEGUN = (
    "\n\n(The speaker paused, and you have already used a tool for the first part of this request. "
    "Check what was done, and do not do it twice.)"
)


@dataclass
class _Request:
    # The asks that it waits for.
    behind: set[str]
    # A tool has run for an earlier half of it.
    was_begun: bool
    # The turn that it replaces still shows as thinking, which says nothing about this one.
    follows_thinking: bool
    id: str = field(default_factory=fresh_id)
    is_acknowledged: bool = False
    has_used_tool: bool = False
    is_answered: bool = False
    is_withdrawn: bool = False
    # The stop that withdrew it has yet to come back from the broker.
    awaits_own_stop: bool = False
    is_stopped: bool = False


class RoomAsks:
    """For the member's own thread. `complain` gets a problem, and the key of the line to say about it.

    `before_ask` gets the id of each ask that is about to go out.
    """

    def __init__(
        self, node: Node, complain: Callable[[str, str], object], before_ask: Callable[[str], object]
    ) -> None:
        self._before_ask = before_ask
        self._node, self._member, self._complain = node, node.member, complain
        # Of the agent that this room asked last. None is the default one.
        self._agent: str | None = None
        self._workload = Workload()
        # None where the last transcript was no ask.
        self._last: _Request | None = None
        self.last_id: str | None = None
        # The text that is to take the place of the last request.
        self._whole: str | None = None
        # Our asks that were made to wait, and are still open.
        self._queued: set[str] = set()
        self._when_handed_over: Action | None = None
        self._patience = self._member.loop.alarm(self._give_up)
        self._telling = self._member.loop.alarm(self._tell_of_wait)
        self.registrations = [
            self._member.on_message(topics.REPLY, Reply, self._on_reply),
            self._member.on(topics.member(topics.ANY), lambda *_: self._review()),
            self._member.on_command(Stop, self._on_stop),
            self._member.on_command(NewConversation, lambda _: self._on_stop(Stop())),
        ]

    @property
    def may_join(self) -> bool:
        """For any thread: the last request was an ask, and nobody has stopped it."""
        last = self._last
        return last is not None and not last.is_stopped

    @property
    def is_withdrawn(self) -> bool:
        return self._last is not None and self._last.is_withdrawn

    @property
    def has_begun(self) -> bool:
        """The agent has used a tool for the last request, or for an earlier half of it."""
        return self._last is not None and (self._last.was_begun or self._last.has_used_tool)

    @property
    def is_agent_at_work(self) -> bool:
        """The one that this room asked last is in the middle of a task, or another one runs a tool."""
        states = (each.state for each in self._member.roster.live.values())
        return self._workload.is_at_work or any(each in (State.WORKING, State.WAITING) for each in states)

    def expect(self, text: str, *, joins: bool) -> None:
        """A sentence sets out on the route. With `joins`, it is the whole of the last request."""
        self._hand_over()
        self._review()
        self._whole = text if joins else None
        if not joins:
            self._last = None

    def take(self, sentence: Sentence) -> None:
        """Done once the agent shows that it is busy, so that the persona is never idle in between."""
        self._hand_over()
        self._review()
        if not self._member.is_connected:
            self._complain("the broker is not connected", "unanswered")
            sentence.answer("")
            return
        agent, text = addressed(sentence.text, self._member.agents.listed)
        if cause := spoken_refusal(self._member, agent):
            sentence.fail(cause)
            return
        self._turn_to(agent)
        self._when_handed_over = lambda: sentence.answer("")
        self._ask(text, self._last if sentence.text == self._whole else None)

    def withdraw(self) -> None:
        """Speech has resumed, so take the last request back, unless that would cut its tools short."""
        last = self._last
        if not last or last.is_stopped or last.is_withdrawn or (last.has_used_tool and not last.is_answered):
            return
        last.is_withdrawn = last.awaits_own_stop = True
        self._queued.discard(last.id)
        # Even where the agent has finished, since the answer may be waiting to be said.
        self._member.send(Stop(id=last.id))
        self._hand_over()

    def silence_stand_in(self) -> None:
        """A room with no speaker is spoken for by another. A stop would also end a question, or a tool."""
        member, room = self._member, self._node.id
        is_speaking = member.snapshot and member.snapshot.state is State.SPEAKING
        is_needed = (member.snapshot and member.snapshot.question) or self._must_wait()
        if is_speaking and not is_needed and member.roster.speaker_for(room) != room:
            member.send(Stop(node=room))

    def _turn_to(self, agent: str | None) -> None:
        """What one agent has in hand does not hold up a request to another."""
        roster = self._member.roster
        member_id = member_named(roster, agent)
        if member_id != member_named(roster, self._agent):
            self._workload = Workload()
            self._workload.hear_report(roster.live.get(member_id or ""))
        self._agent = agent

    def _must_wait(self) -> bool:
        """Whoever was told that a request would be got to must not lose it to their next one."""
        return self._workload.is_at_work or any(ask.id in self._queued for ask in self._workload.asks[1:])

    def _ask(self, text: str, half: _Request | None) -> None:
        room, must_wait = self._node.id, self._must_wait()
        # A half that has used a tool runs to its end, so that the agent knows what it has done.
        must_wait |= bool(half and not half.is_withdrawn)
        withdrawn = half.id if half and half.is_withdrawn else None
        others = [ask for ask in self._workload.asks if ask.id != withdrawn]
        # An ask never replaces another room's turn.
        is_elsewhere = bool(others) and others[0].node not in (None, room)
        behind = {ask.id for ask in others if must_wait or (is_elsewhere and ask.node != room)}
        was_begun = bool(half and (half.was_begun or half.has_used_tool))
        self._last = request = _Request(behind, was_begun, self._workload.is_thinking and not behind)
        self.last_id = request.id
        whole = text + _ALREADY_BEGUN if was_begun else text
        self._before_ask(request.id)
        self._member.send(
            Ask(text=whole, id=request.id, node=room, interrupt=not must_wait, agent=self._agent)
        )
        self._patience.after(ACKNOWLEDGE_SECONDS)
        if behind:
            self._queued.add(request.id)
            self._telling.after(_TELL_SECONDS)

    def _is_waiting(self, request: _Request) -> bool:
        return any(ask.id in request.behind for ask in self._workload.asks)

    def _tell_of_wait(self) -> None:
        last = self._last
        if last and last.id in self._queued and self._is_waiting(last):
            if self._node.settings.listening:
                self._telling.after(_TELL_SECONDS)
            else:
                self._complain("the agent is busy, so the request waits its turn", "queued")

    def _on_stop(self, stop: Stop) -> None:
        if not (last := self._last):
            return
        if stop.id == last.id and last.awaits_own_stop:
            last.awaits_own_stop = False
        elif stop.id == last.id or (not stop.id and stop.node in (None, self._node.id)):
            last.is_stopped = True

    def _on_reply(self, _topic: str, reply: Reply) -> None:
        self._workload.hear_reply(reply)
        if reply.final:
            self._queued.discard(reply.id)
        last = self._last
        if not last or reply.id != last.id:
            return
        last.is_answered = reply.final
        last.is_stopped |= reply.stopped and not last.is_withdrawn
        if reply.text or reply.final:
            self._hand_over()
        elif not last.is_acknowledged and not last.is_withdrawn:
            last.is_acknowledged = True
            self._patience.after(HAND_OVER_SECONDS)
            self._review()

    def _review(self) -> None:
        roster = self._member.roster
        has_tool_begun = self._workload.hear_report(roster.live.get(member_named(roster, self._agent) or ""))
        if not (last := self._last):
            return
        # An agent may begin a tool just after it has taken the stop.
        if has_tool_begun and (last.is_withdrawn or not last.is_answered) and not self._is_waiting(last):
            last.has_used_tool = True
        last.follows_thinking &= self._workload.is_thinking
        busy = (State.THINKING, State.WORKING, State.WAITING)
        is_busy = any(each.state in busy for each in roster.live.values())
        if last.is_acknowledged and is_busy and not last.follows_thinking:
            self._hand_over()

    def _give_up(self) -> None:
        if self._last and not self._last.is_acknowledged:
            self._complain(f"no agent took the ask within {ACKNOWLEDGE_SECONDS} s", "unanswered")
        self._hand_over()

    def _hand_over(self) -> None:
        self._patience.cancel()
        done, self._when_handed_over = self._when_handed_over, None
        if done:
            done()
