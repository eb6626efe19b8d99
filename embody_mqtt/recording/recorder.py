"""Writes a recording."""

import time
from pathlib import Path
from typing import Self

from embody_mqtt.protocol.wire import Message
from embody_mqtt.recording.format import VERSION, Entry, Header, RecordingError


class Recorder:
    """Each line reaches the file at once, so a killed recorder leaves a whole recording."""

    def __init__(self, path: Path, *, overwrite: bool = False) -> None:
        self._path = path
        self._began = time.monotonic()
        try:
            self._file = path.open("wb" if overwrite else "xb", buffering=0)
        except FileExistsError:
            raise RecordingError(f"{path} exists; choose another name, or add --force") from None
        except OSError as error:
            raise self._failure(error) from None
        self._write(Header(version=VERSION))

    def add(self, topic: str, message: Message | None) -> None:
        """Raises RecordingError."""
        self._write(Entry(t=round(time.monotonic() - self._began, 3), topic=topic, payload=message))

    def _write(self, line: Message) -> None:
        try:
            self._file.write(line.encode().encode() + b"\n")
        except OSError as error:
            raise self._failure(error) from None

    def _failure(self, error: OSError) -> RecordingError:
        return RecordingError(f"cannot write {self._path}: {error.strerror}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
