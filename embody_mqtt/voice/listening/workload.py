"""What the agent has in hand, as a room can tell from its reports and replies. No I/O."""

from embody_mqtt.protocol.messages import OpenAsk, Reply
from embody_mqtt.protocol.report import Report
from embody_mqtt.protocol.vocabulary import State


class Workload:
    def __init__(self) -> None:
        # Oldest first.
        self.asks: tuple[OpenAsk, ...] = ()
        self.is_thinking = False
        # A tool runs, or waits for a person.
        self.is_in_tool = False
        # The ask that has used a tool, and has not begun to answer since.
        self._task_id: str | None = None

    @property
    def is_at_work(self) -> bool:
        """Also between two tools, or a long task would live or die by the moment at which someone spoke."""
        return self.is_in_tool or any(ask.id == self._task_id for ask in self.asks)

    def hear_report(self, agent: Report | None) -> bool:
        """Whether a tool has just begun."""
        was_in_tool, state = self.is_in_tool, agent.state if agent else None
        self.asks = agent.asks if agent else ()
        self.is_thinking, self.is_in_tool = state is State.THINKING, state in (State.WORKING, State.WAITING)
        has_begun = self.is_in_tool and not was_in_tool
        if self.asks and self.is_in_tool and (has_begun or not self._task_id):
            self._task_id = self.asks[0].id
        return has_begun

    def hear_reply(self, reply: Reply) -> None:
        if reply.id == self._task_id and reply.text and not self.is_in_tool:
            self._task_id = None
