"""Decides whether this Hermes process joins the persona, and sees that it leaves in good order."""

import atexit
import logging
import os
import threading
import time
from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import host
from .inbox import Inbox

if TYPE_CHECKING:
    from .plugin import Plugin

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
# A process that is neither a gateway nor a chat after this long joins with its first turn.
_START_UP_SECONDS = 120
_LOAD_SECONDS = 2
_JOIN_SECONDS = 20


class _OnLoggingShutdown(logging.Handler):
    """`hermes -z` skips atexit, but it does shut logging down, and that closes every handler."""

    def __init__(self, action: Callable[[], None]) -> None:
        super().__init__()
        self._action = action

    def close(self) -> None:
        self._action()
        super().close()


class Lifecycle:
    def __init__(self, ctx: Any, inbox: Inbox) -> None:
        self._ctx, self._inbox = ctx, inbox
        self._home = host.home()
        self._pid = os.getpid()
        self._has_turn = threading.Event()
        self._has_loaded = threading.Event()
        self._is_closed = False
        self._last_call: logging.Handler | None = None
        self.plugin: Plugin | None = None

    def start(self) -> None:
        atexit.register(self.close)
        if on_unload := getattr(self._ctx, "on_unload", None):
            on_unload(self.close)
        self._stand_by()

    def close(self) -> None:
        self._is_closed = True
        self._leave()
        self._has_turn.set()

    def wait_for_body(self) -> "Plugin | None":
        """Joins now, if this process has not yet. None where the plugin cannot start."""
        self._has_turn.set()
        self._has_loaded.wait(_JOIN_SECONDS)
        return self.plugin

    def _stand_by(self) -> None:
        self._has_turn.clear()
        self._has_loaded.clear()
        self._inbox.wake = self._has_turn.set
        threading.Thread(target=self._join_when_needed, name="embody-start", daemon=True).start()

    def _is_resident(self) -> bool:
        return host.is_gateway() or host.chat_of(self._ctx) is not None

    def _join_when_needed(self) -> None:
        """`hermes cron list` loads plugins too, and must not show up as an agent."""
        try:
            give_up_at = time.monotonic() + _START_UP_SECONDS
            while not self._has_turn.wait(_POLL_SECONDS if time.monotonic() < give_up_at else None):
                if self._is_resident():
                    break
                if host.has_loaded_agent():
                    # A one-shot run is over in moments, so be ready for its first hook.
                    import_module(".plugin", __package__)
            if not self._is_closed:
                self._join()
        except Exception as error:
            log.warning("embody-mqtt is off: %s", error)
        finally:
            self._has_loaded.set()
        if plugin := self.plugin:
            plugin.log_first_failure()

    def _join(self) -> None:
        from .plugin import Plugin
        from .terminal import Terminal

        if not self._is_resident():
            self._last_call = _OnLoggingShutdown(self._leave_for_now)
        self.plugin = Plugin(self._home, self._inbox)
        if host.chat_of(self._ctx) is not None:
            terminal = Terminal(self._ctx)
            self._inbox.before_turn = terminal.before_turn
            self.plugin.attach(terminal)

    def _leave_for_now(self) -> None:
        """Setting logging up anew closes handlers too, so this may not be the end."""
        if not self._is_closed and self._leave():
            self._stand_by()

    def _leave(self) -> bool:
        # A forked child has our sockets, but not our thread.
        if os.getpid() != self._pid:
            return False
        if self._has_turn.is_set():
            self._has_loaded.wait(_LOAD_SECONDS)
        plugin, self.plugin = self.plugin, None
        if plugin:
            plugin.close()
        return plugin is not None
