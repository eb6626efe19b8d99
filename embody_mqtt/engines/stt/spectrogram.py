"""Whisper's input features.

faster-whisper's own make one matrix product through OpenBLAS, whose threads then spin for 100 ms on the
cores that the model needs. This gives the same numbers without it.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from embody_mqtt.audio.samples import RATE, Samples

_HOP = 160
_SPAN = 400
_TAPER = np.hanning(_SPAN + 1)[:-1].astype(np.float32)


def log_mel(samples: Samples, filters: Samples, seconds: int) -> Samples:
    """Bands by frames, filled up with zeros to `seconds`."""
    frames = sliding_window_view(np.pad(samples, _SPAN // 2, "reflect"), _SPAN)[::_HOP][:-1]
    power = np.abs(np.fft.rfft(frames * _TAPER)) ** 2
    bands = np.log10(np.einsum("bf,tf->bt", filters, power).clip(1e-10))
    features = np.zeros((len(filters), seconds * RATE // _HOP), np.float32)
    features[:, : len(frames)] = (bands.clip(bands.max() - 8) + 4) / 4
    return features
