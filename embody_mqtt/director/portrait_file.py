"""The portraits of the user's own character, as a program that can draw leaves them for Hermes."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal
from zlib import crc32

from pydantic import BaseModel

from embody_mqtt.config import Config, state_folder

_SLUG = re.compile(rb"slug['\"]?\s*:\s*['\"]?([^\s,'\"}]+)")


class PortraitFile(BaseModel):
    version: Literal[1] = 1
    # `face.theme`, as it was set.
    theme: str
    # The stamp of each file that they were drawn from.
    sources: dict[Path, str]
    pictures: dict[str, str]


def portrait_path(config: Config) -> Path:
    return state_folder() / f"{config.persona.id}.portraits"


def stamp(source: Path) -> str:
    """It changes when the file or folder may give another picture."""
    try:
        if source.suffix == ".yaml":
            # Hermes's config changes for many reasons, and only its choice of a pet counts.
            return f"{crc32(b''.join(_SLUG.findall(source.read_bytes()))):x}"
        status = source.stat()
    except OSError:
        return "missing"
    return f"{status.st_size}:{status.st_mtime_ns}"


def read_portraits(config: Config) -> PortraitFile | None:
    """None if there are none, or if they may show another character than today's."""
    with suppress(OSError, ValueError):
        stored = PortraitFile.model_validate_json(portrait_path(config).read_bytes())
        is_fresh = all(stamp(source) == then for source, then in stored.sources.items())
        if is_fresh and stored.theme == config.face.theme:
            return stored
    return None
