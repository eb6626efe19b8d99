"""Turns sound at any rate, in pieces of any length, into blocks."""

from math import inf

import numpy as np

from embody_mqtt.audio.samples import BLOCK, BLOCK_SECONDS, RATE, Block, Samples

# Sound that is later than this was lost, not delayed.
_LATEST_SECONDS = 2
# A slow crystal, or a lost piece, would otherwise leave the blocks behind the clock for good.
_CATCH_UP = 0.02


class Resampler:
    def __init__(self, rate: int) -> None:
        import soxr

        self.rate = rate
        # The better qualities hold sound back for longer.
        self._stream = soxr.ResampleStream(rate, RATE, 1, quality="LQ")

    def convert(self, samples: Samples) -> Samples:
        return samples if self.rate == RATE else self._stream.resample_chunk(samples)


class BlockCutter:
    """For one unbroken stretch of sound. Blocks are timed by their samples, so a burst keeps its length."""

    def __init__(self, rate: int = RATE, *, latest: float = _LATEST_SECONDS) -> None:
        self._latest = latest
        self._resampler = Resampler(rate)
        self._waiting: Samples = np.zeros(0, np.float32)
        self._last = -inf

    def cut(self, samples: Samples, now: float) -> list[Block]:
        sound = np.concatenate([self._waiting, self._resampler.convert(samples)])
        count = len(sound) // BLOCK
        self._waiting = sound[count * BLOCK :]
        if not count:
            return []
        counted = self._last + count * BLOCK_SECONDS * (1 + _CATCH_UP)
        before, self._last = self._last, counted if now - self._latest < counted < now else now
        times = self._last - BLOCK_SECONDS * np.arange(count)[::-1]
        # Time never runs backwards, even when more sound comes than time has passed.
        return [
            Block(max(float(at), before), sound[place * BLOCK : (place + 1) * BLOCK])
            for place, at in enumerate(times)
        ]
