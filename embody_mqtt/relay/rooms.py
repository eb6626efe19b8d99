"""Which node a face belongs to, and what it may control there."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from embody_mqtt.protocol.node import Settings
from embody_mqtt.protocol.vocabulary import Ability


@dataclass(frozen=True)
class Rooms:
    """One moment's view. `wanted` is the node that a face named, if it named one."""

    own: str
    abilities: Mapping[str, frozenset[str]] = field(default_factory=dict)
    settings: Mapping[str, Settings] = field(default_factory=dict)
    # The nodes that are tabs of this relay.
    tabs: frozenset[str] = frozenset()
    system_muted: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def pick(self, wanted: str | None) -> str | None:
        """A named node that is off is never replaced by another room's, and a tab is picked only by name."""
        if wanted:
            return wanted if wanted in self.abilities else None
        machines = self.abilities.keys() - self.tabs
        return self.own if self.own in machines else min(machines, default=None)

    def can(self, wanted: str | None, ability: str) -> bool:
        return ability in self.abilities.get(self.pick(wanted) or "", ())

    def follows(self, wanted: str | None, node: str | None) -> bool:
        """Whether this face shows that node's speech. One with no voice of its own follows any."""
        if node is None or node == (wanted or self.pick(None)):
            return True
        return not wanted and not self.can(None, Ability.SPEAK)

    @property
    def has_voice(self) -> bool:
        return any(Ability.SPEAK in each for each in self.abilities.values())

    def controls(self, wanted: str | None) -> dict[str, object]:
        node = self.pick(wanted)
        settings = self.settings.get(node or "") or Settings()

        def offered(ability: Ability) -> object:
            return getattr(settings, ability) if self.can(wanted, ability) else None

        return {
            "node": node,
            "nodes": sorted(self.abilities),
            "abilities": sorted(self.abilities.get(node or "", ())),
            "brightness": offered(Ability.BRIGHTNESS),
            "volume": offered(Ability.VOLUME),
            "mic_gain": offered(Ability.MIC_GAIN),
            "mic_muted": offered(Ability.MUTE),
            "system_muted": list(self.system_muted.get(node or "", ())),
            "listening": bool(settings.listening),
        }
