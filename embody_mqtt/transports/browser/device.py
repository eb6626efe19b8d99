"""What a tab's microphone and its speaker have in common."""

import threading
from collections.abc import Callable, Mapping
from math import inf

from embody_mqtt.audio.transport import OnChange
from embody_mqtt.errors import AudioError

# Gives the tab an event, by name. It never blocks.
Send = Callable[[str, Mapping[str, object]], object]

# A tab that owes sound, or word of how far it has played, is taken for lost after this long.
SILENT_SECONDS = 3
# How long a page may take to load again, or to open a device.
PATIENCE_SECONDS = 5
FULL_SCALE = 32768


class TabDevice:
    """It outlasts any one tab: another may `connect` and carry on."""

    def __init__(self, noun: str) -> None:
        self._noun = noun
        self._lock = threading.RLock()
        self._send: Send | None = None
        self._on_change: OnChange | None = None
        self._problem: str | None = "the tab has not answered yet"
        self._is_known = False
        # When the tab must next be heard from, on the monotonic clock.
        self.due_at = inf

    def describe(self) -> str:
        if problem := self._problem:
            raise AudioError(problem)
        return f"the tab's {self._noun}"

    def _watch(self, on_change: OnChange) -> None:
        self._on_change = on_change
        if self._is_known:
            on_change(self._problem)

    def _note(self, problem: str | None) -> None:
        if not self._is_known or problem != self._problem:
            self._is_known, self._problem = True, problem
            if self._on_change:
                self._on_change(problem)

    def _tell(self, event: str, **data: object) -> None:
        if self._send:
            self._send(event, data)
