"""A tab's speaker: sends clips a little ahead of their time, and follows how far the tab has played."""

from base64 import b64encode
from collections import deque
from collections.abc import Callable
from math import inf
from time import monotonic

import numpy as np

from embody_mqtt.audio.clips import STEP_SECONDS, Clip
from embody_mqtt.audio.samples import Samples
from embody_mqtt.audio.transport import OnChange
from embody_mqtt.transports.browser.device import FULL_SCALE, SILENT_SECONDS, Send, TabDevice

# Half of the rate at which most browsers play, so that clips join without a click.
RATE = 24_000
# Enough to ride out a hiccup of the Wi-Fi, and too little to keep a `flush` waiting behind it.
AHEAD_SECONDS = 3
# How far past the tab's last word we trust it to have gone on playing.
_TRUSTED_SECONDS = 0.3


class TabSpeaker(TabDevice):
    """An AudioSink. A position is a count of all the samples that were ever given to `play`."""

    rate = RATE

    def __init__(self) -> None:
        super().__init__("speaker")
        self._gain = 1.0
        self._unsent: deque[Clip] = deque()
        self._given = self._sent = self._heard = self._played = 0
        # When the tab told us `_heard`, and how far it may be taken to have gone since.
        self._heard_at, self._trusted = 0.0, 0

    @property
    def played(self) -> int:
        with self._lock:
            by_the_clock = self._heard + int((monotonic() - self._heard_at) * RATE)
            self._played = max(self._played, self._heard, min(by_the_clock, self._trusted))
            return self._played

    def start(self, on_change: OnChange, on_sound: Callable[[Samples, int], object]) -> None:
        """`on_sound` goes unused: only the browser knows when its sound meets its microphone."""
        with self._lock:
            self._watch(on_change)

    def prepare(self) -> None:
        """The page keeps its speaker open."""

    def play(self, clip: Clip) -> None:
        with self._lock:
            self._given += len(clip.samples)
            if self._problem:
                self.flush()
            elif len(clip.samples):
                self._unsent.append(clip)
                self._send_ahead()

    def flush(self) -> None:
        with self._lock:
            self._unsent.clear()
            self._sent = self._heard = self._given
            self.due_at = inf
            self._tell("flush", at=self._given)

    def set_gain(self, gain: float) -> None:
        with self._lock:
            self._gain = gain
            self._tell("gain", value=gain)

    def close(self) -> None:
        with self._lock:
            self._on_change = None
            self.flush()

    def connect(self, send: Send) -> None:
        """Sound follows once the tab reports that it can play."""
        with self._lock:
            self._send = send
            self.flush()
            self._tell("gain", value=self._gain)

    def report(self, problem: str | None) -> None:
        """With a problem the sink is lost, and the room keeps its speech for a while."""
        with self._lock:
            self._note(problem)
            if problem:
                self.flush()

    def disconnect(self, problem: str) -> None:
        with self._lock:
            self._send = None
            self.report(problem)

    def hear(self, at: int) -> None:
        """The tab has played this far."""
        with self._lock:
            # Word from before a flush says nothing of the sound after it.
            if at < self._heard:
                return
            now, at = monotonic(), min(at, self._sent)
            if at > self._heard:
                self.due_at = now + SILENT_SECONDS if at < self._sent else inf
            self._heard, self._heard_at = at, now
            # Only the tab can say that the sound has ended.
            self._trusted = min(at + int(_TRUSTED_SECONDS * RATE), self._sent - 1)
            self._send_ahead()

    def _send_ahead(self) -> None:
        while self._unsent and self._sent <= self._heard + AHEAD_SECONDS * RATE:
            clip = self._unsent.popleft()
            pcm = np.clip(clip.samples * FULL_SCALE, -FULL_SCALE, FULL_SCALE - 1).astype("<i2")
            at, self._sent = self._sent, self._sent + len(clip.samples)
            self.due_at = min(self.due_at, monotonic() + SILENT_SECONDS)
            self._tell(
                "audio",
                at=at,
                rate=RATE,
                pcm=b64encode(pcm.tobytes()).decode(),
                mouth=clip.mouth,
                visemes=clip.visemes,
                step=STEP_SECONDS,
            )
