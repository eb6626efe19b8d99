import json
import os
import subprocess
import sys

import numpy as np
import pytest

from embody_mqtt.config import default_config_path, load_config, state_folder
from embody_mqtt.doctor import voice
from embody_mqtt.doctor.findings import Setup
from embody_mqtt.node.saved import SavedSettings
from tests.peers.sound import RATE, SoundServer

pytestmark = pytest.mark.xdist_group("doctor-voice")

# PortAudio reads its environment once, so each examination has a process of its own.
PROBE = """
from embody_mqtt.config import load_config
from embody_mqtt.doctor import Setup, voice
for each in voice.probe(Setup(load_config(None))):
    print(each.level, each.text, each.cure or "")
"""


@pytest.fixture(scope="module")
def sound():
    with SoundServer() as server:
        yield server


def configure(**sections):
    default_config_path().parent.mkdir(parents=True, exist_ok=True)
    default_config_path().write_text(json.dumps({"node": {"id": "den"}, **sections}))


def examine(sound=None, **sections):
    configure(**sections)
    env = {**os.environ, **(sound.env if sound else {})}
    return subprocess.check_output([sys.executable, "-c", PROBE], env=env, text=True, timeout=60)


def test_a_quiet_room_passes_and_the_devices_and_engines_are_named(sound, tmp_path):
    hiss = np.random.default_rng(0).normal(0, 0.0003, 60 * RATE).astype("<f4")
    hiss.tofile(path := tmp_path / "hiss.raw")
    argv = ["pacat", "--device=room", "--raw", "--format=float32le", f"--rate={RATE}", "--channels=1"]
    with subprocess.Popen([*argv, "--latency-msec=10", path], env={**os.environ, **sound.env}) as room:
        try:
            report = examine(sound, voice={"provider": "system"})
        finally:
            room.kill()
    assert all(line.startswith("ok") for line in report.splitlines()), report
    for words in ("speaker, room", "microphone;", "is live", "speaks with system", "with whisper base"):
        assert words in report


def test_digital_silence_is_a_dead_microphone(sound):
    assert "FAILED the microphone is dead: it sends digital silence Check" in examine(sound)


def test_a_muted_node_keeps_its_microphone_closed(sound):
    def streams_so_far():
        """The server numbers its streams in order. PortAudio opens some just to list devices."""
        with sound.recording("microphone"):
            return int(sound.pactl("list", "short", "source-outputs").splitlines()[-1].split()[0])

    SavedSettings(state_folder() / "assistant.den.json").save(mute=True)
    first = streams_so_far()
    listing = [sys.executable, "-c", "import sounddevice"]
    subprocess.run(listing, env={**os.environ, **sound.env}, check=True)
    second = streams_so_far()
    report = examine(sound)
    assert "advice this node is muted" in report and "FAILED" not in report
    assert streams_so_far() - second == second - first


def test_no_device_is_advice(tmp_path, monkeypatch):
    # PortAudio aborts on an empty one.
    (tmp_path / "alsa.conf").write_text("pcm.none { type hw }\n")
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    report = examine()
    assert "advice there is no speaker" in report and "advice there is no microphone" in report
    assert "FAILED" not in report


def test_what_the_configuration_names_must_be_there(sound):
    report = examine(
        sound,
        audio={"device": "kazoo"},
        voice_input={"mic_source": "conch"},
        voice={"provider": "parrot"},
        stt={"engine": "ouija"},
    )
    failures = [line for line in report.splitlines() if line.startswith("FAILED")]
    keys = ["audio.device", "voice_input.mic_source", "voice.provider", "stt.engine"]
    assert all(key in line for key, line in zip(keys, failures, strict=True)), report


@pytest.mark.parametrize(("device", "level"), [(None, "advice"), ("kazoo", "FAILED")])
def test_without_the_extra(monkeypatch, device, level):
    monkeypatch.setitem(sys.modules, "sounddevice", None)
    configure(audio={"device": device})
    (finding,) = voice.probe(Setup(load_config(None)))
    assert finding.level == level and "install the extra `voice`" in finding.cure
