"""The file: a header line, then one line for each thing that happened."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from embody_mqtt.errors import EmbodyError, PayloadError
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.protocol.wire import Message, load_json

FORMAT = "embody-mqtt-recording"
VERSION = 1
_LONGEST_SECONDS = 365 * 24 * 3600


class RecordingError(EmbodyError):
    """A recording cannot be written or read."""


class Header(Message):
    format: str = FORMAT
    version: Annotated[int, Field(ge=1)]


class Entry(Message):
    # Seconds since the recording began.
    t: Annotated[float, Field(ge=0, le=_LONGEST_SECONDS)]
    topic: str
    payload: Any


class Moment(NamedTuple):
    t: float
    # None while the recorder had lost the persona.
    snapshot: Snapshot | None


def read_moments(path: Path) -> list[Moment]:
    """Checks the whole file, so that a bad line never stops a replay half way. Raises RecordingError."""
    try:
        lines = [line for line in enumerate(path.read_bytes().splitlines(), start=1) if line[1].strip()]
    except OSError as error:
        raise RecordingError(f"cannot read {path}: {error.strerror}") from None
    if not lines:
        raise RecordingError(f"{path} is empty")
    with _blaming(path, lines[0][0]):
        _check_header(_load(lines[0][1]))
    moments: list[Moment] = []
    for number, line in lines[1:]:
        with _blaming(path, number):
            entry = Entry.of(_load(line))
            if entry.topic != topics.SNAPSHOT:
                continue
            if moments and entry.t < moments[-1].t:
                raise PayloadError("t is earlier than on the line before")
            moments.append(Moment(entry.t, None if entry.payload is None else Snapshot.of(entry.payload)))
    return moments


@contextmanager
def _blaming(path: Path, number: int) -> Iterator[None]:
    try:
        yield
    except PayloadError as error:
        raise RecordingError(f"{path}, line {number}: {error}") from None


def _load(line: bytes) -> Any:
    try:
        return load_json(line.decode("utf-8-sig"))
    except json.JSONDecodeError as error:
        raise PayloadError(f"not JSON at column {error.colno}") from None
    except ValueError:
        raise PayloadError("not JSON in UTF-8") from None


def _check_header(fields: Any) -> None:
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise PayloadError("not the header that `embody record` writes")
    if (version := Header.of(fields).version) > VERSION:
        raise PayloadError(f"format version {version} is newer than {VERSION}; upgrade embody-mqtt")
