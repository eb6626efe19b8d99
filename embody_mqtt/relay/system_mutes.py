"""Tells the faces which speakers and microphones their machines have muted."""

from embody_mqtt.member import Member
from embody_mqtt.protocol import topics
from embody_mqtt.relay.feed import Feed


def follow_system_mutes(member: Member, feed: Feed) -> None:
    def review(*_: object) -> None:
        reports = member.roster.live.values()
        muted = {each.node: each.system_muted for each in reports if each.node and each.system_muted}
        if muted != feed.rooms.system_muted:
            feed.change_rooms(system_muted=muted)

    member.on(topics.member(topics.ANY), review)
    member.when_members_change.append(review)
