"""Keeps what was played in step with its echo.

The speaker and the microphone are separate streams, so the delay between them is new with each reply, and
jumps when either stumbles. After a jump, WebRTC's canceller lets echo through for two seconds. So we measure
the delay, and the canceller always sees the same one.
"""

import numpy as np

from embody_mqtt.audio.samples import BLOCK, RATE, Samples

# The sound must reach the canceller before its echo does.
_LEAD = RATE // 50
_PLAYED = RATE
_HEARD = 8 * BLOCK
_SPECTRUM = 24 * 1024
_BLOCKS_A_MEASUREMENT = 2
# The height of the correlation's peak. Noise seldom reaches it, and a room that rings barely does.
_ECHO = 0.06
_TOLERANCE = RATE // 1000
# How long the canceller takes to recover from a correction.
_SETTLING_BLOCKS = 8
# No echo in this much sound: it is a headset, or a device that cancels by itself.
_SEARCH_BLOCKS = 38


class Reference:
    """For one stretch of sound."""

    def __init__(self) -> None:
        self._played: Samples = np.zeros(0, np.float32)
        self._heard: Samples = np.zeros(0, np.float32)
        # Where in `_played` the next block is taken. It runs on even where the speaker is late.
        self._next = self._blocks = 0
        self._suspected: int | None = None
        self._in_step_from = _SEARCH_BLOCKS

    @property
    def is_in_step(self) -> bool:
        return self._blocks >= self._in_step_from

    def add(self, played: Samples) -> None:
        self._played = np.concatenate([self._played, played])
        surplus = max(0, len(self._played) - _PLAYED)
        self._played, self._next = self._played[surplus:], max(-_PLAYED, self._next - surplus)

    def match(self, heard: Samples) -> Samples:
        """The block of played sound that goes with this one from the microphone."""
        self._heard = np.concatenate([self._heard, heard])[-_HEARD:]
        self._next += BLOCK
        self._blocks += 1
        if self._blocks % _BLOCKS_A_MEASUREMENT == 0:
            self._measure()
        # Past either end there is silence.
        return np.pad(self._played, 1).take(np.arange(self._next - BLOCK, self._next) + 1, mode="clip")

    def _measure(self) -> None:
        likeness = _likeness(self._played, self._heard)
        expected = self._next - len(self._heard) - _LEAD
        found = int(likeness.argmax())
        if likeness[found] < _ECHO:
            return
        # A reflection can be about as strong as the direct sound, and must not pull us to and fro.
        near = likeness.take(range(expected - _TOLERANCE, expected + _TOLERANCE + 1), mode="wrap")
        if 2 * near.max() > likeness[found]:
            self._suspected = None
            self._in_step_from = min(self._in_step_from, self._blocks + _SETTLING_BLOCKS)
            return
        error = (found - _SPECTRUM if found > _PLAYED else found) - expected
        self._in_step_from = max(self._in_step_from, self._blocks + _SETTLING_BLOCKS)
        if self._suspected is not None and abs(error - self._suspected) <= _TOLERANCE:
            self._next, self._suspected = self._next + error, None
        else:
            self._suspected = error


def _likeness(played: Samples, heard: Samples) -> Samples:
    """For each place in `played` at which `heard` might begin. Only phase counts, so the peak is sharp."""
    faded = heard * np.hanning(len(heard)).astype(np.float32)
    cross = np.fft.rfft(played, _SPECTRUM) * np.fft.rfft(faded, _SPECTRUM).conj()
    return np.abs(np.fft.irfft(cross / (np.abs(cross) + 1e-9)), dtype=np.float32)
