"""The real wake model, on the sound before and after the echo canceller."""

import numpy as np

from embody_mqtt.audio.samples import BLOCK
from embody_mqtt.config import Config
from embody_mqtt.engines.wake import WakeDetector, wake_model_of
from tests.peers.listening_node import clip

QUIET = np.zeros(BLOCK, np.float32)


def test_a_phrase_heard_over_one_reply_does_not_wake_again_at_the_next():
    model = wake_model_of(Config.model_validate({"persona": {"wake_word": "hey jarvis"}}))
    detector, sound = WakeDetector(model, None), clip("hey_jarvis")
    blocks = [*[QUIET] * 50, *sound[: len(sound) // BLOCK * BLOCK].reshape(-1, BLOCK), *[QUIET] * 20]
    # The wake ends the reply, and with it the sound from before the canceller.
    assert any(detector.fires(QUIET, block) for block in blocks)
    assert not any(detector.fires(QUIET) for _ in range(50))
    assert not any(detector.fires(QUIET, QUIET) for _ in range(25))
