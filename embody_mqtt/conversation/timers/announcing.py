"""Sends `timer_finished` once for each ringing, however many machines hold the timer."""

from typing import Literal

from embody_mqtt.conversation.timers.book import Book, Now
from embody_mqtt.member import Member
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.messages import Event
from embody_mqtt.protocol.wire import Message

# Two machines' reckonings of one end differ by less than this.
_SKEW_SECONDS = 0.25


class Finished(Message):
    event_type: Literal["timer_finished"]
    id: str


def announce(member: Member, book: Book, now: Now) -> None:
    """For the member's own thread."""
    if not _may_announce(member):
        return
    for key in book.ringing:
        entry = book.entries[key]
        if entry.claims and not entry.is_announced:
            details = book.timer(key, now).model_dump(exclude={"state", "left"})
            member.write(topics.EVENT, Event.of({"event_type": "timer_finished", **details}).encode())
            # A member that was frozen gives its connection up in place of writing.
            if member.is_connected:
                book.mark_announced(key)


def note_announced(book: Book, event: Finished, now: Now) -> None:
    """The sender may die before its report tells us."""
    for key, entry in list(book.entries.items()):
        if entry.id == event.id and book.left(key, now) <= _SKEW_SECONDS:
            book.mark_announced(key)


def _may_announce(member: Member) -> bool:
    """Only once all agree on who leads, and we have learnt what the others have announced."""
    live = member.roster.live.items()
    is_settled = all(
        each.ready and each.timers.is_listed for id_, each in live if each.timers and id_ != member.id
    )
    # One that is leaving can no longer tell the others what it has announced.
    is_staying = member.is_ready and not member.is_leaving
    return is_settled and is_staying and member.roster.timer_keeper() == member.id
