"""The sound card's sink, heard through a real sound server."""

import json
import os
import subprocess
import sys
import time

import numpy as np
import pytest

from embody_mqtt.audio.clips import Clip
from embody_mqtt.transports.sound_card.loudspeaker import Loudspeaker
from tests.peers.sound import SoundServer
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.aloud]

TONE_SECONDS = 0.3


def play_two_tones(gap):
    """Prints how many blocks of silence the device took just before the second tone."""
    sink, blocks = Loudspeaker(None), []
    sink.start(lambda _: None, lambda block, _: blocks.append(block))
    tone = Clip(0.5 * np.sin(np.arange(round(sink.rate * TONE_SECONDS), dtype=np.float32) / 10))
    sink.play(tone)
    wait_until(lambda: sink.played == len(tone.samples))
    time.sleep(gap)
    sink.prepare()
    # The time that a voice takes to make its first sound.
    time.sleep(0.2)
    blocks.clear()
    time.sleep(0.2)
    silent = len(blocks)
    sink.play(tone)
    wait_until(lambda: sink.played == 2 * len(tone.samples))
    time.sleep(0.3)
    sink.close()
    print(silent)


@pytest.mark.parametrize(("gap", "runs_on"), [(0, True), (1.2, False)], ids=["next sentence", "after chime"])
def test_only_a_sentence_that_follows_closely_waits_behind_the_running_stream(gap, runs_on):
    argv = [sys.executable, "-m", __name__, str(gap)]
    with SoundServer() as sound, sound.recording() as recording:
        silent = json.loads(subprocess.check_output(argv, env=os.environ | sound.env, timeout=60))
    assert bool(silent) is runs_on
    # A new start must not cost either tone any of its sound.
    assert len(recording.loud_times()) / 100 == pytest.approx(2 * TONE_SECONDS, abs=0.06)


if __name__ == "__main__":
    play_two_tones(float(sys.argv[1]))
