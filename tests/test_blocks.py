"""Sound in pieces of any length and rate becomes blocks that are timed by their samples."""

import numpy as np
import pytest

from embody_mqtt.audio.blocks import BlockCutter
from embody_mqtt.audio.samples import BLOCK, BLOCK_SECONDS, RATE


def silence(blocks):
    return np.zeros(blocks * BLOCK, np.float32)


def test_pieces_of_any_length_lose_no_sample():
    sound, cutter = np.arange(20 * BLOCK + 5, dtype=np.float32), BlockCutter()
    pieces = np.split(sound, [0, 1, 639, 640, 5000, 5001])
    blocks = [block for piece in pieces for block in cutter.cut(piece, 10)]
    assert np.array_equal([block.samples for block in blocks], sound[:-5].reshape(20, BLOCK))


@pytest.mark.parametrize("rate", [8000, 44_100, 48_000])
def test_another_rate_keeps_its_pitch_and_length(rate):
    tone, cutter = np.sin(np.arange(2 * rate) * 2 * np.pi * 440 / rate).astype(np.float32), BlockCutter(rate)
    sound = np.concatenate([block.samples for piece in np.split(tone, 20) for block in cutter.cut(piece, 0)])
    assert len(sound) == pytest.approx(2 * RATE, abs=3 * BLOCK)
    assert np.abs(np.fft.rfft(sound)).argmax() / len(sound) * RATE == pytest.approx(440, abs=1)


def test_sound_that_was_held_back_keeps_its_length():
    cutter = BlockCutter()
    cutter.cut(silence(1), 100)
    times = [block.at for _ in range(5) for block in cutter.cut(silence(5), 101.1)]
    assert np.diff([100, *times]) == pytest.approx([BLOCK_SECONDS] * 25, abs=0.005)


@pytest.mark.parametrize(("options", "gap"), [({}, 3), ({"latest": 0.25}, 0.4)])
def test_after_lost_sound_the_blocks_are_on_time_at_once(options, gap):
    cutter = BlockCutter(**options)
    cutter.cut(silence(1), 100)
    assert cutter.cut(silence(1), 100 + gap)[0].at == 100 + gap


@pytest.mark.parametrize("pace", [0.5, 0.99, 1.01])
def test_a_clock_that_is_off_neither_drifts_nor_runs_backwards(pace):
    cutter, times = BlockCutter(), []
    for now in np.arange(1000) * 2 * BLOCK_SECONDS * pace:
        times += [block.at for block in cutter.cut(silence(2), now)]
        assert now - 0.01 <= times[-1] <= now
    assert times == sorted(times)
