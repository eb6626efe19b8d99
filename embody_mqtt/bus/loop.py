"""One thread that owns a member's sockets and timers, so that its logic needs no lock."""

import logging
import selectors
import socket
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from math import inf
from time import monotonic
from typing import ParamSpec

log = logging.getLogger(__name__)

_Arguments = ParamSpec("_Arguments")
Action = Callable[[], object]


def guarded(
    action: Callable[_Arguments, object], *args: _Arguments.args, **kwargs: _Arguments.kwargs
) -> None:
    """A callback that fails must not take the connection down with it."""
    try:
        action(*args, **kwargs)
    except Exception:
        log.exception("a callback failed")


class Alarm:
    """A timer that can be set again and again. For the loop's own thread."""

    def __init__(self, due: dict["Alarm", float], action: Action) -> None:
        self._due = due
        self.action = action

    def at(self, deadline: float) -> None:
        if deadline == inf:
            self.cancel()
        else:
            self._due[self] = deadline

    def after(self, seconds: float) -> None:
        self.at(monotonic() + seconds)

    def no_later_than(self, deadline: float) -> None:
        self.at(min(deadline, self._due.get(self, inf)))

    def cancel(self) -> None:
        self._due.pop(self, None)


class Loop:
    def __init__(self, name: str) -> None:
        # paho's own loop uses select(), which fails in a process with over 1,024 open files.
        self._selector = selectors.DefaultSelector()
        self._wake_reader, self._wake_writer = socket.socketpair()
        self._wake_writer.setblocking(False)
        self._selector.register(self._wake_reader, selectors.EVENT_READ, lambda: self._wake_reader.recv(4096))
        self._calls: deque[Action] = deque()
        self._due: dict[Alarm, float] = {}
        self._asleep = False
        self._stopped = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Ends the thread once it has run what is queued."""
        self.call(self._halt)
        if self._thread.is_alive() and not self.is_current:
            self._thread.join(timeout=1)

    @property
    def is_current(self) -> bool:
        return threading.get_ident() == self._thread.ident

    def call(self, action: Action) -> None:
        """From any thread: queue an action. It never blocks."""
        if self._stopped:
            return
        self._calls.append(action)
        if self._asleep:
            self._asleep = False
            with suppress(OSError):
                self._wake_writer.send(b"!")

    def run(self, action: Action) -> None:
        """At once on the loop's own thread, and queued from any other."""
        if self.is_current:
            action()
        else:
            self.call(action)

    def alarm(self, action: Action) -> Alarm:
        return Alarm(self._due, action)

    def watch(self, descriptor: int, on_ready: Action, *, writing: bool) -> None:
        self.unwatch(descriptor)
        events = selectors.EVENT_READ | (selectors.EVENT_WRITE if writing else 0)
        self._selector.register(descriptor, events, on_ready)

    def unwatch(self, descriptor: int) -> None:
        with suppress(KeyError):
            self._selector.unregister(descriptor)

    def _halt(self) -> None:
        self._stopped = True

    def _run(self) -> None:
        with self._selector, self._wake_reader, self._wake_writer:
            while not self._stopped:
                self._turn()

    def _turn(self) -> None:
        next_due = min(self._due.values(), default=None)
        self._asleep = True
        timeout = 0 if self._calls else None if next_due is None else max(0, next_due - monotonic())
        ready = self._selector.select(timeout)
        self._asleep = False
        for _ in range(len(self._calls)):
            guarded(self._calls.popleft())
        for key, _ in ready:
            guarded(key.data)
        now = monotonic()
        if next_due is not None and next_due <= now:
            for alarm in sorted(self._due, key=self._due.__getitem__):
                if self._due.get(alarm, inf) <= now:
                    alarm.cancel()
                    guarded(alarm.action)
