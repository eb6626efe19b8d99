"""Decides when the history is appended to, and when it is written anew."""

from collections.abc import Sequence
from contextlib import suppress
from math import inf
from pathlib import Path

from embody_mqtt.conversation.history.file import Contents, HistoryFile
from embody_mqtt.conversation.history.turn import Turn
from embody_mqtt.errors import ConfigError
from embody_mqtt.protocol.wire import fresh_id

_SLACK_CHARACTERS = 256 * 1024


class Saver:
    """For one thread at a time. Every method may raise ConfigError."""

    def __init__(self, path: Path) -> None:
        self._file = HistoryFile(path)
        self._epoch: str | None = None
        # What the file holds: each turn's revision, and the ids that were sent.
        self._revisions: dict[str, int] = {}
        self._sent: set[str] = set()
        # How much may still be appended. Nothing at first, since the last line may be half of one.
        self._room = 0

    def load(self) -> Contents:
        contents = self._file.read()
        self._epoch, self._sent = contents.epoch, set(contents.sent)
        self._revisions = {turn.id: turn.rev for turn in contents.turns}
        return contents

    def cleared_at(self) -> float | None:
        """When another process cleared the file, or the user deleted it, if that is news."""
        before, self._epoch = self._epoch, self._file.epoch()
        if self._epoch == before:
            return None
        self._forget()
        if before is None:
            return None
        with suppress(OSError):
            return self._file.path.stat().st_mtime
        return inf

    def clear(self) -> None:
        self._epoch = self._file.clear()
        self._forget()

    def save(self, turns: Sequence[Turn], sent: Sequence[str]) -> None:
        changed = [turn for turn in turns if self._revisions.get(turn.id) != turn.rev]
        newly_sent = [each for each in sent if each not in self._sent]
        has_too_many = len(self._revisions.keys() - {turn.id for turn in turns}) > len(turns) // 10
        if not (changed or newly_sent or has_too_many) or not self._file.claim():
            return
        if self._epoch and self._room > 0 and not has_too_many:
            try:
                self._room -= self._file.append(self._epoch, changed, newly_sent)
            except ConfigError:
                self._room = 0
                raise
        else:
            epoch = self._epoch or fresh_id()
            size = self._file.rewrite(epoch, turns, sent)
            self._forget()
            self._epoch, self._room, changed, newly_sent = epoch, size + _SLACK_CHARACTERS, [*turns], [*sent]
        self._revisions |= {turn.id: turn.rev for turn in changed}
        self._sent.update(newly_sent)

    def close(self) -> None:
        self._file.release()

    def _forget(self) -> None:
        self._revisions, self._sent, self._room = {}, set(), 0
