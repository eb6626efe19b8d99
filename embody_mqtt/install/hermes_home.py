"""Where things lie in a Hermes home, and what its configuration says of plugins."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from embody_mqtt.config.folders import hermes_folder
from embody_mqtt.install.settings import listed
from embody_mqtt.install.yaml_file import YamlFile

PLUGIN = "embody-mqtt"
ENABLED = ("plugins", "enabled")
DISABLED = ("plugins", "disabled")


@dataclass(frozen=True)
class HermesHome:
    path: Path

    @classmethod
    def find(cls, named: Path | None = None) -> Self:
        """The named folder, else the one that the `hermes` command would use."""
        return cls(named.expanduser().resolve() if named else hermes_folder())

    @property
    def is_this_users(self) -> bool:
        return self == self.find()

    @property
    def config(self) -> Path:
        return self.path / "config.yaml"

    @property
    def our_folder(self) -> Path:
        """Outside the plugin's folder, which every reinstall replaces."""
        return self.path / PLUGIN

    @property
    def plugin_config(self) -> Path:
        """If this file exists, the plugin reads it in place of the user's ordinary one."""
        return self.our_folder / "config.yaml"

    def plugin(self, name: str = PLUGIN) -> Path:
        return self.path / "plugins" / name

    def has_plugin(self, name: str = PLUGIN) -> bool:
        return (self.plugin(name) / "plugin.yaml").is_file()

    def enables(self, name: str = PLUGIN) -> bool:
        config = YamlFile(self.config)
        return listed(*ENABLED, item=name).read(config) and not listed(*DISABLED, item=name).read(config)
