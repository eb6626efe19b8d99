"""Listens, turns strangers away, and gives each caller a thread."""

import errno
import logging
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import Self

from wyoming.error import Error

from embody_mqtt.bus.loop import guarded
from embody_mqtt.config.wyoming import Wyoming
from embody_mqtt.errors import ConfigError, PayloadError
from embody_mqtt.transports.wyoming.connection import Connection, encoded

log = logging.getLogger(__name__)

CALLERS = 32
NOT_ALLOWED = "not-allowed"
_LOGGED_STRANGERS = 64
_CLOSE_SECONDS = 2
_ACCEPT_SECONDS = 0.2


def listen(settings: Wyoming) -> socket.socket:
    """Raises ConfigError, from the OSError if there was one."""
    if not settings.is_loopback and not settings.allow:
        raise ConfigError(
            f"wyoming.host is {settings.host}, and the port has no login; "
            "put Home Assistant's address in wyoming.allow"
        )
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server(
            (settings.host, settings.port), family=family, dualstack_ipv6=settings.host == "::"
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise ConfigError(
                f"{settings.place} is in use; stop what holds it, or change wyoming.port"
            ) from error
        cause = str(error.strerror).partition(" (")[0]
        raise ConfigError(f"cannot listen on {settings.place}: {cause}; check wyoming.host") from error


class Server:
    """`serve` is called on each caller's thread. Entering raises ConfigError."""

    def __init__(self, settings: Wyoming, serve: Callable[[Connection], object]) -> None:
        # Once it is entered, these have the real port.
        self.settings = settings
        self._serve = serve
        self._callers: dict[socket.socket, threading.Thread] = {}
        self._strangers: set[str] = set()
        self._lock = threading.Lock()
        self._is_closed = threading.Event()
        self._acceptor = threading.Thread(target=self._accept, name="embody-wyoming", daemon=True)

    def __enter__(self) -> Self:
        self._listener = listen(self.settings)
        self._listener.settimeout(_ACCEPT_SECONDS)
        self.settings = self.settings.model_copy(update={"port": self._listener.getsockname()[1]})
        self._acceptor.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Hangs up on every caller. To close again changes nothing."""
        self._is_closed.set()
        _hang_up(self._listener)
        self._acceptor.join()
        self._listener.close()
        with self._lock:
            threads = list(self._callers.values())
            for caller in self._callers:
                _hang_up(caller)
        deadline = monotonic() + _CLOSE_SECONDS
        for thread in threads:
            thread.join(max(0, deadline - monotonic()))

    def _accept(self) -> None:
        while not self._is_closed.is_set():
            try:
                caller, address = self._listener.accept()
            except TimeoutError:
                continue
            except OSError:
                # The process may have run out of files for a moment.
                self._is_closed.wait(_ACCEPT_SECONDS)
            else:
                guarded(self._admit, caller, address[0])

    def _admit(self, caller: socket.socket, address: str) -> None:
        if not self.settings.admits(address):
            cause = f"{address} is not in wyoming.allow"
            if address not in self._strangers and len(self._strangers) < _LOGGED_STRANGERS:
                self._strangers.add(address)
                log.warning("the Wyoming port refused a caller: %s", cause)
            _turn_away(caller, Error(cause, NOT_ALLOWED))
        elif len(self._callers) >= CALLERS:
            _turn_away(caller, Error(f"the port serves {CALLERS} callers at once at most", "busy"))
        else:
            thread = threading.Thread(
                target=guarded, args=(self._attend, caller), name="embody-wyoming-caller", daemon=True
            )
            with self._lock:
                self._callers[caller] = thread
            thread.start()

    def _attend(self, caller: socket.socket) -> None:
        try:
            with suppress(OSError), Connection(caller) as connection:
                try:
                    self._serve(connection)
                except PayloadError as error:
                    # Nothing after it is read, so a web page cannot slip an event into the body of a request.
                    log.warning("the Wyoming port refused an event: %s", error)
                    connection.refuse(str(error), "bad-event")
        finally:
            with self._lock:
                del self._callers[caller]
                caller.close()


def _hang_up(each: socket.socket) -> None:
    with suppress(OSError):
        each.shutdown(socket.SHUT_RDWR)


def _turn_away(caller: socket.socket, error: Error) -> None:
    """Without a thread or a wait, so that strangers cannot crowd Home Assistant out."""
    with caller, suppress(OSError):
        caller.setblocking(False)
        caller.send(encoded(error))
        caller.shutdown(socket.SHUT_WR)
