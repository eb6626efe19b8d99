"""Scheduled jobs' results, with the plugin in this process, on real Mosquitto."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from embody_mqtt_hermes import jobs
from embody_mqtt_hermes.inbox import Inbox
from embody_mqtt_hermes.job_store import JobStore
from embody_mqtt_hermes.plugin import Plugin
from tests.peers.bare_room import room
from tests.peers.members import member
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

SAMPLE = Path(__file__).parent / "data" / "formats" / "hermes-jobs-1"
JOB = "a1b2c3d4e5f6"


@pytest.fixture
def folder(tmp_path):
    """The kitchen has ordered JOB."""
    shutil.copytree(SAMPLE / "rooms", tmp_path / "embody-mqtt" / "jobs" / "rooms")
    return tmp_path / "embody-mqtt" / "jobs"


@pytest.fixture
def spy(mosquitto, monkeypatch):
    monkeypatch.setenv("EMBODY_MQTT_URL", mosquitto.url)
    monkeypatch.setattr(jobs, "_GAP_SECONDS", 0.05)
    with Spy(mosquitto.port) as spy, member(mosquitto.url), room(mosquitto.url, "den"):
        spy.wait("state", "away")
        yield spy


def said(spy, count):
    wait_until(lambda: len(spy.json("cmd/say")) >= count)
    return [(each["text"], each["node"]) for each in spy.json("cmd/say")]


def test_a_result_goes_to_its_room_or_elsewhere_if_that_is_gone(mosquitto, spy, tmp_path, folder):
    with closing(Plugin(tmp_path, Inbox())) as plugin:
        plugin.deliver("Elsewhere.", JOB)
        with room(mosquitto.url, "kitchen"):
            wait_until(lambda: "kitchen" in str(plugin.actions.rooms("")["rooms"]))
            plugin.deliver(f"Cronjob Response: bread\n(job_id: {JOB})\n-----\n\nHere.")
            assert said(spy, 2) == [("Elsewhere.", None), ("Here.", "kitchen")]
            spy.wait_json("reply", text="Here.", node="kitchen", speak=False)


def test_the_night_keeps_results_over_a_restart_and_each_is_said_once(mosquitto, spy, tmp_path, folder):
    spy.send("cmd/sleep", "on")
    spy.wait("state", "sleeping")
    with room(mosquitto.url, "kitchen"):
        with closing(Plugin(tmp_path, Inbox())) as plugin:
            for text in ("One.", "Two.", "One."):
                plugin.deliver(text, JOB)
        assert not spy.all("cmd/say") and not spy.all("reply")
        (folder / "waiting" / "0-damaged.json").write_text("{")
        with closing(Plugin(tmp_path, Inbox())), closing(Plugin(tmp_path, Inbox())):
            spy.send("cmd/sleep", "off")
            assert sorted(said(spy, 2)) == [("One.", "kitchen"), ("Two.", "kitchen")]
    assert len(spy.all("cmd/say")) == 2 and not JobStore(folder).waiting()


def test_a_kept_result_gives_up_on_a_room_that_stays_away(spy, tmp_path, folder, monkeypatch):
    monkeypatch.setattr(jobs, "_RETURN_SECONDS", 0.2)
    shutil.copytree(SAMPLE / "waiting", folder / "waiting")
    with closing(Plugin(tmp_path, Inbox())):
        assert said(spy, 1) == [("The bread is done.", None)]


def test_a_jobs_own_turn_speaks_and_shows_in_its_room(mosquitto, spy, tmp_path, folder):
    (folder.parent / "config.yaml").write_text(json.dumps({"voice": {"speak_platforms": ["cron"]}}))
    inbox, session = Inbox(), f"cron_{JOB}_20260101_070000"
    with room(mosquitto.url, "kitchen"), closing(Plugin(tmp_path, inbox)) as plugin:
        wait_until(lambda: "kitchen" in str(plugin.actions.rooms("").get("rooms")))
        inbox.hook("pre_llm_call")(session_id=session, platform="cron")
        spy.wait("state", "thinking")
        assert plugin.actions.tool("embody_show", {"content": "Bread"}, session) is None
        inbox.hook("post_llm_call")(session_id=session, assistant_response="Done.")
        inbox.hook("on_session_end")(session_id=session, completed=True)
        plugin.deliver("Done.", JOB)
        assert said(spy, 1) == [("Done.", "kitchen")] and spy.json("cmd/show")[0]["node"] == "kitchen"
        assert spy.latest(f"members/{spy.json('cmd/show')[0]['member']}")
