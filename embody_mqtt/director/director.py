"""What the member that holds the director's role writes."""

from embody_mqtt.bus.link import Link, Will
from embody_mqtt.bus.loop import Action
from embody_mqtt.bus.membership import Membership
from embody_mqtt.director.portrait import Portraits, look_of
from embody_mqtt.director.retained import RetainedTopics
from embody_mqtt.protocol import limits, topics
from embody_mqtt.protocol.messages import Info, Snapshot, StoredSnapshot
from embody_mqtt.protocol.vocabulary import NONE, OFFLINE, ONLINE, State

_NODE_STATUS = topics.node(topics.ANY, topics.STATUS)


def payloads(snapshot: Snapshot) -> dict[str, str]:
    """`state` comes after its details, so that an automation that it triggers reads the new ones."""
    return {
        topics.SNAPSHOT: snapshot.encode(),
        topics.TOOL: snapshot.tool,
        topics.LABEL: snapshot.label,
        topics.MOOD: snapshot.mood,
        topics.EXPRESSION: snapshot.expression,
        topics.SLEEP: "ON" if snapshot.sleep else "OFF",
        topics.QUESTION: snapshot.question.line() if snapshot.question else NONE,
        topics.STATE: snapshot.state,
    }


class Director:
    def __init__(self, member: Membership, portraits: Portraits, on_ready: Action) -> None:
        self._member = member
        config = member.config
        self._info = Info(
            name=config.persona.name, theme=config.face.theme_name, palette=config.palette()
        ).encode()
        self._retained = RetainedTopics(
            member,
            [
                *payloads(Snapshot(state=State.AWAY)),
                topics.STATUS,
                topics.INFO,
                topics.AGENT,
                topics.AGENTS,
                _NODE_STATUS,
            ],
        )
        self._portraits = portraits
        self._heartbeat = member.loop.alarm(self.beat_and_repeat)
        # A connection has one will, and the member's own clears its report.
        self._will = Link(
            member.loop,
            config,
            member.timing,
            on_up=on_ready,
            on_down=lambda _: None,
            will=Will(member.whole(topics.STATUS), OFFLINE),
        )
        self._on_farewell: Action | None = None
        self._shown: Snapshot | None = None
        self.is_elected = False
        # Every node that the broker has a status for, so that one which is gone can be marked.
        self._node_topics: set[str] = set()
        member.on_value(_NODE_STATUS, self._on_node_status)
        member.on(topics.ROLL, lambda *_: self._beat())
        member.on(topics.STATUS, self._on_status)

    @property
    def is_directing(self) -> bool:
        """Nothing is written before the will is in place, or a crash could leave `online` behind."""
        return self.is_elected and (self._will.is_up or self._shown is not None)

    def take_role(self) -> None:
        self.is_elected = True
        self._will.open()

    def resign(self) -> None:
        self.is_elected = False
        self._shown = None
        self._retained.release()
        self._heartbeat.cancel()
        self._will.close()

    def show(self, snapshot: Snapshot, *, has_agent: bool, sleep_count: int = 0) -> None:
        is_first = self._shown is None
        snapshot = StoredSnapshot(**dict(snapshot), agent=has_agent, sleep_count=sleep_count)
        # Before the snapshot, so that an automation on `state` reads the new list.
        self._retained.set({topics.AGENTS: self._member.agents.payload})
        if snapshot != self._shown:
            self._shown = snapshot
            self._retained.set(payloads(snapshot) | {topics.PORTRAIT: self._portraits[look_of(snapshot)]})
        self._retained.set({topics.AGENT: "ON" if has_agent else "OFF"})
        roster = self._member.roster
        online = {topics.node(name, topics.STATUS): ONLINE for name in roster.nodes()}
        self._node_topics |= online.keys()
        self._retained.set(dict.fromkeys(self._node_topics, OFFLINE) | online)
        if len(self._node_topics) > 2 * limits.MEMBERS:
            # A tab may take any name, so those that have been marked offline are let go.
            for topic in self._node_topics - online.keys():
                self._retained.release(topic)
            self._node_topics = set(online)
        if is_first and self.is_elected:
            self._retained.set({topics.INFO: self._info, topics.STATUS: ONLINE})
            self._heartbeat.after(self._member.timing.renew)
            self._beat()
        while roster.silent:
            self._member.write(topics.member(roster.silent.pop()), "", retain=True)

    def turn_out_the_lights(self, at_rest: Snapshot, done: Action) -> None:
        """For the last member out. `done` is called when the broker has stored it all."""
        self._on_farewell = done
        away = {topics.AGENT: "OFF", topics.AGENTS: "[]", topics.PORTRAIT: self._portraits[look_of(at_rest)]}
        gone = dict.fromkeys((*self._node_topics, topics.STATUS), OFFLINE)
        for topic, payload in (payloads(at_rest) | away | gone).items():
            self._member.write(topic, payload, retain=True)

    def _on_node_status(self, topic: str, payload: bytes) -> None:
        if not payload:
            # Someone has removed the node. If it is live, the next report brings it back.
            self._node_topics.discard(topic)
            self._retained.release(topic)
        elif len(self._node_topics) < 2 * limits.MEMBERS:
            self._node_topics.add(topic)

    def _on_status(self, _topic: str, payload: bytes) -> None:
        if self._on_farewell and payload == OFFLINE.encode():
            self._on_farewell()

    def _beat(self) -> None:
        if self._shown is not None:
            self._member.write(topics.HEARTBEAT, self._member.id)

    def beat_and_repeat(self) -> None:
        """Home Assistant lets a value expire only if its own topic falls silent."""
        if self._shown is not None:
            self._heartbeat.after(self._member.timing.renew)
            self._retained.repeat(topics.AGENTS)
            self._retained.repeat(topics.SNAPSHOT)
            self._beat()
