"""Plays clips without gaps. The device is open only around speech, and is looked for while it is missing."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic
from typing import Any, Protocol

import numpy as np

from embody_mqtt.audio.clips import QUIET
from embody_mqtt.audio.samples import Samples
from embody_mqtt.bus.loop import guarded
from embody_mqtt.errors import AudioError
from embody_mqtt.transports.sound_card.devices import open_stream
from embody_mqtt.voice.speaking.speech_queue import Utterance

_RATE = 48_000
_LATENCY_SECONDS = 0.06
_TICK_SECONDS = 0.01
# How long the device stays open, for the next sentence.
_LINGER_SECONDS = 3
# A wait for the next sentence that is shorter than this is part of the speech.
_PAUSE_SECONDS = 0.4
_STUCK_SECONDS = 3
_SEARCH_SECONDS = 2


@dataclass
class Cue:
    """Samples to play. With none, it marks the end of its utterance."""

    utterance: Utterance
    samples: Samples
    # Called with the seconds until the first sample sounds; at an end, once all is quiet.
    when_reached: Callable[[float], object]
    played: int = 0


class Audience(Protocol):
    def on_device(self) -> None: ...
    def on_speaking(self, is_speaking: bool) -> None: ...
    def on_cut(self) -> None: ...
    def on_block(self, samples: Samples, rate: int) -> None: ...


class Player:
    """`run` wants a thread of its own, and tells the audience from there, except for `on_block`."""

    def __init__(self, device: str | None, gain: Callable[[], float], audience: Audience) -> None:
        self._device, self._gain, self._audience = device, gain, audience
        self.rate = _RATE
        self.is_ready = self.is_speaking = False
        self.problem: str | None = None
        self._lock = threading.Lock()
        self._cues: deque[Cue] = deque()
        self._reached: deque[tuple[Cue, float]] = deque()
        self._sounding: Utterance | None = None
        self._is_woken = threading.Event()
        self._is_closed = False
        self._latency = self._loud_until = self._open_until = self._called_at = 0.0

    @property
    def seconds_ahead(self) -> float:
        with self._lock:
            return sum(len(cue.samples) - cue.played for cue in self._cues) / self.rate

    def prepare(self) -> None:
        """Open the device while the engine is still at work."""
        self._open_until = monotonic() + _LINGER_SECONDS
        self._is_woken.set()

    def play(self, cue: Cue) -> None:
        with self._lock:
            self._cues.append(cue)
        self.prepare()

    def drop_cancelled(self) -> None:
        with self._lock:
            self._cues = deque(cue for cue in self._cues if not cue.utterance.is_cancelled)
        self._is_woken.set()

    def close(self) -> None:
        self._is_closed = True
        self._is_woken.set()

    def run(self) -> None:
        while not self._is_closed:
            try:
                with open_stream(
                    "output", self._device, self.rate, self._fill, latency=_LATENCY_SECONDS
                ) as stream:
                    self.rate, self._latency = int(stream.samplerate), stream.latency
                    self._set_problem(None)
                    self._serve(stream)
            except Exception as error:
                is_missing = isinstance(error, ImportError)
                self._set_problem("install the extra `voice`" if is_missing else str(error))
                self._cut()
            self._is_woken.clear()
            while not (self._is_wanted() and self.is_ready) and not self._is_closed:
                if not self._is_woken.wait(None if self.is_ready else _SEARCH_SECONDS):
                    break
                self._is_woken.clear()

    def _is_wanted(self) -> bool:
        return bool(self._cues or self._reached or self.is_speaking) or monotonic() < self._open_until

    def _serve(self, stream: Any) -> None:
        """Started only once there is sound, as a running stream has silence queued ahead of it."""
        is_started = False
        while self._is_wanted() and not self._is_closed:
            self._is_woken.clear()
            if self._sounding and self._sounding.is_cancelled:
                if monotonic() < self._loud_until + _PAUSE_SECONDS and self.is_speaking:
                    stream.abort()
                    is_started = False
                self._cut()
            if self._cues and not is_started:
                is_started, self._called_at = True, monotonic()
                stream.start()
            if is_started and (not stream.active or monotonic() > self._called_at + _STUCK_SECONDS):
                raise AudioError("the speaker stopped working; was it unplugged?")
            self._tell()
            self._is_woken.wait(_TICK_SECONDS)
        if is_started:
            stream.abort()
        self._set_speaking(False)

    def _tell(self) -> None:
        while self._reached:
            cue, sounds_at = self._reached[0]
            if not cue.utterance.is_cancelled:
                if len(cue.samples):
                    self._set_speaking(True)
                elif not self._has_sound_to_come():
                    if monotonic() < self._loud_until:
                        return
                    self._set_speaking(False)
                guarded(cue.when_reached, sounds_at - monotonic())
            self._reached.popleft()
        if self.is_speaking and monotonic() > self._loud_until and not self._has_sound_to_come():
            is_all_made = self._sounding is None or self._sounding.is_made
            if is_all_made or monotonic() > self._loud_until + _PAUSE_SECONDS:
                self._set_speaking(False)

    def _has_sound_to_come(self) -> bool:
        with self._lock:
            coming = [cue.samples[cue.played :] for cue in self._cues]
        return any(np.abs(samples).max(initial=0) > QUIET for samples in coming)

    def _fill(self, out: Samples, frames: int, *_: object) -> None:
        now = self._called_at = monotonic()
        block, filled = np.zeros(frames, np.float32), 0
        with self._lock:
            while self._cues and filled < frames:
                cue = self._cues[0]
                part = cue.samples[cue.played : cue.played + frames - filled]
                if cue.utterance.is_cancelled:
                    self._cues.popleft()
                    continue
                if not cue.played:
                    self._reached.append((cue, now + self._latency + filled / self.rate))
                    self._sounding = cue.utterance if len(part) else self._sounding
                block[filled : filled + len(part)] = part
                filled, cue.played = filled + len(part), cue.played + len(part)
                if cue.played == len(cue.samples):
                    self._cues.popleft()
        if np.abs(block).max(initial=0) > QUIET:
            self._loud_until = now + self._latency + frames / self.rate
        out[:, 0] = block = np.clip(block * self._gain(), -1, 1)
        self._audience.on_block(block, self.rate)

    def _cut(self) -> None:
        self._sounding, self._loud_until = None, 0
        if self.is_speaking:
            self._audience.on_cut()
            self._set_speaking(False)

    def _set_speaking(self, is_speaking: bool) -> None:
        if is_speaking != self.is_speaking:
            self.is_speaking = is_speaking
            self._audience.on_speaking(is_speaking)
        if is_speaking:
            self._open_until = monotonic() + _LINGER_SECONDS

    def _set_problem(self, problem: str | None) -> None:
        if (problem, not problem) != (self.problem, self.is_ready):
            self.problem, self.is_ready = problem, not problem
            self._audience.on_device()
