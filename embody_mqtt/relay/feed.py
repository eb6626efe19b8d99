"""Fans the persona out to the open event streams. Whoever feeds it is never kept waiting."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from cheroot.server import HTTPRequest
from pydantic_core import to_json

from embody_mqtt.protocol.messages import AgentStatus, Snapshot
from embody_mqtt.protocol.vocabulary import State
from embody_mqtt.relay.countdowns import Countdowns
from embody_mqtt.relay.rooms import Rooms
from embody_mqtt.relay.server import MAX_STREAMS
from embody_mqtt.relay.stage import put_on_stage
from embody_mqtt.relay.stream import Stream

_LOST = Snapshot(state=State.AWAY).model_dump(mode="json") | {"state": "lost", "status": ""}


class Viewer(NamedTuple):
    node: str | None = None
    # It has offered the browser's own voice, and may speak.
    speaks: bool = False
    view_only: bool = False


def _document(snapshot: Snapshot | None) -> bytes:
    if snapshot is None:
        return to_json(_LOST)
    return to_json({**vars(snapshot), "status": snapshot.label})


def _frame(document: bytes, event: str = "") -> bytes:
    """What hermes-embodiment did not send has a name, so that its clients never see it."""
    return (b"event: %b\n" % event.encode() if event else b"") + b"data: %b\n\n" % document


def _stage_frame(content: dict[str, str] | None) -> bytes:
    return _frame(to_json({"show": content}))


def _timers_frame(countdowns: Countdowns) -> bytes:
    return _frame(to_json({"timers": countdowns.now()}), "timers")


def _agents_frame(agents: tuple[AgentStatus, ...]) -> bytes:
    return _frame(to_json({"agents": agents}), "agents")


class Feed:
    def __init__(self, own_node: str) -> None:
        self.snapshot: Snapshot | None = None
        self.document = _document(None)
        self.rooms = Rooms(own_node)
        # Told whether any face offers its browser's voice.
        self.on_speakers: Callable[[bool], object] = lambda _: None
        self._stages: dict[str | None, bytes] = {}
        self._countdowns: Countdowns | None = None
        self._agents = b""
        self._streams: dict[Stream, Viewer] = {}
        self._closed = False
        self._lock = threading.Condition()

    def show(self, snapshot: Snapshot | None) -> None:
        document = _document(snapshot)
        frame = _frame(document)
        with self._lock:
            self.snapshot, self.document = snapshot, document
            for stream in self._streams:
                stream.offer(frame)

    def show_timers(self, countdowns: Countdowns) -> None:
        frame = _timers_frame(countdowns)
        with self._lock:
            self._countdowns = countdowns
            for stream in self._streams:
                stream.offer(frame)

    def show_agents(self, agents: tuple[AgentStatus, ...]) -> None:
        """One agent alone has no row, and its every step costs no second frame."""
        frame = _agents_frame(agents) if len(agents) > 1 else b""
        with self._lock:
            before, self._agents = self._agents, frame
            if frame != before:
                for stream in self._streams:
                    stream.offer(frame or _agents_frame(()))

    def change_rooms(self, **fields: Any) -> None:
        """In one step, since the member and the tabs each change their own fields."""
        with self._lock:
            self.show_rooms(replace(self.rooms, **fields))

    def show_rooms(self, rooms: Rooms) -> None:
        with self._lock:
            before, self.rooms = self.rooms, rooms
            self._lock.notify_all()
            for stream, viewer in self._streams.items():
                if rooms.controls(viewer.node) != before.controls(viewer.node):
                    stream.offer(self._controls(viewer))

    def wait_for_rooms(self, wanted: Callable[[Rooms], bool], seconds: float) -> Rooms:
        with self._lock:
            self._lock.wait_for(lambda: wanted(self.rooms), seconds)
            return self.rooms

    def show_stage(self, content: dict[str, str] | None, room: str | None = None) -> None:
        frame = _stage_frame(content)
        with self._lock:
            put_on_stage(self._stages, room, frame if content else b"")
            for stream, viewer in self._streams.items():
                if self.rooms.follows(viewer.node, room):
                    stream.offer(frame)

    def staged_for(self, node: str | None) -> str | None:
        """The room whose content a face of this node shows. None where that is for every face."""
        with self._lock:
            return next((room for room in reversed(self._stages) if self.rooms.follows(node, room)), None)

    def tell(self, data: object, event: str = "", to: Callable[[Viewer], bool] = lambda _: True) -> None:
        frame = _frame(to_json(data), event)
        with self._lock:
            for stream, viewer in self._streams.items():
                if to(viewer):
                    stream.offer(frame)

    def tell_one(self, stream: Stream, data: object, event: str) -> None:
        stream.offer(_frame(to_json(data), event))

    def point(self, stream: Stream, node: str | None) -> None:
        """Makes it the face of this node, or a plain face."""
        with self._lock:
            if viewer := self._streams.get(stream):
                before = self._stage(viewer)
                self._streams[stream] = viewer = viewer._replace(node=node)
                stream.offer(self._controls(viewer))
                if (stage := self._stage(viewer)) != before:
                    stream.offer(stage or _stage_frame(None))

    def open(self, request: HTTPRequest, viewer: Viewer) -> Stream | None:
        """A stream that starts with the present moment, or None when there is no room."""
        with self._lock:
            # Counted apart, so that those who watch never take the room of those who may press Stop.
            alike = sum(other.view_only == viewer.view_only for other in self._streams.values())
            if self._closed or alike >= MAX_STREAMS:
                return None
            first = _frame(self.document) + self._controls(viewer) + self._stage(viewer) + self._agents
            stream = Stream(request, first + (_timers_frame(self._countdowns) if self._countdowns else b""))
            self._streams[stream] = viewer
            self.on_speakers(self.has_speaker)
            return stream

    def release(self, stream: Stream) -> None:
        with self._lock:
            self._streams.pop(stream, None)
            self.on_speakers(self.has_speaker)

    @property
    def has_viewers(self) -> bool:
        with self._lock:
            return bool(self._streams)

    @property
    def has_speaker(self) -> bool:
        with self._lock:
            return any(viewer.speaks for viewer in self._streams.values())

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for stream in self._streams:
                stream.end()

    def _stage(self, viewer: Viewer) -> bytes:
        return self._stages.get(self.staged_for(viewer.node), b"")

    def _controls(self, viewer: Viewer) -> bytes:
        return _frame(to_json(self.rooms.controls(viewer.node)), "controls")
