"""The agents as a program that is no member sees them: from the answers to a roll call."""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from embody_mqtt.errors import AskError
from embody_mqtt.persona.addressing import member_named, why_refused
from embody_mqtt.persona.agents import agent_names, list_agents
from embody_mqtt.persona.roster import Roster
from embody_mqtt.printable import printable
from embody_mqtt.protocol.messages import AgentStatus
from embody_mqtt.protocol.report import HeldSources, Report


class Addressee(NamedTuple):
    name: str
    report: Report


def agents_among(members: Mapping[str, Report]) -> tuple[AgentStatus, ...]:
    """The reports also tell of the scripts that act as agents."""
    held = [each.holdings.sources for each in members.values() if each.holdings]
    sources = max(held, key=lambda each: each.count, default=HeldSources())
    return list_agents(members, sources.by_name.items(), {})


def addressee(members: Mapping[str, Report], name: str | None) -> Addressee:
    """The agent that takes the asks for this name, or for none. Raises AskError.

    Call it before sending, since an agent of an older release would take an ask whatever the name.
    """
    roster = Roster("", inf)
    roster.live.update(members)
    if member_id := member_named(roster, name):
        report = members[member_id]
        return Addressee(agent_names(members).get(member_id, report.kind), report)
    raise AskError(printable(why_refused(roster, name, agents_among(members)) or ""))
