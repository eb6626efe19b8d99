"""The rooms, as an agent knows them."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from embody_mqtt.agent.wording import quoted
from embody_mqtt.errors import PayloadError
from embody_mqtt.persona.roster import Roster
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.vocabulary import ALL_NODES, Ability
from embody_mqtt.protocol.wire import one_line

# The ability of a node that stands for a device of Home Assistant's Assist, which speaks its own answers.
SATELLITE = "satellite"


def is_satellite(roster: Roster, node: str | None) -> bool:
    return SATELLITE in roster.nodes().get(node or "", ())


def _folded(name: str) -> str:
    """`The Living Room` and `living-room` are one name."""
    words = unicodedata.normalize("NFKC", name).casefold().replace("-", " ").replace("_", " ").split()
    return " ".join(words).removeprefix("the ")


@dataclass(frozen=True)
class House:
    """One moment's view, so any thread may read it."""

    # What people call each connected room, by its node's id.
    names: Mapping[str, str] = field(default_factory=dict)
    has_voice: bool = False
    # Something besides agents is connected, such as a face.
    has_body: bool = False
    # The area of each satellite, by its node's id. They have no face and take no commands, so are no rooms.
    satellites: Mapping[str, str | None] = field(default_factory=dict)
    # The nodes in which a timer can ring.
    bells: frozenset[str] = frozenset()

    @classmethod
    def of(cls, roster: Roster) -> Self:
        reports = roster.live.values()
        named = {each.node: each.room_name for each in reports if each.room_name}
        nodes = roster.nodes()
        return cls(
            {node: named.get(node, node) for node in sorted(nodes) if SATELLITE not in nodes[node]},
            has_voice=bool(roster.speaker_for(None) or roster.best(Ability.BROWSER_VOICE)),
            has_body=any(each.kind != "agent" for each in reports),
            satellites={node: named.get(node) for node in nodes if SATELLITE in nodes[node]},
            bells=frozenset(node for each in reports if each.timers for node in each.timers.rooms),
        )

    def name_of(self, node: str | None) -> str | None:
        return self.satellites.get(node, self.names.get(node, node)) if node else None

    def if_connected(self, node: str | None) -> str | None:
        return node if node in self.names else None

    def speaks_for(self, node: str | None) -> bool:
        """A room with no voice is spoken for by another, but a room that is off is not."""
        return self.has_voice and (node is None or node in self.names)

    def find(self, wanted: str) -> str:
        """The id for a room's id or name, or `all`. Raises PayloadError, which lists the rooms."""
        if wanted in self.names:
            return wanted
        key = _folded(wanted)
        if key == ALL_NODES:
            return ALL_NODES
        found = [node for node, name in self.names.items() if key in (_folded(node), _folded(name))]
        if len(found) == 1:
            return found[0]
        problem = "several rooms are called" if found else "no connected room is called"
        rooms = [f"{node} ({quoted(self.names[node])})" for node in found or self.names]
        raise PayloadError(
            f"{problem} {quoted(one_line(wanted, limits.LABEL_CHARACTERS))}; "
            f"give one of: {', '.join([*rooms, ALL_NODES])}"
        )
