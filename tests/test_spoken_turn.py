"""A whole spoken turn with nothing of ours faked. Only the language model is scripted."""

import io
import re
import subprocess
import wave

import numpy as np
import pytest
import soxr
import yaml

from embody_mqtt.config import Config
from embody_mqtt.conversation.history import read_history
from embody_mqtt.engines.stt import open_recogniser
from embody_mqtt.protocol.node import TurnStage
from tests.peers.embody import Serving
from tests.peers.hermes import PATIENCE, Hermes
from tests.peers.sound import RATE, SoundServer
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.aloud]


def synthesised(text):
    """espeak-ng gives the same sound each time, as Piper does not."""
    sound = subprocess.run(
        ["espeak-ng", "--stdout", "-v", "en-us", "-s", "140", text], capture_output=True, check=True
    )
    with wave.open(io.BytesIO(sound.stdout)) as clip:
        samples = np.frombuffer(clip.readframes(clip.getnframes()), np.int16) / 32768
        return soxr.resample(samples, clip.getframerate(), RATE)


def test_a_spoken_question_gets_a_spoken_answer_from_hermes(mosquitto, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(yaml.safe_dump({"node": {"id": "desk"}, "voice": {"provider": "piper"}}))
    with (
        SoundServer() as sound,
        Spy(mosquitto.port) as spy,
        Hermes(tmp_path, mosquitto.url) as hermes,
        Serving("run", "--config", config, url=mosquitto.url, env=sound.env) as run,
    ):
        hermes.model.reply = "It is **sunny** in the garden. You will not need a coat."
        hermes.install(agent={"trust_anonymous_broker": True}).gateway()
        spy.wait_for_agent()
        wait_until(
            lambda: any({"speak", "listen"} <= set(each["abilities"]) for each in spy.members().values()),
            PATIENCE,
        )
        spy.forget()

        with sound.recording() as speaker:
            run.type("")
            spy.wait("state", "listening", PATIENCE)
            sound.say(synthesised("What is the weather like today?"))
            assert "weather" in hermes.model.wait_request("[home]").prompt.lower()
            spy.wait("state", "speaking", PATIENCE)
            wait_until(lambda: "coat" in str(spy.all("nodes/desk/said")), PATIENCE)
            spy.wait("state", "idle", PATIENCE)

        heard = open_recogniser(Config()).transcribe(speaker.samples).lower()
        # Piper never says a line the same way twice, so Whisper may miss a word or two.
        said = re.findall(r"\w+", hermes.model.reply.lower())
        assert sum(word in heard for word in said) >= len(said) - 3 and "asterisk" not in heard, heard
        assert spy.changes("state")[0] == "listening" and "thinking" in spy.changes("state")
        assert (
            max(value for level in spy.json("nodes/desk/level") for value in level.get("mouth") or [0]) > 0.3
        )
        assert not spy.all("errors")

        # No more than a silence follows the last clip that a face is told of.
        last = [each for each in spy.json("nodes/desk/level") if each.get("mouth")][-1]
        assert -0.03 < last["left"] - len(last["mouth"]) * last["step"] < 1
        [turn] = wait_until(
            lambda: [
                each
                for each in read_history(Config())
                if each.state == "done" and "first_sound" in each.timings
            ],
            PATIENCE,
        )
        assert turn.spoken and "weather" in turn.text.lower() and list(turn.timings) == list(TurnStage)
