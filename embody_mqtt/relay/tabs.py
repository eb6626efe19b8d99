"""The rooms that tabs hold open: who gets one, who takes one over, and when one closes."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from werkzeug.exceptions import Conflict

from embody_mqtt.errors import EmbodyError, PayloadError
from embody_mqtt.protocol import limits
from embody_mqtt.relay.feed import Feed
from embody_mqtt.relay.host import Host
from embody_mqtt.relay.room_names import room_id, room_name
from embody_mqtt.relay.stream import Stream

if TYPE_CHECKING:
    from embody_mqtt.relay.tab_room import Session, TabRoom

log = logging.getLogger(__name__)

_REVIEW_SECONDS = 0.5
_LEAVE_SECONDS = 3


class Tabs:
    """For any thread. Each room has a thread that opens, watches and closes it, so no request waits."""

    def __init__(self, feed: Feed, host: Host | None) -> None:
        self._feed, self._host = feed, host
        self._rooms: dict[str, TabRoom] = {}
        # The newest thread of each room, those that are still leaving the broker included.
        self._keepers: dict[str, threading.Thread] = {}
        self._lock = threading.Lock()
        self._closed = threading.Event()

    def why_not(self, *, view_only: bool) -> str | None:
        if view_only:
            return "a view-only face cannot be a room; open the other link that `embody run` prints"
        return self._host.why_not() if self._host else "only the face of `embody run` can be a room"

    def join(self, stream: Stream, typed: str, tab: str, *, resume: bool, view_only: bool) -> None:
        """Answers on the stream, with a `room` event."""
        try:
            if why_not := self.why_not(view_only=view_only):
                raise PayloadError(why_not)
            name = room_name(typed)
            # Not at the top, since it loads numpy; and not under the lock, since that takes a while.
            from embody_mqtt.relay.tab_room import TabRoom

            with self._lock:
                node = room_id(name)
                room = self._rooms.get(node) or self._open(TabRoom(node, name, self._feed))
                if resume and room.session and room.session.tab != tab:
                    self._feed.tell_one(stream, {"replaced": True}, "room")
                else:
                    room.give_to(tab, stream)
        except PayloadError as error:
            self._feed.tell_one(stream, {"error": str(error)}, "room")

    def leave(self, stream: Stream) -> None:
        with self._lock:
            for room in self._rooms.values():
                if room.session and room.session.stream is stream:
                    room.hang_up()

    @contextmanager
    def held_by(self, session: str) -> Iterator[tuple["TabRoom", "Session"]]:
        """No other tab takes the room while this is entered."""
        with self._lock:
            for room in self._rooms.values():
                if room.session and room.session.id == session:
                    yield room, room.session
                    return
        raise Conflict("this session is over; open /events again")

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            keepers = list(self._keepers.values())
        for keeper in keepers:
            keeper.join(2 * _LEAVE_SECONDS)

    def _open(self, room: "TabRoom") -> "TabRoom":
        nodes, before = self._feed.rooms, self._keepers.get(room.node)
        if self._closed.is_set():
            raise PayloadError("the relay is stopping")
        if not before and room.node in {each.lower() for each in (nodes.own, *nodes.abilities)}:
            raise PayloadError(f"another node is called {room.node}; give this room another name")
        if len(self._rooms) >= limits.ROOMS:
            raise PayloadError(f"the relay serves {limits.ROOMS} rooms at most; close one of them")
        keeper = threading.Thread(target=self._keep, args=(room, before), name="embody-tab", daemon=True)
        keeper.start()
        self._rooms[room.node], self._keepers[room.node] = room, keeper
        self._feed.change_rooms(tabs=frozenset(self._keepers))
        return room

    def _keep(self, room: "TabRoom", before: threading.Thread | None) -> None:
        assert self._host
        if before:
            before.join()
        try:
            with self._host.open(room.node, room.name, room.microphone, room.speaker):
                while self._stays_open(room):
                    self._closed.wait(_REVIEW_SECONDS)
        except Exception as error:
            log.warning(
                "the room %s failed: %s", room.node, error, exc_info=not isinstance(error, EmbodyError)
            )
            with self._lock:
                room.dismiss(error=f"the room cannot be opened: {error}")
                if self._rooms.get(room.node) is room:
                    del self._rooms[room.node]
        if not self._closed.is_set():
            # Until the broker says that it has left, a tab that comes back would take it for a stranger.
            self._feed.wait_for_rooms(lambda now: room.node not in now.abilities, _LEAVE_SECONDS)
        with self._lock:
            if self._keepers[room.node] is threading.current_thread():
                del self._keepers[room.node]
                self._feed.change_rooms(tabs=frozenset(self._keepers))

    def _stays_open(self, room: "TabRoom") -> bool:
        with self._lock:
            room.review()
            if room.is_deserted or self._closed.is_set():
                room.hang_up()
                del self._rooms[room.node]
                return False
            return True
