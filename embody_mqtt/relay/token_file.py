"""The face's token, kept in a file so that a tablet's link outlives a restart."""

import logging
import secrets
from pathlib import Path

from embody_mqtt.errors import ConfigError
from embody_mqtt.safe_write import write_atomically

log = logging.getLogger(__name__)

_SHORTEST, _LONGEST = 16, 1024


def saved_token(path: Path) -> str:
    """Writes nothing while the file holds a sound token. Raises ConfigError."""
    try:
        if path.is_file():
            if token := _token_in(path):
                _make_private(path)
                return token
            log.warning(
                "%s holds no token of %d to %d printable characters; making a new one, and so a new link",
                *(path, _SHORTEST, _LONGEST),
            )
        elif path.exists():
            raise ConfigError(f"cannot keep the face's token in {path}: it is not a file")
    except OSError as error:
        raise ConfigError(f"cannot read the face's token in {path}: {error.strerror}") from None
    token = secrets.token_urlsafe(24)
    try:
        write_atomically(path, token + "\n", 0o600)
    except ConfigError as error:
        raise ConfigError(f"cannot keep the face's token in {error}; set face.token instead") from None
    return token


def _token_in(path: Path) -> str | None:
    """None for what a power cut leaves, such as zeros, or a stump that is easy to guess."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        token = file.read(2 * _LONGEST).strip()
    return token if _SHORTEST <= len(token) <= _LONGEST and token.isprintable() else None


def _make_private(path: Path) -> None:
    if not path.stat().st_mode & 0o077:
        return
    try:
        path.chmod(0o600)
    except OSError as error:
        log.warning("%s is open to other users, and cannot be made private (%s)", path, error.strerror)
    else:
        log.warning("%s was open to other users, and is private again; delete it for a new token", path)
