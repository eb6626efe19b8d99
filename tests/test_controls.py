"""A node's dials, through `embody run` and real PulseAudio."""

import json
import signal

import httpx
import pytest

from embody_mqtt.config import state_folder
from tests.peers.embody import Serving
from tests.peers.members import member
from tests.peers.sound import SoundServer
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until


@pytest.fixture
def desk(tmp_path, mosquitto):
    """Returns a function that starts the node."""
    config = tmp_path / "config.yaml"
    config.write_text("node: {id: desk}")
    return lambda env=None: Serving(
        "run", "--only", "face,controls", "--config", config, url=mosquitto.url, env=env
    )


def settings(spy):
    return json.loads(spy.latest("nodes/desk/settings") or "{}")


def test_dials_are_read_back_and_outlast_a_kill(mosquitto, desk):
    with SoundServer() as sound, Spy(mosquitto.port) as spy, member(mosquitto.url, rank=1):
        with desk(sound.env) as run:
            spy.wait("nodes/desk/status", "online")
            wait_until(lambda: settings(spy) == {"volume": 100, "mic_gain": 100, "mute": False})
            spy.send("nodes/desk/cmd/volume", "55.4")
            spy.send("nodes/desk/cmd/mic_gain", {"value": 120})
            spy.send("nodes/desk/cmd/volume", "5500")
            wait_until(lambda: settings(spy) == {"volume": 55, "mic_gain": 120, "mute": False})
            assert " 55%" in sound.pactl("get-sink-volume", "speaker")
            assert "120%" in sound.pactl("get-source-volume", "microphone")
            assert "150" in spy.wait_json("errors")["error"]
            run.stop(signal.SIGKILL)
        spy.wait("nodes/desk/status", "offline")
        sound.pactl("set-sink-volume", "speaker", "100%")
        with desk(sound.env):
            assert " 55%" in sound.pactl("get-sink-volume", "speaker")


def test_a_face_learns_what_the_system_has_muted(mosquitto, desk):
    with SoundServer() as sound, Spy(mosquitto.port) as spy:
        sound.pactl("set-sink-mute", "speaker", "1")
        sound.pactl("set-source-mute", "microphone", "1")
        with desk(sound.env) as run:

            def muted():
                return httpx.get(f"{run.address}/control/state").json()["system_muted"]

            wait_until(lambda: muted() == ["speaker", "microphone"])
            sound.pactl("set-sink-mute", "speaker", "0")
            # Any command makes the node look again at once.
            spy.send("nodes/desk/cmd/mic_gain", "90")
            wait_until(lambda: muted() == ["microphone"])
            assert "yes" in sound.pactl("get-source-mute", "microphone")


def test_a_speakers_monitor_is_no_microphone(mosquitto, desk):
    with SoundServer() as sound, Spy(mosquitto.port) as spy:
        sound.pactl("unload-module", "module-remap-source")
        with desk(sound.env):
            spy.wait("nodes/desk/status", "online")
            spy.send("nodes/desk/cmd/mic_gain", "10")
            assert "does not offer mic_gain" in spy.wait_json("errors")["error"]


def test_a_damaged_file_starts_the_node_muted(mosquitto, desk):
    state_folder().mkdir(parents=True)
    (state_folder() / "assistant.desk.json").write_text('{"mute": tr')
    with SoundServer() as sound, Spy(mosquitto.port) as spy, desk(sound.env) as run:
        wait_until(lambda: settings(spy).get("mute"))
        assert "starting muted" in run.output


def test_with_no_audio_anywhere_say_and_push_to_talk_are_refused(mosquitto):
    with Spy(mosquitto.port) as spy, Serving(url=mosquitto.url):
        spy.wait("status", "online")
        spy.send("cmd/say", "hello")
        spy.send("nodes/attic/cmd/ptt", "start")
        wait_until(lambda: len(spy.json("errors")) >= 2)
        assert "no node can speak" in str(spy.all("errors")) and "attic is not connected" in str(
            spy.all("errors")
        )
