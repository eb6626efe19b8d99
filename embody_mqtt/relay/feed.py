"""Fans the persona out to the open event streams. Whoever feeds it is never kept waiting."""

import threading

from cheroot.server import HTTPRequest
from pydantic_core import to_json

from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.protocol.vocabulary import State
from embody_mqtt.relay.stream import Stream

MAX_STREAMS = 24

_LOST = Snapshot(state=State.AWAY).model_dump(mode="json") | {"state": "lost", "status": ""}


def _document(snapshot: Snapshot | None) -> bytes:
    if snapshot is None:
        return to_json(_LOST)
    return to_json({**vars(snapshot), "status": snapshot.label})


def _frame(document: bytes) -> bytes:
    return b"data: %b\n\n" % document


class Feed:
    def __init__(self) -> None:
        self.document = _document(None)
        self._streams: set[Stream] = set()
        self._closed = False
        self._lock = threading.Lock()

    def show(self, snapshot: Snapshot | None) -> None:
        document = _document(snapshot)
        frame = _frame(document)
        with self._lock:
            self.document = document
            for stream in self._streams:
                stream.offer(frame)

    def open(self, request: HTTPRequest) -> Stream | None:
        """A stream that starts with the present moment, or None when there is no room."""
        with self._lock:
            if self._closed or len(self._streams) >= MAX_STREAMS:
                return None
            stream = Stream(request, _frame(self.document))
            self._streams.add(stream)
            return stream

    def release(self, stream: Stream) -> None:
        with self._lock:
            self._streams.discard(stream)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for stream in self._streams:
                stream.end()
