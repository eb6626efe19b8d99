"""Where the user's files live."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from platformdirs.unix import Unix


def default_config_path(home: Path | None = None) -> Path:
    """`home` is another user's, as under sudo."""
    folder = _folders().user_config_path
    if home and not os.environ.get("XDG_CONFIG_HOME"):
        folder = home / folder.relative_to(folder.parents[1])
    return folder / "config.yaml"


def named_config_path(path: Path | None = None) -> Path | None:
    """The file that the user asked for, by argument or by variable."""
    named = path or os.environ.get("EMBODY_CONFIG")
    return Path(named).expanduser() if named else None


def chosen_config_path(path: Path | None = None) -> Path:
    """The file that `load_config(path)` reads, whether or not it exists."""
    return named_config_path(path) or default_config_path()


def state_folder() -> Path:
    """For what must outlast a restart. It may not exist yet."""
    return _folders().user_state_path


def cache_folder() -> Path:
    """For what can be made again, such as a converted model. It may not exist yet."""
    return _folders().user_cache_path


def hermes_folder() -> Path:
    """The home that the `hermes` command would use, which is its active profile's."""
    path = Path(os.environ.get("HERMES_HOME", "").strip() or "~/.hermes").expanduser()
    chosen = path / "active_profile"
    profile = chosen.read_text(encoding="utf-8").strip() if chosen.is_file() else ""
    return (path if profile in ("", "default") else path / "profiles" / profile).resolve()


def _folders() -> "Unix":
    """The XDG rules hold on a Mac too: its users' files are in ~/.config, as for most terminal programs."""
    # Imported late, since Hermes imports the plugin at every start.
    from platformdirs.unix import Unix

    return Unix("embody")
