"""Which agent an ask is for."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from embody_mqtt.persona.agents import agent_names, name_key
from embody_mqtt.persona.roster import Roster
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.commands import Ask
from embody_mqtt.protocol.messages import NO_AGENT, AgentStatus, QuestionKind
from embody_mqtt.protocol.vocabulary import Ability

_GREETING = re.compile(r"\W*(?:hey|hi|ok|okay|hello|hallo|hola|oye|salut)\b[\s,]*", re.IGNORECASE)
_PAUSES = ",:;.!?…—，、。："
# A mark inside a word, as in "claude.md", is no pause.
_AFTER_WORD = re.compile(rf"(?<=\w)(?:\s*[{_PAUSES}]+\s+|\s*[,，、。：]\s*|\s+)")


class Addressed(NamedTuple):
    # None for the agent that answers by default.
    agent: str | None
    text: str


class Refused(NamedTuple):
    # Also the key of the line that is said about it.
    kind: Literal["agent_unknown", "agent_takes_none", "agent_too_old"]
    name: str
    # The agents that can be asked.
    able: list[str]
    # Why it takes no asks, or which agent is too old.
    detail: str | None = None


def addressed(text: str, agents: Sequence[AgentStatus], *, drops_name: bool = False) -> Addressed:
    """Finds an agent's name at the start of a sentence. One agent alone needs no telling apart."""
    found = Addressed(None, text)
    if len(agents) < 2:
        return found
    by_key = {name_key(each.name): each for each in agents}
    greeting = _GREETING.match(text)
    for start in (0, greeting.end()) if greeting else (0,):
        for gap in _AFTER_WORD.finditer(text, start, start + 2 * limits.LABEL_CHARACTERS):
            agent, rest = by_key.get(name_key(text[start : gap.start()])), text[gap.end() :].strip()
            has_pause = bool(gap[0].strip())
            if agent and rest and has_pause:
                return Addressed(agent.name, rest)
            # With no pause, the name may be the sentence's subject, so it stays, and causes no refusal.
            if agent and rest and agent.takes_asks:
                found = Addressed(agent.name, rest if drops_name else text)
            if has_pause:
                break
    return found


def member_named(roster: Roster, name: str | None) -> str | None:
    """The member that takes the asks for this name, or for none. None if they are refused."""
    default = roster.best(Ability.ASK)
    if not name or not default:
        return default
    named = _find(roster, name)
    # An agent that reports no name knows nothing of addressing, and takes every ask while it is the default.
    # Otherwise it takes none.
    if named is None or named == default:
        return named
    report = roster.live[named]
    return named if report.takes_asks and report.name and roster.live[default].name else None


def taker_of(roster: Roster, ask: Ask) -> str | None:
    """An answer goes to the agent that asked."""
    for member_id, report in roster.live.items() if ask.in_answer_to else ():
        asked = report.question
        if asked and asked.id == ask.in_answer_to and asked.kind is QuestionKind.CHOICE:
            return member_named(roster, agent_names(roster.live).get(member_id)) or member_named(roster, None)
    return member_named(roster, ask.agent)


def refusal_of(roster: Roster, name: str, agents: Sequence[AgentStatus] = ()) -> Refused | None:
    """`agents` adds the scripts, which are no members."""
    if member_named(roster, name):
        return None
    names, named = agent_names(roster.live), _find(roster, name)
    able = [each for each in names.values() if member_named(roster, each)]
    if named and roster.live[named].takes_asks:
        older = roster.best(Ability.ASK) if roster.live[named].name else named
        return Refused("agent_too_old", names[named], able, names.get(older or ""))
    if named:
        return Refused("agent_takes_none", names[named], able, roster.live[named].refusal)
    if script := next((each for each in agents if name_key(each.name) == name_key(name)), None):
        return Refused("agent_takes_none", script.name, able)
    return Refused("agent_unknown", name, able)


def why_refused(roster: Roster, name: str | None, agents: Sequence[AgentStatus] = ()) -> str | None:
    """In English, for programs and the command line."""
    if not name:
        causes = (each.refusal for each in roster.live.values() if each.refusal)
        return None if member_named(roster, None) else next(causes, NO_AGENT)
    if not (refused := refusal_of(roster, name, agents)):
        return None
    kind, name, able, detail = refused
    cause = {
        "agent_too_old": f"{name} cannot be addressed until {'it' if detail == name else detail} is updated",
        "agent_takes_none": f"{name} takes no asks" + (f" ({detail})" if detail else ""),
        "agent_unknown": f"there is no agent named {name}",
    }[kind]
    return f"{cause}; you can ask {', '.join(able)}" if able else f"{cause}; no agent takes asks now"


def is_misdelivered(roster: Roster, ask: Ask) -> bool:
    """Whether an agent that knows nothing of names takes this ask, though it is meant for another."""
    default = roster.best(Ability.ASK)
    return default is not None and not roster.live[default].name and not taker_of(roster, ask)


def _find(roster: Roster, name: str) -> str | None:
    names = agent_names(roster.live).items()
    return next((member_id for member_id, each in names if name_key(each) == name_key(name)), None)
