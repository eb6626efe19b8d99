"""A tab's speaker: sends clips a little ahead of their time, and keeps each until the tab has played it."""

from base64 import b64encode
from collections import deque
from collections.abc import Callable
from math import inf
from time import monotonic

import numpy as np

from embody_mqtt.audio.clips import STEP_SECONDS, Clip
from embody_mqtt.audio.samples import Samples
from embody_mqtt.audio.transport import OnChange
from embody_mqtt.transports.browser.device import (
    FULL_SCALE,
    PATIENCE_SECONDS,
    SILENT_SECONDS,
    Send,
    TabDevice,
)

# Half of the rate at which most browsers play, so that clips join without a click.
RATE = 24_000
# Enough to ride out a hiccup of the Wi-Fi, and too little to keep a `flush` waiting behind it.
AHEAD_SECONDS = 3
# How far past the tab's last word we trust it to have gone on playing.
_TRUSTED_SECONDS = 0.3
_STEP = round(RATE * STEP_SECONDS)


class TabSpeaker(TabDevice):
    """An AudioSink. A position is a count of all the samples that were ever given to `play`."""

    rate = RATE

    def __init__(self) -> None:
        super().__init__("speaker")
        self._gain = 1.0
        # Each clip that is not yet heard to its end, after its position.
        self._held: deque[tuple[int, Clip]] = deque()
        self._given = self._sent = self._heard = self._played = 0
        # When the tab told us `_heard`, and how far it may be taken to have gone since.
        self._heard_at, self._trusted = 0.0, 0
        self._can_play = False
        # A problem that is kept from the room for a moment, after the time at which it counts.
        self._looming: tuple[float, str] | None = None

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
            at, self._given = self._given, self._given + len(clip.samples)
            if self._problem:
                self.flush()
            elif len(clip.samples):
                self._held.append((at, clip))
                self._send_ahead()

    def flush(self) -> None:
        with self._lock:
            self._held.clear()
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
            self._rewind()
            self._tell("gain", value=self._gain)

    def report(self, problem: str | None) -> None:
        with self._lock:
            if problem is None:
                self._can_play, self._looming = True, None
                self._note(None)
                self._send_ahead()
            elif self._held:
                # A page that was reloaded in mid-reply may need a moment, or a touch, to play the rest.
                self._looming = (
                    self._looming[0] if self._looming else monotonic() + PATIENCE_SECONDS,
                    problem,
                )
                self._rewind()
            else:
                self._lose(problem)

    def disconnect(self) -> None:
        """What the tab has not played is kept for the next."""
        with self._lock:
            self._rewind()
            self._send = None

    def review(self) -> None:
        """Call it now and then."""
        with self._lock:
            if self._looming and self._looming[0] <= monotonic():
                self._lose(self._looming[1])

    def hear(self, at: int) -> None:
        """The tab has played this far."""
        with self._lock:
            # Word from before a flush says nothing of the sound after it.
            if not self._can_play or at < self._heard:
                return
            now, at = monotonic(), min(at, self._sent)
            if at > self._heard:
                self.due_at = now + SILENT_SECONDS if at < self._sent else inf
            self._heard, self._heard_at = at, now
            # Only the tab can say that the sound has ended.
            self._trusted = min(at + int(_TRUSTED_SECONDS * RATE), self._sent - 1)
            while self._held and self._held[0][0] + len(self._held[0][1].samples) <= at:
                self._held.popleft()
            self._send_ahead()

    def _lose(self, problem: str) -> None:
        self._can_play, self._looming = False, None
        self.flush()
        self._note(problem)

    def _rewind(self) -> None:
        self._can_play, self._sent, self.due_at = False, self._heard, inf
        self._tell("flush", at=self._heard)

    def _send_ahead(self) -> None:
        for at, clip in self._held if self._can_play else ():
            if at > self._heard + AHEAD_SECONDS * RATE:
                break
            if at + len(clip.samples) > self._sent:
                self._send_clip(at, clip)

    def _send_clip(self, at: int, clip: Clip) -> None:
        # A tab that comes in the middle of a clip starts at a whole step, so that the mouth still fits.
        steps = max(0, self._sent - at) // _STEP
        pcm = np.clip(clip.samples[steps * _STEP :] * FULL_SCALE, -FULL_SCALE, FULL_SCALE - 1).astype("<i2")
        self._sent = at + len(clip.samples)
        self.due_at = min(self.due_at, monotonic() + SILENT_SECONDS)
        self._tell(
            "audio",
            at=at + steps * _STEP,
            rate=RATE,
            pcm=b64encode(pcm.tobytes()).decode(),
            mouth=clip.mouth[steps:],
            visemes=clip.visemes[steps:],
            step=STEP_SECONDS,
        )
