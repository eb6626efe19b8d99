"""Write files so that a crash, a full disk or another user never sees half of one, or a secret."""

import glob
import os
import re
import stat
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

from embody_mqtt.errors import ConfigError

Owner = tuple[int, int]

# How the name of an unfinished file or folder of ours begins.
DRAFT = ".embody-"


def write_atomically(path: Path, text: str, mode: int | None = None, owner: Owner | None = None) -> None:
    """A file keeps its mode and owner unless they are given. A new one is private. Raises ConfigError."""
    # Dotfile managers link to the real file.
    path = path.resolve()
    _write(path, text.encode(), path, mode, owner)


def backups(path: Path) -> list[Path]:
    """The copies that `back_up` made, the newest first."""
    named = path.parent.glob(f"{glob.escape(path.name)}.bak*")
    ours = [each for each in named if re.search(r"\.bak(\.\d+)?$", each.name) and each.is_file()]
    return sorted(ours, key=lambda each: (each.stat().st_mtime_ns, len(each.name), each.name), reverse=True)


def back_up(path: Path) -> Path:
    """Copy a file to the first free name of NAME.bak, NAME.bak.2, and so on. Raises ConfigError.

    If the newest copy is the same, as after a run that was killed, it serves again.
    """
    for newest in backups(path)[:1]:
        with suppress(PermissionError):
            if newest.read_bytes() == path.read_bytes():
                return newest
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
        _remove_dead_drafts(path.parent)
        descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f"{DRAFT}{os.getpid()}-")
        draft = Path(name)
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(content)
                file.flush()
                os.fchmod(file.fileno(), mode or 0o600)
                if owner and os.geteuid() == 0:
                    os.fchown(file.fileno(), *owner)
                os.fsync(file.fileno())
            draft.replace(path)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise
        # Until the folder is on disk too, a power cut brings the old file back.
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
    except OSError as error:
        raise ConfigError(f"{path}: cannot write it ({error.strerror})") from None


def _remove_dead_drafts(folder: Path) -> None:
    """A writer that was killed leaves its draft, which may hold a secret."""
    for draft in folder.glob(f"{DRAFT}*"):
        if writer := re.match(r"(\d{1,7})-", draft.name.removeprefix(DRAFT)):
            with suppress(OSError):
                try:
                    # Signal 0 only asks whether the process exists.
                    os.kill(int(writer[1]), 0)
                except ProcessLookupError:
                    draft.unlink()
