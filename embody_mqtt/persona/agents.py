"""Tells the persona's agents apart: what each is called, and what each is doing."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import chain, count

from embody_mqtt.persona import labels
from embody_mqtt.protocol.messages import AgentStatus
from embody_mqtt.protocol.report import Activity, Report
from embody_mqtt.protocol.vocabulary import State

# The source that holds the error of a member that has left.
DEPARTED = "departed-agent"
# Each session and subagent of `embody hook` is a source, and its id is a hash.
_HOOK = re.compile(r"hook-[0-9a-f]{16}")
_DIGITS = {
    word: str(digit)
    for digit, word in enumerate(("one", "two", "three", "four", "five", "six", "seven", "eight", "nine"), 1)
}


def name_key(name: str) -> str:
    """Equal for names that sound the same: "Hermès two", "hermes-2" and "Hermes 2"."""
    plain = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    words = re.findall(r"[^\W_]+", plain.casefold())
    return "".join(_DIGITS.get(word, word) for word in words) or name.strip()


def sayable(identifier: str) -> str:
    """Makes "Claude code" of `claude-code`."""
    words = " ".join(re.split(r"[-_\s]+", identifier)).strip() or identifier
    return words[:1].upper() + words[1:]


# Every report asks for the names again, and they change only when an agent comes or goes.
@lru_cache(maxsize=8)
def _numbered(wanted: tuple[str, ...]) -> tuple[str, ...]:
    """Of two alike, the later gets a number, and never one that is another's own name."""
    reserved, given = {name_key(name) for name in wanted}, {}
    for name in wanted:
        numbered = (f"{name} {number}" for number in count(2))
        offers = chain([name], (each for each in numbered if name_key(each) not in reserved))
        free = next(each for each in offers if name_key(each) not in given)
        given[name_key(free)] = free
    return tuple(given.values())


def agent_names(reports: Mapping[str, Report]) -> dict[str, str]:
    """By member id. Seniority settles who keeps a name, so that an equal who joins takes nobody's."""
    agents = sorted((-each.rank, each.since or 0, id_) for id_, each in reports.items() if each.is_agent)
    ids = [id_ for *_, id_ in agents]
    names = _numbered(tuple(reports[id_].name or sayable(reports[id_].kind) for id_ in ids))
    return dict(zip(ids, names, strict=True))


def _script_name(source: str) -> str:
    if _HOOK.fullmatch(source):
        return "Coding agent"
    # The blueprint that mirrors a satellite makes its source of an entity's id.
    return "Home Assistant" if source.startswith("ha-") else sayable(source)


def list_agents(
    reports: Mapping[str, Report], sources: Iterable[tuple[str, Activity]], tool_labels: Mapping[str, str]
) -> tuple[AgentStatus, ...]:
    """The members that are agents, and then the scripts that act as one."""
    members = agent_names(reports)
    scripts: dict[str, Activity] = {}
    for source, activity in sorted(sources, key=lambda pair: list(State).index(pair[1].state)):
        if source != DEPARTED:
            scripts.setdefault(_script_name(source), activity)
    names = _numbered((*members.values(), *sorted(scripts)))
    actors: list[Report | Activity] = [reports[id_] for id_ in members]
    actors += [scripts[name] for name in sorted(scripts)]
    return tuple(_status(name, actor, tool_labels) for name, actor in zip(names, actors, strict=True))


def _status(name: str, actor: Report | Activity, tool_labels: Mapping[str, str]) -> AgentStatus:
    state, label = actor.state or State.IDLE, actor.label
    if not label and actor.tool and state is State.WORKING:
        label = labels.tool_label(actor.tool, tool_labels)
    question = actor.question if isinstance(actor, Report) else None
    return AgentStatus(
        name=name,
        state=state,
        label=label or labels.OF_STATE.get(state, ""),
        needs_person=bool(question) or state is State.WAITING,
        question=question.id if question else None,
        takes_asks=isinstance(actor, Report) and actor.takes_asks,
    )
