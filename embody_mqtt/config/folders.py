"""Where the user's files live. The XDG rules hold on every system, as Hermes has no platformdirs."""

import os
from pathlib import Path


def default_config_path(home: Path | None = None) -> Path:
    return _folder("XDG_CONFIG_HOME", ".config", home) / "config.yaml"


def named_config_path(path: Path | None = None) -> Path | None:
    """The file that the user asked for, by argument or by variable."""
    named = path or os.environ.get("EMBODY_CONFIG")
    return Path(named).expanduser() if named else None


def chosen_config_path(path: Path | None = None) -> Path:
    """The file that `load_config(path)` reads, whether or not it exists."""
    return named_config_path(path) or default_config_path()


def state_folder() -> Path:
    """For what must outlast a restart. It may not exist yet."""
    return _folder("XDG_STATE_HOME", ".local/state")


def cache_folder() -> Path:
    """For what can be made again, such as a converted model. It may not exist yet."""
    return _folder("XDG_CACHE_HOME", ".cache")


def _folder(variable: str, in_home: str, home: Path | None = None) -> Path:
    return Path(os.environ.get(variable) or (home or Path.home()) / in_home) / "embody"
