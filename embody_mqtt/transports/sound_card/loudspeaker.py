"""This machine's speaker. The device is open only around speech, and is looked for while it is missing."""

import threading
from collections import deque
from collections.abc import Callable
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from embody_mqtt.audio.clips import Clip
from embody_mqtt.audio.samples import Samples
from embody_mqtt.audio.transport import OnChange
from embody_mqtt.errors import AudioError
from embody_mqtt.transports.sound_card.devices import find_device, open_stream

_RATE = 48_000
_LATENCY_SECONDS = 0.06
_CHECK_SECONDS = 0.1
# How long the device stays open, for the next sentence.
_LINGER_SECONDS = 3
# After this much silence, the last sound has left even a wireless speaker, and the echo canceller rests.
_DRY_SECONDS = 1
_STUCK_SECONDS = 3
_SEARCH_SECONDS = 2
_CLOSE_SECONDS = 2
_NO_EXTRA = "install the extra `voice`"


class _Stretch(NamedTuple):
    """Samples in the device's buffer, from one position to another."""

    sounds_at: float
    start: int
    end: int


class Loudspeaker:
    """An `AudioSink`. With no name, it is the system's default."""

    def __init__(self, name: str | None) -> None:
        self._name = name
        self.rate = _RATE
        self._gain = 1.0
        self._is_ready = False
        self._problem: str | None = None
        self._lock = threading.Lock()
        self._waiting: deque[Samples] = deque()
        self._buffered: deque[_Stretch] = deque()
        # Counts of samples: given to us, taken by the device, and heard.
        self._given = self._taken = self._heard = 0
        self._must_abort = self._is_buffer_empty = self._is_closed = False
        self._latency = self._open_until = self._called_at = self._filled_at = 0.0
        self._is_woken = threading.Event()
        self._thread = threading.Thread(target=self._run, name="loudspeaker", daemon=True)

    @property
    def played(self) -> int:
        with self._lock:
            now = monotonic()
            while self._buffered and (stretch := self._buffered[0]).sounds_at <= now:
                reached = stretch.start + int((now - stretch.sounds_at) * self.rate)
                self._heard = max(self._heard, min(reached, stretch.end))
                if reached < stretch.end:
                    break
                self._buffered.popleft()
            return self._heard

    def describe(self) -> str:
        try:
            found = find_device("output", self._name)["name"]
        except ImportError:
            raise AudioError(_NO_EXTRA) from None
        if problem := self._problem:
            raise AudioError(problem)
        return f"the speaker {self._name or found!r}"

    def start(self, on_change: OnChange, on_sound: Callable[[Samples, int], object]) -> None:
        self._on_change, self._on_sound = on_change, on_sound
        self._thread.start()

    def prepare(self) -> None:
        now = monotonic()
        with self._lock:
            # A stream that has run on since the chime holds silence, which the reply would wait behind.
            self._must_abort |= not self._waiting and now > self._filled_at + self._latency + _DRY_SECONDS
        self._open_until = now + _LINGER_SECONDS
        self._is_woken.set()

    def play(self, clip: Clip) -> None:
        with self._lock:
            self._waiting.append(clip.samples)
            self._given += len(clip.samples)
        self.prepare()

    def flush(self) -> None:
        with self._lock:
            self._must_abort |= bool(self._buffered)
            self._waiting.clear()
            self._buffered.clear()
            self._taken = self._heard = self._given
        self._is_woken.set()

    def set_gain(self, gain: float) -> None:
        self._gain = gain

    def close(self) -> None:
        self._is_closed = True
        self._is_woken.set()
        if self._thread.is_alive():
            self._thread.join(_CLOSE_SECONDS)

    def _run(self) -> None:
        while not self._is_closed:
            try:
                with open_stream(
                    "output", self._name, self.rate, self._fill, latency=_LATENCY_SECONDS
                ) as stream:
                    self.rate, self._latency = int(stream.samplerate), stream.latency
                    self._note(None)
                    self._serve(stream)
            except Exception as error:
                self._note(_NO_EXTRA if isinstance(error, ImportError) else str(error))
                self.flush()
            self._is_woken.clear()
            while not (self._is_ready and self._is_wanted()) and not self._is_closed:
                if not self._is_woken.wait(None if self._is_ready else _SEARCH_SECONDS):
                    break
                self._is_woken.clear()

    def _is_wanted(self) -> bool:
        if self.played < self._given:
            self._open_until = monotonic() + _LINGER_SECONDS
        return monotonic() < self._open_until

    def _serve(self, stream: Any) -> None:
        """Started only once there is sound, as a running stream has silence queued ahead of it."""
        is_started = False
        while self._is_wanted() and not self._is_closed:
            if self._must_abort:
                if is_started:
                    stream.abort()
                is_started = self._must_abort = False
            if self._waiting and not is_started:
                is_started, self._is_buffer_empty, self._called_at = True, True, monotonic()
                stream.start()
            if is_started and (not stream.active or monotonic() > self._called_at + _STUCK_SECONDS):
                raise AudioError("the speaker stopped working; was it unplugged?")
            self._is_woken.wait(_CHECK_SECONDS)
            self._is_woken.clear()
        if is_started:
            stream.abort()

    def _fill(self, out: Samples, frames: int, *_: object) -> None:
        now = self._called_at = monotonic()
        block, filled = np.zeros(frames, np.float32), 0
        with self._lock:
            # What follows a flush must not go into the buffer that is about to be thrown away.
            while self._waiting and filled < frames and not self._must_abort:
                samples = self._waiting.popleft()
                part, rest = samples[: frames - filled], samples[frames - filled :]
                block[filled : filled + len(part)] = part
                filled += len(part)
                if len(rest):
                    self._waiting.appendleft(rest)
            if filled:
                sounds_at = now if self._is_buffer_empty else now + self._latency
                self._buffered.append(_Stretch(sounds_at, self._taken, self._taken + filled))
                self._taken, self._filled_at = self._taken + filled, now
        self._is_buffer_empty = False
        out[:, 0] = block = np.clip(block * self._gain, -1, 1)
        self._on_sound(block, self.rate)

    def _note(self, problem: str | None) -> None:
        if (problem, problem is None) != (self._problem, self._is_ready):
            self._problem, self._is_ready = problem, problem is None
            self._on_change(problem)
