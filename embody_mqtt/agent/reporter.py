"""Tells the persona what an agent is doing."""

from collections.abc import Mapping
from time import monotonic

from embody_mqtt.agent.turns import Tool, Turn, Turns
from embody_mqtt.member import Member
from embody_mqtt.persona.addressing import taker_of
from embody_mqtt.persona.labels import tool_label
from embody_mqtt.persona.mood import infer_mood
from embody_mqtt.persona.overrides import ERROR_SECONDS
from embody_mqtt.protocol import limits, topics
from embody_mqtt.protocol.commands import Ask
from embody_mqtt.protocol.messages import Event
from embody_mqtt.protocol.vocabulary import Ability, State
from embody_mqtt.protocol.wire import one_line

# With no node that can speak, a finished reply still moves the mouth for this long.
MIMED_SPEECH_SECONDS = 2.0
# Time for a room to get a reply that came all at once, and to report that it has speech to come.
HAND_OVER_SECONDS = 0.3


class Reporter:
    """Every method is for the member's own thread, and ignores a turn that it does not know."""

    def __init__(self, member: Member, tool_labels: Mapping[str, str]) -> None:
        self._member = member
        self._label_tables = (member.config.agent.tool_labels, tool_labels)
        self._turns = Turns()
        self._afterglow = member.loop.alarm(self._report)
        self._was_ask_silent = False
        member.on_command(Ask, self._on_ask)

    def begin(self, turn_id: str, platform: str, *, is_delegated: bool = False) -> None:
        self._turns.begin(turn_id, Turn(platform, monotonic(), is_delegated))
        self._report()

    def think(self, turn_id: str) -> None:
        """The model is asked again, so every tool is done, whether or not we heard of it."""
        if turn := self._turns.open.get(turn_id):
            turn.tools.clear()
            turn.waits.clear()
            self._report()

    def start_tool(self, turn_id: str, call_id: str, name: str) -> None:
        if turn := self._turns.open.get(turn_id):
            name = one_line(name, limits.TOOL_CHARACTERS)
            turn.tools[call_id] = Tool(name, tool_label(name, *self._label_tables))
            self._report()

    def end_tool(self, turn_id: str, call_id: str) -> None:
        if turn := self._turns.open.get(turn_id):
            turn.tools.pop(call_id, None)
            self.resume(turn_id, call_id)

    def wait(self, turn_id: str, call_id: str) -> None:
        """A person is needed."""
        if turn := self._turns.open.get(turn_id):
            turn.waits.add(call_id)
            self._report()

    def resume(self, turn_id: str, call_id: str) -> None:
        if turn := self._turns.open.get(turn_id):
            turn.waits.discard(call_id)
            self._report()

    def finish(self, turn_id: str, reply: str) -> None:
        turn = self._turns.open.pop(turn_id, None)
        if turn and not turn.is_delegated:
            if reply:
                if not self._member.roster.best(Ability.SPEAK):
                    self._turns.linger(State.SPEAKING, monotonic() + MIMED_SPEECH_SECONDS)
                elif self._is_spoken(turn):
                    self._turns.linger(State.THINKING, monotonic() + HAND_OVER_SECONDS)
                self._report()
                self._member.feel(infer_mood(reply))
            self._announce("turn_finished", turn)
        self._report()

    def fail(self, turn_id: str) -> None:
        turn = self._turns.open.pop(turn_id, None)
        if turn and not turn.is_delegated:
            self._turns.linger(State.ERROR, monotonic() + ERROR_SECONDS)
            self._announce("turn_failed", turn)
        self._report()

    def abandon(self, turn_id: str) -> None:
        """It was interrupted, which is neither a success nor a failure."""
        self._turns.open.pop(turn_id, None)
        self._report()

    def _on_ask(self, ask: Ask) -> None:
        if taker_of(self._member.roster, ask) in (self._member.id, None):
            self._was_ask_silent = not ask.speak

    def _is_spoken(self, turn: Turn) -> bool:
        if turn.platform == "embody":
            return not self._was_ask_silent
        return turn.platform in self._member.config.voice.speak_platforms

    def _announce(self, event_type: str, turn: Turn) -> None:
        details = {"platform": turn.platform, "seconds": round(monotonic() - turn.began, 1)}
        whose = self._member.agents.signature(self._member.roster.live, self._member.id)
        self._member.write(topics.EVENT, Event.of({"event_type": event_type, **details, **whose}).encode())

    def _report(self) -> None:
        now = monotonic()
        state, tool = self._turns.activity(now)
        self._member.update(state=state, tool=tool and tool.name, label=tool and tool.label)
        if self._turns.afterglow_ends > now:
            self._afterglow.at(self._turns.afterglow_ends)
