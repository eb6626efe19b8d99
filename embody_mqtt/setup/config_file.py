"""The user's configuration. Each change is saved whole and at once, so an interruption loses nothing."""

from pathlib import Path
from typing import Any

from embody_mqtt.config import Config, chosen_config_path, load_config
from embody_mqtt.config.starter import write_starter
from embody_mqtt.config.yaml_text import quote_colours
from embody_mqtt.install.comments import keep_comments
from embody_mqtt.install.settings import leaves
from embody_mqtt.install.yaml_file import YamlFile
from embody_mqtt.safe_write import back_up, write_atomically


class ConfigFile:
    """Making one writes the starter file if there is none. Raises ConfigError, as do its methods."""

    def __init__(self, named: Path | None) -> None:
        self.named, self.path = named, chosen_config_path(named)
        self.is_new = write_starter(self.path)
        self._needs_backup = not self.is_new
        self.load()

    def load(self) -> Config:
        return load_config(self.named)

    def set(self, *, is_secret: bool = False, **sections: dict[str, Any]) -> None:
        file = YamlFile(self.path, quote_colours)
        before = file.text()
        for setting in leaves(sections):
            if setting.read(file) != setting.value:
                setting.write(file, setting.value)
        if not file.changed:
            return
        if self._needs_backup:
            back_up(self.path)
            self._needs_backup = False
        write_atomically(self.path, keep_comments(before, file.text()), 0o600 if is_secret else None)
