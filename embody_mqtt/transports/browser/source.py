"""A tab's microphone: asks the page to open it, and turns what the page posts into blocks."""

from collections.abc import Callable
from math import inf
from time import monotonic

import numpy as np

from embody_mqtt.audio.blocks import BlockCutter
from embody_mqtt.audio.samples import RATE, Block
from embody_mqtt.audio.transport import OnChange
from embody_mqtt.transports.browser.device import (
    FULL_SCALE,
    PATIENCE_SECONDS,
    SILENT_SECONDS,
    Send,
    TabDevice,
)

# A request costs as much as a good part of the wake model's work, so a room that waits makes few.
WAITING_BATCH_MS = 320
RECORDING_BATCH_MS = 40


class TabMicrophone(TabDevice):
    """An AudioSource. `connect`, `report`, `receive` and `disconnect` are the relay's, on any thread."""

    def __init__(self) -> None:
        super().__init__("microphone")
        self.cancels_echo = False
        self._on_block: Callable[[Block], object] = lambda _: None
        self._is_wanted = self._is_recording = False
        self._cutter = BlockCutter()
        # Where the last batch began and ended, by the tab's count of samples.
        self._last: range | None = None

    def start(self, on_block: Callable[[Block], object], on_change: OnChange) -> None:
        with self._lock:
            self._on_block = on_block
            self._watch(on_change)

    def want(self, is_wanted: bool, *, is_recording: bool = False) -> None:
        is_recording = is_wanted and is_recording
        with self._lock:
            if (is_wanted, is_recording) == (self._is_wanted, self._is_recording):
                return
            was_wanted, self._is_wanted, self._is_recording = self._is_wanted, is_wanted, is_recording
            if is_wanted != was_wanted:
                self._begin_afresh()
            self._ask()

    def close(self) -> None:
        with self._lock:
            self._on_change = None
            self.want(False)

    def connect(self, send: Send) -> None:
        with self._lock:
            self._send = send
            self._begin_afresh()
            self._ask()

    def report(self, problem: str | None, *, cancels_echo: bool) -> None:
        with self._lock:
            self.cancels_echo = cancels_echo
            if problem != self._problem:
                self._note(problem)
                self._begin_afresh()

    def disconnect(self, why: str) -> None:
        """A recording ends at once. A room that only waits keeps its abilities through a reload."""
        with self._lock:
            self._send, self.due_at = None, inf
            if self._is_recording:
                self._note(why)

    def receive(self, at: int, pcm: bytes) -> None:
        """16-bit samples, of which the tab had captured `at` before."""
        batch = range(at, at + len(pcm) // 2)
        with self._lock:
            # Sound that was on its way at a mute is never heard, and a request sent twice is heard once.
            if not self._is_wanted or self._problem or batch == self._last:
                return
            if self._last is None or at != self._last.stop:
                self._cutter = BlockCutter(RATE)
            now = monotonic()
            self._last, self.due_at = batch, now + SILENT_SECONDS
            for block in self._cutter.cut(np.frombuffer(pcm, "<i2") / np.float32(FULL_SCALE), now):
                self._on_block(block)

    def _begin_afresh(self) -> None:
        self._last = None
        owes_sound = self._send and self._is_wanted and not self._problem
        self.due_at = monotonic() + PATIENCE_SECONDS if owes_sound else inf

    def _ask(self) -> None:
        batch_ms = RECORDING_BATCH_MS if self._is_recording else WAITING_BATCH_MS
        self._tell("microphone", open=self._is_wanted, batch_ms=batch_ms)
