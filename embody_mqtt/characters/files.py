"""Reads a character's files, which a stranger may have made."""

import json
import os
import stat
from pathlib import Path
from typing import Any

from embody_mqtt.errors import EmbodyError
from embody_mqtt.printable import printable

KIB = 1024
JSON_BYTES = 64 * KIB
NAME_LENGTH = 64


class CharacterError(EmbodyError):
    """A character cannot be worn."""

    def __init__(self, file: Path | str, cause: str) -> None:
        # A file's name need not be UTF-8, and the cause may quote the file.
        line = printable(f"{file}: {cause}").replace("\n", " ")
        super().__init__(line.encode(errors="replace").decode())


def quoted(value: object) -> str:
    """A stranger's value, short enough for a message."""
    text = str(value)
    return f'"{text[:60]}…"' if len(text) > 60 else f'"{text}"'


def is_folder(path: Path) -> bool:
    # Path.is_dir raises where we may not look.
    return os.path.isdir(path)  # noqa: PTH112


def read_bytes(file: Path, limit: int) -> bytes:
    try:
        found = file.stat()
        # To open a pipe would wait for ever.
        if not stat.S_ISREG(found.st_mode):
            raise CharacterError(file, "it is not a file")
        if found.st_size > limit:
            raise CharacterError(file, f"it is larger than {limit // KIB:,} KiB")
        return file.read_bytes()
    except OSError as error:
        raise CharacterError(file, f"cannot read it ({error.strerror})") from None


def read_object(file: Path) -> dict[str, Any]:
    try:
        found = json.loads(read_bytes(file, JSON_BYTES), parse_constant=_refuse_constant)
    except ValueError as error:
        raise CharacterError(file, f"it is not JSON: {error}") from None
    except RecursionError:
        raise CharacterError(file, "it is nested too deeply") from None
    if not isinstance(found, dict):
        raise CharacterError(file, "it must be a JSON object")
    return found


def _refuse_constant(word: str) -> None:
    raise ValueError(f"{word} is not a number")


def inside(folder: Path, name: str, named_in: Path) -> Path:
    """The relay serves the file, so neither `..` nor a link may lead to another of the user's."""
    file = folder / name
    try:
        if file.resolve().is_relative_to(folder.resolve()):
            return file
    except (OSError, RuntimeError, ValueError):
        raise CharacterError(named_in, f"{quoted(name)} is not a file's name") from None
    raise CharacterError(named_in, f"{quoted(name)} leads out of the character's folder")


def shown_name(given: object, otherwise: str) -> str:
    name = " ".join(printable(given).split()) if isinstance(given, str) else ""
    return (name or otherwise)[:NAME_LENGTH].encode(errors="replace").decode()
