"""Scripted tabs as the rooms of a real `embody run` that has no sound card."""

import time
from pathlib import Path

import httpx
import numpy as np
import pytest

from tests.peers.brokers import Broker
from tests.peers.embody import Serving
from tests.peers.listening_node import clip
from tests.peers.spy import Spy
from tests.peers.tab import Tab
from tests.peers.waiting import wait_until

STORY = "Once upon a time there was a small robot that lived in a kitchen. " * 6


@pytest.fixture(scope="module")
def body(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rooms")
    (folder / "config.yaml").write_text("voice: {provider: piper}\nnode: {id: desk}")
    env = {
        "XDG_STATE_HOME": str(folder),
        "XDG_CONFIG_HOME": str(folder),
        "HERMES_HOME": str(folder / "no-hermes"),
        "ALSA_CONFIG_PATH": str(Path(__file__).parent / "data" / "no-devices.alsa"),
        "PULSE_SERVER": f"unix:{folder}/no-pulse",
    }
    with (
        Broker.mosquitto(folder) as broker,
        Spy(broker.port) as spy,
        Serving("run", "--config", folder / "config.yaml", url=broker.url, env=env) as run,
    ):
        yield run, spy
        assert "Traceback" not in run.output, run.output


def test_a_tab_is_heard_and_its_controls_are_its_own(body):
    run, spy = body
    with Tab(run.port, "Attic") as tab:
        tab.wait_for_voice()
        plain = httpx.get(f"{run.address}/control/state", trust_env=False).json()
        assert "attic" in plain["nodes"] and plain["node"] != "attic"
        tab.control("volume", value=30)
        wait_until(lambda: tab.latest("gain")["value"] < 0.5)
        tab.control("ptt", action="start")
        tab.say(clip("what_time_is_it"))
        wait_until(lambda: tab.said_at, 30, lambda: run.output)
        tab.control("ptt", action="stop")
        assert "time" in tab.wait("heard")["text"].lower()
        tab.control("ptt", action="start")
        tab.wait("microphone", open=True)
        tab.control("mic_mute", muted=True)
        tab.wait("microphone", open=False)
        tab.control("stop")
        spy.wait_json("cmd/stop", node="attic")


def test_speech_goes_to_one_tab_and_outlasts_a_reload(body):
    run, spy = body
    with Tab(run.port, "hall") as hall:
        with Tab(run.port, "den") as den:
            den.wait_for_voice()
            den.control("say", text=STORY)
            den.wait("said")
            wait_until(lambda: len(den.all("audio")) > 8, 60)
            members = {name for name, report in spy.members().items() if report.get("node") == "den"}
        with Tab(run.port, "den") as reloaded:
            reloaded.wait("audio")
            # The sentence that was cut begins again.
            assert reloaded.all("audio")[0]["at"] > den.latest("audio")["at"]
            reloaded.wait("said")
            assert reloaded.all("said")[0]["text"] in [each["text"] for each in den.all("said")]
            assert max(np.abs(each["samples"]).max() for each in den.all("audio")) > 0.1
            assert members <= spy.members().keys()
            flushes = len(reloaded.all("flush"))
            reloaded.control("stop")
            wait_until(lambda: len(reloaded.all("flush")) > flushes)
        assert not hall.all("audio") and not hall.all("said")


def test_tabs_that_fall_silent_leave_nothing_listening_or_speaking(body):
    run, spy = body

    def is_doing(node, what):
        return spy.json(f"nodes/{node}/settings")[-1][what]

    with Tab(run.port, "porch") as porch, Tab(run.port, "shed") as shed:
        porch.wait_for_voice()
        shed.wait_for_voice()
        shed.control("say", text=STORY)
        wait_until(lambda: is_doing("shed", "speaking"), 60)
        porch.control("ptt", action="start")
        wait_until(lambda: is_doing("porch", "listening"))
        time.sleep(0.2)
        porch.is_frozen = shed.is_frozen = True
        wait_until(lambda: not porch.is_connected and not shed.is_connected, 20)
        wait_until(lambda: not is_doing("porch", "listening"))
        wait_until(lambda: not {"porch", "shed"} & {each.get("node") for each in spy.members().values()}, 30)
        assert spy.latest("state") not in ("listening", "speaking")
