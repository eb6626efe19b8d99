"""One member's view of the agents. Each member works it out, so it is right whoever directs."""

from collections.abc import Callable, Mapping

from embody_mqtt.bus.loop import guarded
from embody_mqtt.persona.agents import agent_names, list_agents
from embody_mqtt.persona.overrides import InForce
from embody_mqtt.protocol.messages import AgentStatus
from embody_mqtt.protocol.report import Report


class AgentList:
    def __init__(self, tool_labels: Mapping[str, str]) -> None:
        self._tool_labels = tool_labels
        self.listed: tuple[AgentStatus, ...] = ()
        # The payload of `agents`.
        self.payload = "[]"
        self.followers: list[Callable[[tuple[AgentStatus, ...]], object]] = []

    def review(self, reports: Mapping[str, Report], in_force: InForce) -> None:
        sources = zip(in_force.source_ids, in_force.sources, strict=True)
        listed = list_agents(reports, sources, self._tool_labels)
        if listed != self.listed:
            self.listed, self.payload = listed, f"[{','.join(each.encode() for each in listed)}]"
            for follower in self.followers:
                guarded(follower, listed)

    def signature(self, reports: Mapping[str, Report], member_id: str) -> dict[str, str]:
        """The field that tells whose an event is. Empty while there are no others to tell it from."""
        name = agent_names(reports).get(member_id) if len(self.listed) > 1 else None
        return {"agent": name} if name else {}

    def who_asks(self, question_id: str) -> str | None:
        """The name of the agent whose question this is. None while there are no others to tell it from."""
        askers = (each.name for each in self.listed if each.question == question_id)
        return next(askers, None) if len(self.listed) > 1 else None
