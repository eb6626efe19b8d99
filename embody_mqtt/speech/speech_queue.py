"""What waits to be said, and in which order."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from embody_mqtt.protocol.vocabulary import Mood


@dataclass(eq=False)
class Utterance:
    """One reply, question or announcement."""

    lines: deque[str] = field(default_factory=deque)
    # The room that it was meant for, which may be one with no speaker.
    node: str | None = None
    mood: Mood | None = None
    is_announcement: bool = False
    # It goes next, even while someone is being recorded.
    is_urgent: bool = False
    # More lines may come.
    is_open: bool = False
    # More lines are expected so soon that no announcement should come between.
    holds_floor: bool = False
    # Every line has gone to an engine, though it may not have sounded yet.
    is_made: bool = False
    has_sounded: bool = False
    is_cancelled: bool = False
    last_line: str = ""


class SpeechQueue:
    """For any thread. An utterance stays until it has sounded, so that it can still be cancelled."""

    def __init__(self, on_cancel: Callable[[], object]) -> None:
        self._on_cancel = on_cancel
        self._utterances: list[Utterance] = []
        self._changed = threading.Condition()
        self._is_closed = self._is_held = False

    @property
    def waiting(self) -> int:
        return len(self._utterances)

    def add(self, utterance: Utterance) -> None:
        with self._changed:
            self._utterances.insert(0 if utterance.is_urgent else len(self._utterances), utterance)
            self._changed.notify()

    def extend(self, utterance: Utterance, lines: Iterable[str], *, is_open: bool, holds_floor: bool) -> None:
        with self._changed:
            utterance.lines.extend(lines)
            utterance.is_open, utterance.holds_floor = is_open, holds_floor
            self._changed.notify()

    def hold(self, is_held: bool) -> None:
        with self._changed:
            if is_held != self._is_held:
                self._is_held = is_held
                self._changed.notify()

    def cancel(self, which: Callable[[Utterance], bool]) -> None:
        with self._changed:
            for utterance in list(filter(which, self._utterances)):
                utterance.is_cancelled = True
                self._utterances.remove(utterance)
            self._changed.notify()
        self._on_cancel()

    def forget(self, utterance: Utterance) -> None:
        with self._changed:
            self._utterances = [each for each in self._utterances if each is not utterance]

    def close(self) -> None:
        self._is_closed = True
        self.cancel(lambda _: True)

    def take(self) -> tuple[Utterance, str | None] | None:
        """Waits for the next line. A line of None ends its utterance; None ends the queue."""
        with self._changed:
            while not self._is_closed:
                is_floor_held = False
                for each in self._utterances:
                    must_wait = (is_floor_held and each.is_announcement) or (
                        self._is_held and not each.is_urgent
                    )
                    if each.is_made or must_wait:
                        continue
                    if each.lines:
                        each.last_line = each.lines.popleft()
                        return each, each.last_line
                    if not each.is_open:
                        each.is_made = True
                        return each, None
                    is_floor_held |= each.holds_floor
                self._changed.wait()
            return None
