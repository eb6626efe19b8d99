"""One client's event stream. Whoever offers it a frame is never kept waiting."""

import os
import socket
import ssl
import threading
from collections.abc import Iterator
from queue import Empty, SimpleQueue

from cheroot.server import HTTPRequest

from embody_mqtt.relay.connection import hang_up

BACKLOG_FRAMES = 256
BACKLOG_BYTES = 16_000_000
PULSE_SECONDS = 2.0

# A comment would keep the connection open too, but a page cannot see one, and so could not miss it.
_PULSE = b"event: pulse\ndata: {}\n\n"
_END = b""
# A socket takes this much whole or not at all, unless it is on the very edge of full.
_SMALL_BYTES = 1024


class Stream:
    """The response's body. Iterating it is for the request's own thread, which may block."""

    def __init__(self, request: HTTPRequest, first_frame: bytes) -> None:
        self._request = request
        self._socket: socket.socket = request.conn.socket
        self._lock = threading.Lock()
        self._frames: SimpleQueue[bytes] = SimpleQueue()
        self._frames.put(first_frame)
        # Frames that are queued or being written. While there are any, no frame may overtake them.
        self._owed = 1
        self._owed_bytes = len(first_frame)

    def offer(self, frame: bytes) -> None:
        with self._lock:
            if self._owed >= BACKLOG_FRAMES or self._owed_bytes >= BACKLOG_BYTES:
                hang_up(self._socket)
            elif self._owed or not self._write_at_once(frame):
                self._owed += 1
                self._owed_bytes += len(frame)
                self._frames.put(frame)

    def end(self) -> None:
        self._frames.put(_END)
        hang_up(self._socket)

    def __iter__(self) -> Iterator[bytes]:
        while True:
            try:
                frame = self._frames.get(timeout=PULSE_SECONDS)
            except Empty:
                self.offer(_PULSE)
                continue
            if frame == _END:
                return
            yield frame
            with self._lock:
                self._owed -= 1
                self._owed_bytes -= len(frame)

    def _write_at_once(self, frame: bytes) -> bool:
        """Waking the request's thread would take as long as all the rest of a frame's way."""
        if len(frame) > _SMALL_BYTES or isinstance(self._socket, ssl.SSLSocket):
            return False
        if self._request.chunked_write:
            frame = b"%x\r\n%b\r\n" % (len(frame), frame)
        try:
            # Not `send`, which waits out the socket's timeout.
            written = os.write(self._socket.fileno(), frame)
        except OSError:
            return False
        if written < len(frame):
            hang_up(self._socket)
        return True
