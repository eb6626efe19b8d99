"""Night mode on disk, so that a restart at three in the morning does not light the house."""

import logging
import os
from contextlib import suppress
from pathlib import Path
from time import time

from embody_mqtt.protocol.report import HeldSleep

log = logging.getLogger(__name__)

_MINUTE = 60


def minutes_now() -> int:
    """The least count of a new command, so that it beats what a member that was off has stored.

    It is coarse, so that members whose clocks differ a little still count alike.
    """
    return int(time() // _MINUTE)


class SleepFile:
    """An empty file, which a power cut cannot halve. Its name is the value, and its time the count."""

    def __init__(self, path: Path | None) -> None:
        self._paths = {True: path, False: path.with_name(f"{path.name}-off")} if path else {}
        self.held = HeldSleep()
        for on, each in self._paths.items():
            with suppress(OSError):
                found = HeldSleep(count=max(0, int(each.stat().st_mtime // _MINUTE)), on=on)
                self.held = found if found.beats(self.held) else self.held

    @property
    def on(self) -> bool:
        return self.held.on

    def save(self, held: HeldSleep) -> None:
        if not self._paths or held == self.held:
            return
        self.held, path = held, self._paths[held.on]
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
            self._paths[not held.on].unlink(missing_ok=True)
            os.utime(path, (held.count * _MINUTE,) * 2)
        except (OSError, OverflowError) as error:
            log.warning("night mode will not survive a restart: %s", error)
