"""What waits to be said, and in which order."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from embody_mqtt.protocol.vocabulary import Mood


@dataclass(eq=False)
class Utterance:
    """One reply, question, announcement or remark."""

    lines: deque[str] = field(default_factory=deque)
    # The room that it was meant for, which may be one with no speaker.
    node: str | None = None
    mood: Mood | None = None
    is_announcement: bool = False
    # The room's own word on the agent's work. It may come in the middle of a reply.
    is_remark: bool = False
    # It is cut off as soon as there is anything else to say, or someone speaks.
    gives_way: bool = False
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

    def __init__(
        self, on_cancel: Callable[[], object], on_change: Callable[[], object] = lambda: None
    ) -> None:
        self._on_cancel, self._on_change = on_cancel, on_change
        self._utterances: list[Utterance] = []
        self._changed = threading.Condition()
        self._is_closed = self._is_held = False

    @property
    def waiting(self) -> int:
        return len(self._utterances)

    def has(self, which: Callable[[Utterance], bool]) -> bool:
        with self._changed:
            return any(map(which, self._utterances))

    def add(self, utterance: Utterance) -> None:
        with self._changed:
            self._utterances.insert(0 if utterance.is_urgent else len(self._utterances), utterance)
            must_make_way = bool(utterance.lines) and not utterance.gives_way
            self._changed.notify()
        self._after_change(must_make_way)

    def extend(self, utterance: Utterance, lines: Iterable[str], *, is_open: bool, holds_floor: bool) -> None:
        with self._changed:
            utterance.lines.extend(lines)
            utterance.is_open, utterance.holds_floor = is_open, holds_floor
            must_make_way = bool(utterance.lines) and not utterance.is_cancelled
            self._changed.notify()
        self._after_change(must_make_way)

    def hold(self, is_held: bool) -> None:
        with self._changed:
            if is_held != self._is_held:
                self._is_held = is_held
                self._changed.notify()
        self._after_change(is_held)

    def cancel(self, which: Callable[[Utterance], bool]) -> None:
        with self._changed:
            for utterance in list(filter(which, self._utterances)):
                utterance.is_cancelled = True
                self._utterances.remove(utterance)
            self._changed.notify()
        self._on_cancel()
        self._on_change()

    def forget(self, utterance: Utterance) -> None:
        with self._changed:
            self._utterances = [each for each in self._utterances if each is not utterance]
        self._on_change()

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

    def _after_change(self, must_make_way: bool) -> None:
        if must_make_way and self.has(lambda each: each.gives_way):
            self.cancel(lambda each: each.gives_way)
        else:
            self._on_change()
