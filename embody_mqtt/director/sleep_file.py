"""Night mode on disk, so that a restart at three in the morning does not light the house."""

import logging
from pathlib import Path

log = logging.getLogger(__name__)


class SleepFile:
    """The file exists while night mode is on, so a power cut cannot leave half a value."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self.on = bool(path and path.exists())

    def save(self, on: bool) -> None:
        if self._path is None or on == self.on:
            return
        self.on = on
        try:
            if on:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._path.touch()
            else:
                self._path.unlink(missing_ok=True)
        except OSError as error:
            log.warning("night mode will not survive a restart: %s", error)
