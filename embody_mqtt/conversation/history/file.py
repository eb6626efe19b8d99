"""The history on disk: a header, then a line of JSON for each change. The last line of a turn counts.

Appending spares an SD card, and a crash can spoil no line but the last.
"""

import fcntl
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from pydantic import ValidationError

from embody_mqtt.config import Config, state_folder
from embody_mqtt.conversation.history.book import IDS_KEPT, Book
from embody_mqtt.conversation.history.turn import VERSION, Turn
from embody_mqtt.errors import ConfigError
from embody_mqtt.protocol.wire import Id, Message, fresh_id
from embody_mqtt.safe_write import write_atomically

_HEADER_BYTES = 1024


class _Header(Message):
    version: int
    # New with each clearing, which is how a running process learns of one.
    epoch: str = ""


class _Sent(Message):
    """The id of an ask that a face sent. It outlasts the turn, so that the ask never runs again."""

    sent: Id


class Contents(NamedTuple):
    # None where there is no file.
    epoch: str | None
    turns: list[Turn]
    sent: list[str]


def history_path(config: Config) -> Path:
    return state_folder() / f"{config.persona.id}.history"


def read_history(config: Config) -> list[Turn]:
    """The oldest first, whether or not anything runs. Raises ConfigError."""
    file = HistoryFile(history_path(config))
    turns = file.read().turns
    book = Book(config.face.history)
    book.load(turns if file.has_writer() else map(Turn.cut_off, turns))
    return book.kept()


def clear_history(config: Config) -> None:
    """A running process notices within a second. Raises ConfigError."""
    HistoryFile(history_path(config)).clear()


class HistoryFile:
    """Every method may raise ConfigError."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock_path = path.with_name(f"{path.name}.lock")
        self._lock: int | None = None

    def read(self) -> Contents:
        """A damaged line is skipped."""
        turns: dict[str, Turn] = {}
        sent: list[str] = []
        try:
            with self.path.open("rb") as file:
                epoch = self._epoch_in(file)
                file.seek(0)
                for line in file:
                    with suppress(ValidationError):
                        if line.startswith(b'{"sent"'):
                            sent.append(_Sent.model_validate_json(line).sent)
                        else:
                            turn = Turn.model_validate_json(line)
                            turns[turn.id] = turn
        except FileNotFoundError:
            return Contents(None, [], [])
        except OSError as error:
            raise self._error("read", error) from None
        return Contents(epoch, list(turns.values()), sent[-IDS_KEPT:])

    def epoch(self) -> str | None:
        try:
            with self.path.open("rb") as file:
                return self._epoch_in(file)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise self._error("read", error) from None

    def rewrite(self, epoch: str, turns: Sequence[Turn], sent: Iterable[str]) -> int:
        """Returns its size in characters."""
        text = _Header(version=VERSION, epoch=epoch).encode() + "\n" + _lines(turns, sent)
        write_atomically(self.path, text, 0o600)
        return len(text)

    def append(self, epoch: str, turns: Sequence[Turn], sent: Iterable[str]) -> int:
        """Returns how many characters it added: none to a file that was cleared just now."""
        text = _lines(turns, sent)
        try:
            with self.path.open("r+b") as file:
                if self._epoch_in(file) != epoch:
                    return 0
                file.seek(0, os.SEEK_END)
                file.write(text.encode())
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise self._error("write", error) from None
        return len(text)

    def clear(self) -> str | None:
        """Returns the new epoch. It also clears a file of a later version."""
        if not self.path.exists():
            return None
        sent: list[str] = []
        with suppress(ConfigError):
            sent = self.read().sent
        epoch = fresh_id()
        self.rewrite(epoch, [], sent)
        return epoch

    def claim(self) -> bool:
        """Whether we are the writer. Several processes of one machine see the same turns, and one writes."""
        if self._lock is None:
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self._lock = _locked(os.open(self._lock_path, os.O_RDWR | os.O_CREAT, 0o600), fcntl.LOCK_EX)
            except OSError as error:
                raise self._error("write", error) from None
        return self._lock is not None

    def release(self) -> None:
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def has_writer(self) -> bool:
        with suppress(OSError):
            if (lock := _locked(os.open(self._lock_path, os.O_RDONLY), fcntl.LOCK_SH)) is None:
                return True
            os.close(lock)
        return False

    def _epoch_in(self, file: BinaryIO) -> str:
        try:
            header = _Header.model_validate_json(file.readline(_HEADER_BYTES).removeprefix(b"\xef\xbb\xbf"))
        except ValidationError:
            return ""
        if header.version != VERSION:
            raise ConfigError(
                f"{self.path} has version {header.version}, and this release reads only {VERSION}; "
                "upgrade, or run `embody history --clear`"
            )
        return header.epoch

    def _error(self, verb: str, error: OSError) -> ConfigError:
        return ConfigError(f"{self.path}: cannot {verb} it ({error.strerror})")


def _lines(turns: Sequence[Turn], sent: Iterable[str]) -> str:
    records = [*(_Sent(sent=each) for each in sent), *(turn.written() for turn in turns)]
    return "".join(record.encode() + "\n" for record in records)


def _locked(descriptor: int, kind: int) -> int | None:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor
