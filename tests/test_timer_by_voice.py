"""A timer by voice, in real time, with a real `embody run`, real Whisper, and no agent."""

import numpy as np
import pytest
import yaml

from tests.peers.embody import Serving
from tests.peers.listening_node import clip
from tests.peers.sound import RATE, SoundServer
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until
from tests.test_spoken_turn import synthesised

pytestmark = [pytest.mark.slow, pytest.mark.aloud]

PATIENCE = 60
SECTIONS = {
    "node": {"id": "desk"},
    "voice": {"provider": "piper"},
    "persona": {"wake_word": "hey jarvis"},
    "wakeword": {"enabled": True},
}


def test_a_timer_is_set_rings_and_is_stopped_with_the_broker_down(mosquitto, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(yaml.safe_dump(SECTIONS))
    with (
        SoundServer() as sound,
        Serving("run", "--config", config, url=mosquitto.url, env=sound.env) as run,
    ):

        def call(words):
            sound.say(np.concatenate([clip("hey_jarvis"), np.zeros(RATE // 4), synthesised(words)]))

        with Spy(mosquitto.port) as spy:
            wait_until(
                lambda: any({"speak", "listen"} <= set(each["abilities"]) for each in spy.members().values()),
                PATIENCE,
            )
            call("Set a timer for five seconds.")
            finished = spy.wait_json("event", PATIENCE, event_type="timer_finished")
            assert (finished["seconds"], finished["rings_in"]) == (5, "desk") and not spy.all("cmd/ask")
            assert "seconds" in spy.json("nodes/desk/said")[0]["text"]
        mosquitto.kill()

        def is_heard():
            with sound.recording() as speaker:
                sound.say(np.zeros(3 * RATE))
            return np.abs(speaker.samples).max() > 0.02

        assert is_heard()
        call("Stop it, please.")
        wait_until(lambda: not is_heard(), 20, lambda: run.output)
