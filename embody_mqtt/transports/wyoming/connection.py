"""One caller's socket, as events."""

import selectors
import socket
import threading
from contextlib import suppress
from io import BytesIO
from time import monotonic
from typing import Self

from wyoming.error import Error
from wyoming.event import Event, Eventable, write_event

from embody_mqtt.transports.wyoming.events import EventReader

IDLE_SECONDS = 60
_SEND_SECONDS = 30
_LINGER_SECONDS = 1
_READ_BYTES = 65536


def encoded(message: Eventable) -> bytes:
    file = BytesIO()
    write_event(message.event(), file)
    return file.getvalue()


class Connection:
    """For the caller's own thread, but for `wake`. Its methods raise OSError once the caller has gone."""

    def __init__(self, caller: socket.socket) -> None:
        self._caller, self._reader = caller, EventReader()
        caller.settimeout(_SEND_SECONDS)
        caller.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._bell, self._ear = socket.socketpair()
        self._bell.setblocking(False)
        self._ringing = threading.Lock()
        self._selector = selectors.DefaultSelector()
        for each in (caller, self._ear):
            self._selector.register(each, selectors.EVENT_READ)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._selector.close()
        self._ear.close()
        with self._ringing:
            self._bell.close()

    def wake(self, *_: object) -> None:
        """Ends a wait. It is for any thread, and never blocks."""
        with self._ringing, suppress(OSError):
            self._bell.send(b".")

    def send(self, message: Eventable) -> None:
        self._caller.sendall(encoded(message))

    def wait(self, seconds: float) -> None:
        """Until bytes come, it is woken, or the time is up."""
        if self._reader.is_full:
            # What the caller sends next waits in its own socket.
            self._ear.settimeout(seconds)
            with suppress(TimeoutError, BlockingIOError):
                self._ear.recv(_READ_BYTES)
            return
        for key, _ in self._selector.select(seconds):
            if key.fileobj is self._ear:
                self._ear.recv(_READ_BYTES)
            elif received := self._caller.recv(_READ_BYTES):
                self._reader.feed(received)
            else:
                raise ConnectionAbortedError("the caller hung up")

    def poll(self, seconds: float) -> Event | None:
        """The next event, if one `wait` brings it. Raises PayloadError."""
        if event := self._reader.take():
            return event
        self.wait(seconds)
        return self._reader.take()

    def receive(self, seconds: float = IDLE_SECONDS) -> Event:
        """Raises PayloadError."""
        deadline = monotonic() + seconds
        while (left := deadline - monotonic()) > 0:
            if event := self.poll(left):
                return event
        raise TimeoutError("the caller has fallen silent")

    def refuse(self, cause: str, code: str) -> None:
        """The last that is sent."""
        self.send(Error(cause, code))
        self._caller.shutdown(socket.SHUT_WR)
        # To close with bytes unread would reset the connection, and the caller might lose the cause.
        self._caller.settimeout(_LINGER_SECONDS)
        deadline = monotonic() + _LINGER_SECONDS
        while monotonic() < deadline and self._caller.recv(_READ_BYTES):
            pass
