"""The timers on disk, so that they outlive a crash and a power cut."""

import logging
import threading
from contextlib import suppress
from pathlib import Path
from typing import Literal

from embody_mqtt.conversation.timers.book import Now
from embody_mqtt.errors import EmbodyError
from embody_mqtt.protocol.ledger import Ledger
from embody_mqtt.safe_write import back_up, write_atomically

log = logging.getLogger(__name__)

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
_LAST_WRITE_SECONDS = 5


def boot_id() -> str:
    """Names this run of the monotonic clock. Empty where the system does not tell."""
    return _BOOT_ID.read_text().strip() if _BOOT_ID.exists() else ""


class Saved(Ledger):
    format: Literal[1] = 1
    # The clocks when it was written.
    boot: str
    monotonic: float
    wall: float
    # Another machine kept these timers too.
    is_shared: bool = False

    def shift(self, now: Now, boot: str) -> float:
        """What turns a time on the writer's monotonic clock into one on ours.

        After a reboot only the wall clock knows how long ago that was, but it is no less than the uptime.
        """
        is_known = bool(boot and self.boot)
        if is_known and boot == self.boot:
            return 0
        age = max(now.wall - self.wall, now.monotonic if is_known else 0)
        return now.monotonic - age - self.monotonic


class Store:
    """With no path, nothing is kept. A file that cannot be read is copied to NAME.bak, with a warning."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._waiting: Saved | None = None
        self._writer: threading.Thread | None = None

    def load(self) -> Saved | None:
        try:
            if self._path and self._path.exists():
                return Saved.model_validate_json(self._path.read_bytes())
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is damaged, or of a newer version"
            log.warning("cannot read the timers in %s (%s); starting with none", self._path, cause)
            with suppress(OSError, EmbodyError):
                assert self._path
                log.warning("a copy is in %s", back_up(self._path))
        return None

    def save(self, saved: Saved) -> None:
        """It does not block, since a memory card may take seconds. The process waits for it at its exit."""
        with self._lock:
            self._waiting = saved
            if self._path and not self._writer:
                self._writer = threading.Thread(target=self._write, args=[self._path], daemon=False)
                self._writer.start()

    def flush(self) -> None:
        if writer := self._writer:
            writer.join(_LAST_WRITE_SECONDS)

    def _write(self, path: Path) -> None:
        while True:
            with self._lock:
                saved, self._waiting = self._waiting, None
                if saved is None:
                    self._writer = None
                    return
            try:
                write_atomically(
                    path, saved.model_dump_json(exclude_none=True, exclude={"rooms", "is_listed"}) + "\n"
                )
            except EmbodyError as error:
                log.warning("the timers will not survive a restart: %s", error)
