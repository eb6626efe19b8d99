"""What a person has set on this node, on disk."""

import logging
import threading
from pathlib import Path
from typing import Literal

from embody_mqtt.config import Config, state_folder
from embody_mqtt.errors import EmbodyError, PayloadError
from embody_mqtt.protocol.node import Settings
from embody_mqtt.safe_write import write_atomically

log = logging.getLogger(__name__)


class _File(Settings):
    format: Literal[1] = 1


def settings_file(config: Config) -> Path:
    return state_folder() / f"{config.persona.id}.{config.node.id}.json"


class SavedSettings:
    """With no path, nothing is kept."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._lock = threading.Lock()
        self.settings: Settings = _File()
        try:
            if path and path.exists():
                self.settings = _File.parse(path.read_bytes())
        except (OSError, PayloadError) as error:
            # It may have said that the microphone is muted.
            self.settings = _File(mute=True)
            log.warning("cannot read %s (%s); starting muted, with the default settings", path, error)

    def save(self, **changes: object) -> None:
        """Blocks until they would outlast a power cut."""
        with self._lock:
            before, self.settings = self.settings, self.settings.model_copy(update=changes)
            try:
                if self._path and self.settings != before:
                    write_atomically(self._path, self.settings.encode() + "\n")
            except EmbodyError as error:
                log.warning("the settings will not survive a restart: %s", error)
