"""On disk: which room ordered each scheduled job, and the results that wait for the morning.

Each has a file of its own, so that several Hermes processes need no lock, and damage costs only one.
"""

import logging
import re
import time
from pathlib import Path
from typing import Literal, TypeVar

from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.wire import Id, Message, Prose, fresh_id
from embody_mqtt.safe_write import write_atomically

log = logging.getLogger(__name__)

_ORDERS_KEPT = 1000
_RESULTS_KEPT = 100
_Stored = TypeVar("_Stored", bound=Message)


class _Order(Message):
    format: Literal[1] = 1
    node: Id


class Result(Message):
    format: Literal[1] = 1
    text: Prose
    node: Id | None = None


def _read(kind: type[_Stored], path: Path) -> _Stored | None:
    """A file that is damaged, or of a later format, is left as it is."""
    try:
        return kind.parse(path.read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, PayloadError) as error:
        log.warning("embody-mqtt: cannot read %s (%s)", path, error)
        return None


class JobStore:
    """Every method blocks. Those that write raise ConfigError or OSError."""

    def __init__(self, folder: Path) -> None:
        self._orders, self._results = folder / "rooms", folder / "waiting"

    def note_order(self, job: str, node: str) -> None:
        if path := self._order_of(job):
            write_atomically(path, _Order(node=node).encode() + "\n")
            # Hermes does not tell when it deletes a job that has run for the last time.
            by_age = sorted(self._orders.glob("*.json"), key=lambda each: each.stat().st_mtime)
            for oldest in by_age[:-_ORDERS_KEPT]:
                oldest.unlink(missing_ok=True)

    def room_of(self, job: str | None) -> str | None:
        path = self._order_of(job or "")
        order = _read(_Order, path) if path else None
        return order.node if order else None

    def keep(self, result: Result) -> None:
        waiting = self.waiting()
        if result in waiting.values():
            return
        write_atomically(self._results / f"{time.time_ns():020}-{fresh_id()}.json", result.encode() + "\n")
        if len(waiting) >= _RESULTS_KEPT:
            log.warning("embody-mqtt: %d results of jobs are waiting; dropped the oldest", _RESULTS_KEPT)
            self.take(next(iter(waiting)))

    def waiting(self) -> dict[Path, Result]:
        """The oldest first."""
        paths = sorted(self._results.glob("*.json"))
        return {path: result for path in paths if (result := _read(Result, path))}

    def take(self, path: Path) -> bool:
        """False if another process was first."""
        try:
            path.unlink()
        except FileNotFoundError:
            return False
        return True

    def _order_of(self, job: str) -> Path | None:
        return self._orders / f"{job}.json" if re.fullmatch(limits.ID_PATTERN, job) else None
