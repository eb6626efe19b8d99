"""The real canceller and speech detector in a simulated room, whose echo comes sooner or later."""

from pathlib import Path

import numpy as np
import pytest
from faster_whisper import decode_audio

from embody_mqtt.audio.canceller import Canceller
from embody_mqtt.audio.samples import BLOCK, BLOCK_SECONDS, RATE
from embody_mqtt.engines.vad import SpeechDetector, SpeechModel
from tests.peers.listening_node import clip

COMMANDS = [decode_audio(str(path)) for path in sorted(Path(__file__).parent.glob("data/commands/*.wav"))]
# Without its pauses, so that there is always something to leak.
_BLOCKS = np.concatenate([each[: len(each) // BLOCK * BLOCK] for each in COMMANDS]).reshape(-1, BLOCK)
SPEECH = np.tile(_BLOCKS[_BLOCKS.std(axis=1) > 0.01].flatten(), 2)


def echo_of(played, milliseconds):
    ringing = np.random.default_rng(1).normal(0, 0.05, RATE // 4) * np.exp(-np.arange(RATE // 4) / 700)
    ringing[0] = 1
    return np.pad(np.convolve(played, 0.3 * ringing), (milliseconds * RATE // 1000, 0))[: len(played)]


def judge(canceller, played, heard):
    """For each block: whether the canceller vouches for it, and whether speech is left in it."""
    detector, verdicts = SpeechDetector(SpeechModel()), []
    heard = (heard + np.random.default_rng(2).normal(0, 3e-4, len(heard))).astype(np.float32)
    for ours, theirs in zip(played.reshape(-1, BLOCK), heard.reshape(-1, BLOCK), strict=True):
        canceller.note_played(ours, RATE)
        has_speech = detector.chance(canceller.clean(theirs)) >= 0.7
        verdicts.append((canceller.is_reliable, has_speech))
    return np.array(verdicts).T


def taught():
    canceller = Canceller()
    judge(canceller, SPEECH, echo_of(SPEECH, 120))
    return canceller


@pytest.mark.parametrize("milliseconds", [30, 60, 80, 300])
def test_a_reply_whose_echo_has_a_new_delay_is_not_taken_for_a_voice(milliseconds):
    canceller, silence = taught(), np.zeros(25 * BLOCK, np.float32)
    judge(canceller, silence, silence)
    is_reliable, has_speech = judge(canceller, SPEECH, echo_of(SPEECH, milliseconds))
    assert not (is_reliable & has_speech).any()
    assert is_reliable[round(1 / BLOCK_SECONDS) :].all()


@pytest.mark.parametrize("milliseconds", [40, 80, 200])
def test_nor_is_one_that_stumbles_half_way(milliseconds):
    is_reliable, has_speech = judge(taught(), SPEECH, echo_of(SPEECH, milliseconds))
    assert (is_reliable & has_speech).sum() < 5 and is_reliable[round(1 / BLOCK_SECONDS) :].all()


def test_a_person_is_heard_over_the_echo():
    voice = np.pad(clip("hey_jarvis"), (RATE, len(SPEECH)))[: len(SPEECH)]
    is_reliable, has_speech = judge(taught(), SPEECH, echo_of(SPEECH, 120) + voice)
    assert (is_reliable & has_speech).sum() >= 5


def test_with_no_echo_at_all_it_stops_searching():
    is_reliable, has_speech = judge(Canceller(), SPEECH, np.zeros(len(SPEECH)))
    assert is_reliable[round(2 / BLOCK_SECONDS) :].mean() > 0.7 and not has_speech.any()
