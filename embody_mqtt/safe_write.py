"""Write files so that a crash, a full disk or another user never sees half of one, or a secret."""

import os
import stat
import tempfile
from itertools import count
from pathlib import Path

from embody_mqtt.errors import ConfigError

Owner = tuple[int, int]


def write_atomically(path: Path, text: str, mode: int | None = None, owner: Owner | None = None) -> None:
    """A file keeps its mode and owner unless they are given. A new one is private. Raises ConfigError."""
    # Dotfile managers link to the real file.
    path = path.resolve()
    _write(path, text.encode(), path, mode, owner)


def back_up(path: Path) -> Path:
    """Copy a file to the first free name of NAME.bak, NAME.bak.2, and so on. Raises ConfigError."""
    names = (f"{path.name}.bak" + (f".{number}" if number > 1 else "") for number in count(1))
    backup = next(free for name in names if not (free := path.with_name(name)).exists())
    _write(backup, path.read_bytes(), path, None, None)
    return backup


def _write(path: Path, content: bytes, like: Path, mode: int | None, owner: Owner | None) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if like.exists():
            old = like.stat()
            mode, owner = mode or stat.S_IMODE(old.st_mode), owner or (old.st_uid, old.st_gid)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".embody-") as private:
            draft = Path(private, path.name)
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fchmod(file.fileno(), mode or 0o600)
                if owner and os.geteuid() == 0:
                    os.fchown(file.fileno(), *owner)
                os.fsync(file.fileno())
            draft.replace(path)
        # Until the folder is on disk too, a power cut brings the old file back.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    except OSError as error:
        raise ConfigError(f"{path}: cannot write it ({error.strerror})") from None
