"""Who is alive, and who directs."""

from collections.abc import Iterable

from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.report import AgentVoice, Rank, Report
from embody_mqtt.protocol.vocabulary import Ability


def _order(member_id: str, report: Report) -> tuple[int, str]:
    return -report.rank, member_id


class Roster:
    """One member's view of the others, built from reports as the broker delivers them."""

    def __init__(self, own_id: str, gone_after: float) -> None:
        self._own_id = own_id
        self._gone_after = gone_after
        self._heard_at: dict[str, float] = {}
        self.live: dict[str, Report] = {}
        # Ids whose report lies on the broker, with no sign that their sender is alive.
        self.silent: set[str] = set()

    def hear(self, member_id: str, report: Report, now: float) -> None:
        """Take a report that was sent just now. Raises PayloadError for one member too many."""
        if member_id not in self.live and member_id != self._own_id and len(self.live) >= limits.MEMBERS:
            raise PayloadError(f"a persona may have {limits.MEMBERS} members at most")
        self.live[member_id] = report
        self._heard_at[member_id] = now
        self.silent.discard(member_id)

    def find_retained(self, member_id: str) -> None:
        if member_id not in self.live:
            self.silent.add(member_id)

    def remove(self, member_id: str) -> None:
        self.live.pop(member_id, None)
        self._heard_at.pop(member_id, None)
        self.silent.discard(member_id)

    def expire(self, now: float) -> None:
        for member_id, heard_at in list(self._heard_at.items()):
            if now >= heard_at + self._gone_after:
                self.remove(member_id)
                self.silent.add(member_id)

    def next_expiry(self) -> float:
        return min(self._heard_at.values(), default=float("inf")) + self._gone_after

    @property
    def has_room_for_us(self) -> bool:
        return self._own_id in self.live and len(self.live) <= limits.MEMBERS

    def best(self, ability: str) -> str | None:
        """The ready member that answers for an ability, by the same order as the election."""
        able = [
            (id_, report) for id_, report in self.live.items() if report.ready and ability in report.abilities
        ]
        return min(able, key=lambda pair: _order(*pair))[0] if able else None

    def nodes(self) -> dict[str, frozenset[str]]:
        """The abilities of each live node, by its stable id."""
        found: dict[str, frozenset[str]] = {}
        for report in self.live.values():
            if report.node:
                found[report.node] = found.get(report.node, frozenset()).union(report.abilities)
        return found

    def speaker_for(self, node: str | None) -> str | None:
        """The node that says what is meant for this one. A room that is off is never spoken for."""
        nodes = self.nodes()
        able = sorted(name for name, abilities in nodes.items() if Ability.SPEAK in abilities)
        if node and node not in nodes:
            return None
        return next((name for name in (node, *self.default_nodes(), *able) if name in able), None)

    def agent_voice(self) -> AgentVoice | None:
        """The voice of the best member that has one."""
        reports = sorted(self.live.values(), key=lambda report: -report.rank)
        return next((each.voice for each in reports if each.voice and each.voice.provider), None)

    def default_nodes(self) -> list[str]:
        """Taken from the reports, so that machines whose files differ still agree."""
        in_order = sorted(self.live.items(), key=lambda pair: _order(*pair))
        return [report.default_node for _, report in in_order if report.default_node]

    def given_up(self) -> set[str]:
        """The asks that a director has ended for their agent."""
        return {ask_id for report in self.live.values() for ask_id in report.given_up or ()}

    def timer_keeper(self) -> str | None:
        """The member that takes `cmd/timer`. While none is ready, one still does, so no timer is lost."""
        keepers = [(id_, report) for id_, report in self.live.items() if report.timers]
        return min(keepers, key=lambda pair: (not pair[1].ready, _order(*pair)))[0] if keepers else None

    def candidates(self) -> Iterable[tuple[str, Report]]:
        """The other live members that may direct."""
        return (
            (member_id, report)
            for member_id, report in self.live.items()
            if member_id != self._own_id and report.rank > Rank.NEVER
        )

    def should_direct(self, *, directing: bool) -> bool:
        """Take the role only as the best live member; yield it only to a better ready one."""
        own = self.live.get(self._own_id)
        if own is None:
            return directing
        if not own.ready or own.rank <= Rank.NEVER:
            return False
        own_order = _order(self._own_id, own)
        better = [report for id_, report in self.candidates() if _order(id_, report) < own_order]
        return not any(report.ready for report in better) if directing else not better
