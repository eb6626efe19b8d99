"""Carries what happens on the broker, beyond the snapshot, to the faces that it concerns."""

from embody_mqtt.errors import PayloadError
from embody_mqtt.member import Member
from embody_mqtt.protocol import limits, topics
from embody_mqtt.protocol.commands import Show, Touch
from embody_mqtt.protocol.messages import Refusal, Reply
from embody_mqtt.protocol.node import Caption, Level, Settings
from embody_mqtt.relay.askers import Askers
from embody_mqtt.relay.feed import Feed
from embody_mqtt.relay.stage import Stage
from embody_mqtt.relay.unread_blocks import UnreadBlocks


class Bridge:
    def __init__(self, member: Member, feed: Feed, askers: Askers | None = None) -> None:
        self._member, self._feed, self._askers = member, feed, askers
        member.follow(feed.show)
        member.agents.followers.append(feed.show_agents)
        member.when_members_change.append(self._on_members)
        self._stage = stage = Stage(feed.show_stage, self._refuse_markdown)
        member.on_command(Show, self._on_show)
        member.on_command(Touch, lambda touch: feed.tell(touch, "touched"))
        member.on_message(topics.ERRORS, Refusal, lambda _, refusal: feed.tell(refusal, "refused"))
        member.on_message(topics.REPLY, Reply, lambda _, reply: self._tell(reply.node, reply, "reply"))
        member.on_message(topics.node(topics.ANY, topics.LEVEL), Level, self._on_level)
        for leaf in (topics.HEARD, topics.SAID):
            member.on_message(topics.node(topics.ANY, leaf), Caption, self._on_caption)
        member.on_message(topics.node(topics.ANY, topics.SETTINGS), Settings, self._on_settings, stored=True)
        UnreadBlocks(member, stage.show)

    def _tell(self, node: str | None, data: object, event: str = "") -> None:
        rooms = self._feed.rooms
        self._feed.tell(data, event, to=lambda viewer: rooms.follows(viewer.node, node))

    def _on_show(self, show: Show) -> None:
        self._stage.show(show)
        if self._askers and not show.hide and (node := self._askers.left_out_of(show, self._feed.rooms)):
            self._stage.show(show.model_copy(update={"node": node}))

    def _refuse_markdown(self, error: PayloadError) -> None:
        topic = self._member.whole(topics.command(Show.name))
        refusal = Refusal(topic=topic, error=f"{error}; it is shown as plain text")
        self._member.publish(topics.ERRORS, refusal.encode())

    def _on_members(self) -> None:
        self._feed.change_rooms(abilities=self._member.roster.nodes())

    def _on_settings(self, topic: str, settings: Settings) -> None:
        rooms, node = self._feed.rooms, topics.node_of(topic)
        if node in rooms.abilities or len(rooms.settings) < limits.MEMBERS:
            self._feed.change_rooms(settings={**rooms.settings, node: settings})

    def _on_caption(self, topic: str, caption: Caption) -> None:
        self._tell(topics.node_of(topic), caption.model_dump(exclude_none=True), topics.last_level(topic))

    def _on_level(self, topic: str, level: Level) -> None:
        rooms, node = self._feed.rooms, topics.node_of(topic)
        if level.rms is not None:
            reading = {"input_rms": level.rms, "input_peak": level.peak or level.rms}
            self._feed.tell(reading, to=lambda viewer: rooms.pick(viewer.node) == node)
        else:
            mouth = level.model_dump(exclude={"rms", "peak"})
            self._tell(node, {"volume": max(level.mouth or (0,)), **mouth})
