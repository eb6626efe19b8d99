"""Prepares an engine's audio for the device and for the mouth."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from embody_mqtt.audio.samples import Audio, Samples
from embody_mqtt.protocol.node import Viseme

STEP_SECONDS = 0.02
# A sample below this is silence.
QUIET = 0.005
# A clip is one message on `level`.
_FEWEST_STEPS, _MOST_STEPS = 5, 25
# The loudness at which the mouth is wide open.
_FULL_RMS = 0.25


class Clip(NamedTuple):
    samples: Samples
    # One value for each step.
    mouth: tuple[float, ...] = ()
    visemes: tuple[Viseme, ...] = ()


def _without_leading_silence(pieces: Iterable[Audio]) -> Iterator[Audio]:
    has_begun = False
    for audio in pieces:
        if has_begun:
            yield audio
        elif (loud := np.flatnonzero(np.abs(audio.samples) > QUIET)).size:
            has_begun = True
            cut = max(0, int(loud[0]) - audio.rate // 200)
            visemes = tuple((at - cut / audio.rate, shape) for at, shape in audio.visemes)
            yield Audio(audio.samples[cut:], audio.rate, visemes)


def clips(pieces: Iterable[Audio], rate: int) -> Iterator[Clip]:
    """Of one sentence, at the device's rate."""
    import soxr

    step = round(rate * STEP_SECONDS)
    waiting: Samples = np.zeros(0, np.float32)
    timeline: list[tuple[float, Viseme]] = []
    received = given = 0.0
    resampler, source_rate = None, 0

    def cut(count: int) -> Clip:
        nonlocal waiting, given
        samples, waiting = np.clip(waiting[:count], -1, 1), waiting[count:]
        steps = np.pad(samples, (0, -len(samples) % step)).reshape(-1, step)
        mouth = np.minimum(np.sqrt(np.mean(steps**2, axis=1)) / _FULL_RMS, 1)
        middles = given + (np.arange(len(mouth)) + 0.5) * STEP_SECONDS
        places = (bisect_right(timeline, at, key=lambda each: each[0]) for at in middles if timeline)
        visemes = tuple(timeline[max(0, place - 1)][1] for place in places)
        given += len(samples) / rate
        return Clip(samples, tuple(round(each, 2) for each in mouth.tolist()), visemes)

    for audio in _without_leading_silence(pieces):
        if resampler is None or audio.rate != source_rate:
            resampler, source_rate = soxr.ResampleStream(audio.rate, rate, 1), audio.rate
        timeline = [each for each in timeline if each[0] < received and audio.visemes]
        timeline += [(received + max(0, at), shape) for at, shape in audio.visemes]
        received += len(audio.samples) / audio.rate
        waiting = np.concatenate([waiting, resampler.resample_chunk(np.asarray(audio.samples, np.float32))])
        while len(waiting) >= _FEWEST_STEPS * step:
            yield cut(min(len(waiting) // step, _MOST_STEPS) * step)
    if resampler is not None:
        waiting = np.concatenate([waiting, resampler.resample_chunk(waiting[:0], last=True)])
    if len(waiting):
        yield cut(len(waiting))


def loud_length(samples: Samples) -> int:
    """How many samples there are up to the silence at the end."""
    loud = np.flatnonzero(np.abs(samples) > QUIET)
    return int(loud[-1]) + 1 if loud.size else 0


def resampled(clip: Clip, rate: int, new_rate: int) -> Clip:
    """For a sink that has come back at another rate."""
    import soxr

    return clip if rate == new_rate else clip._replace(samples=soxr.resample(clip.samples, rate, new_rate))
