"""Fans the persona out to the open event streams. Whoever feeds it is never kept waiting."""

import json
import threading
from collections.abc import Callable, Iterator
from queue import Empty, SimpleQueue

from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.protocol.vocabulary import State

MAX_STREAMS = 24
BACKLOG_FRAMES = 256
PULSE_SECONDS = 2.0

# A comment would keep the connection open too, but a page cannot see one, and so could not miss it.
_PULSE = b"event: pulse\ndata: {}\n\n"
_END = b""
_LOST = Snapshot(state=State.AWAY).model_dump(mode="json") | {"state": "lost"}


def _document(snapshot: Snapshot | None) -> bytes:
    fields = _LOST if snapshot is None else snapshot.model_dump(mode="json")
    return json.dumps({**fields, "status": fields["label"]}).encode()


def _frame(document: bytes) -> bytes:
    return b"data: %b\n\n" % document


class Stream:
    """One client's frames. `hang_up` cuts its connection, which frees a thread stuck in a write."""

    def __init__(self, hang_up: Callable[[], None]) -> None:
        self._hang_up = hang_up
        self._frames: SimpleQueue[bytes] = SimpleQueue()

    def offer(self, frame: bytes) -> None:
        if self._frames.qsize() < BACKLOG_FRAMES:
            self._frames.put(frame)
        else:
            self._hang_up()

    def end(self) -> None:
        self._frames.put(_END)
        self._hang_up()

    def __iter__(self) -> Iterator[bytes]:
        return iter(self._next, _END)

    def _next(self) -> bytes:
        try:
            return self._frames.get(timeout=PULSE_SECONDS)
        except Empty:
            return _PULSE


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

    def open(self, hang_up: Callable[[], None]) -> Stream | None:
        """A stream that starts with the present moment, or None when there is no room."""
        with self._lock:
            if self._closed or len(self._streams) >= MAX_STREAMS:
                return None
            stream = Stream(hang_up)
            stream.offer(_frame(self.document))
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
