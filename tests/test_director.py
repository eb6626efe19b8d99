"""Members and the director, on Mosquitto and on the embedded broker."""

import json
import os
import resource
import signal
import time
from contextlib import ExitStack

import pytest
import trustme

from embody_mqtt.bus.client import Client
from embody_mqtt.errors import BrokerError
from embody_mqtt.home_assistant import discovery
from embody_mqtt.protocol.commands import SetSleep, SetState
from embody_mqtt.protocol.report import Rank
from tests.peers.brokers import Broker, free_port, is_listening
from tests.peers.members import QUICK, config_for, member, member_process
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until


@pytest.fixture
def director(broker, spy):
    with member(broker.url, config={"persona": {"name": "미니"}, "face": {"mood_hold": 0.5}}) as running:
        spy.wait("status", "online")
        yield running


def test_the_persona_is_retained_and_true_after_the_last_member_leaves(broker, spy):
    with member(broker.url, state="working", tool="web_search"):
        spy.wait("status", "online")
        retained = spy.retained()
    assert json.loads(retained["snapshot"]) == {
        "state": "working",
        "mood": "neutral",
        "expression": "thinking",
        "tool": "web_search",
        "label": "using web search…",
        "sleep": False,
        "question": None,
        "agent": True,
        "sleep_count": 0,
    }
    assert [retained[topic] for topic in ("state", "tool", "sleep", "question")] == [
        "working",
        "web_search",
        "OFF",
        "none",
    ]
    assert json.loads(retained["info"])["protocol"] == 1
    after = spy.retained()
    assert [after[topic] for topic in ("status", "state", "tool")] == ["offline", "away", "none"]
    assert not [topic for topic in after if topic.startswith("members/")]


def test_two_members_that_leave_together_still_turn_out_the_lights(broker, spy):
    members = [member(broker.url, state="thinking").start() for _ in range(2)]
    wait_until(lambda: all(each.seen[-1:] == ["thinking"] and each.is_ready for each in members))
    for each in members:
        each.loop.call(lambda each=each: each._leave(lambda: None))
    spy.wait("status", "offline")
    assert spy.latest("state") == "away"
    for each in members:
        each.stop()


def test_commands_take_effect_and_expire(director, spy):
    assert spy.latest("label") == "미니"
    spy.send("cmd/state", {"state": "Working", "tool": "backup", "label": "copying…", "ttl": 0.5})
    spy.wait("state", "working")
    assert (spy.latest("tool"), spy.latest("label")) == ("backup", "copying…")
    spy.wait("state", "away")
    spy.send("cmd/mood", " HAPPY\n")
    spy.wait("expression", "happy")
    spy.wait("mood", "neutral")
    spy.send("cmd/expression", "goofy")
    spy.wait("expression", "goofy")
    spy.send("cmd/touch", "nose")
    spy.wait("mood", "surprised")
    spy.wait_json("event", event_type="touched", zone="nose")
    spy.send("cmd/sleep", "on")
    spy.wait("state", "sleeping")


def test_a_bad_command_changes_nothing_and_gets_one_error(director, broker, spy):
    with member(broker.url, rank=Rank.CLI) as other:
        wait_until(lambda: other.is_ready)
        before = spy.latest("snapshot")
        spy.send("cmd/mood", "")
        spy.send("cmd/mood", "grumpy")
        spy.send("cmd/state", "idle")
        spy.wait("state", "idle")
    (error,) = spy.json("errors")
    assert error["topic"] == "embody/assistant/cmd/mood" and "happy" in error["error"]
    assert spy.changes("snapshot")[0] == before and spy.changes("mood") == ["neutral"]


def test_no_payload_stops_a_member(director, spy):
    junk = [
        b"\xff\x00",
        b"null",
        b"[" * 9999,
        b'{"kind": "x", "state": 3}',
        b'{"ttl": 1e999}',
        b"x" * 999_999,
    ]
    for topic in (
        "cmd/state",
        "cmd/é",
        "members/x",
        f"members/{director.id}",
        "snapshot",
        "roll",
        "heartbeat",
    ):
        for payload in junk:
            spy.send(topic, payload)
    spy.send("cmd/state", "thinking")
    spy.wait("state", "thinking")
    assert director.seen == ["away", "thinking"]


def test_what_a_dead_member_left_behind_is_not_believed(broker, spy):
    spy.send("members/ghost", {"kind": "agent", "rank": 9, "ready": True, "state": "working"}, retain=True)
    spy.send("cmd/sleep", "ON", retain=True)
    with member(broker.url, state="idle"):
        spy.wait("members/ghost", "")
        assert spy.changes("state") == ["idle"]


def test_stale_retained_topics_do_not_count_without_a_heartbeat(broker, spy):
    spy.send("status", "online", retain=True)
    spy.send("snapshot", {"state": "working"}, retain=True)
    with Client(config_for(broker.url)) as client:
        assert client.roll_call().snapshot is None


def test_spoilt_topics_and_a_cleared_report_are_repaired(director, spy):
    for topic, lie in (("state", "working"), ("status", "offline"), (f"members/{director.id}", "")):
        spy.send(topic, lie, retain=True)
        wait_until(lambda topic=topic, lie=lie: spy.all(topic)[-2:-1] == [lie])
    retained = spy.retained()
    assert (retained["state"], retained["status"]) == ("away", "online")
    assert f"members/{director.id}" in retained


def test_a_hand_over_loses_nothing_and_never_goes_offline(broker, spy):
    with member(broker.url, rank=Rank.CLI, state="idle") as cli:
        spy.wait("status", "online")
        spy.send("cmd/mood", {"mood": "loving", "ttl": 60})
        spy.send("cmd/sleep", "ON")
        spy.send("cmd/state", {"state": "working", "tool": "backup"})
        spy.wait("tool", "backup")
        before = spy.latest("snapshot")
        spy.forget()
        with member(broker.url) as run:
            spy.wait("heartbeat", run.id)
            wait_until(lambda: not cli.is_directing)
        spy.wait("heartbeat", cli.id)
        assert (spy.changes("snapshot"), spy.changes("status")) == ([before], ["online"])


def test_a_member_with_a_narrow_login_never_directs(broker, spy):
    with member(broker.url, config={"director": False}) as mirror:
        wait_until(lambda: mirror.is_ready)
    assert spy.all("status") == [] and mirror.seen == []


def test_night_mode_survives_a_restart(broker, spy, tmp_path):
    with member(broker.url, sleep_file=tmp_path / "state" / "sleep"):
        spy.wait("status", "online")
        spy.send("cmd/sleep", "ON")
        spy.wait("state", "sleeping")
    with member(broker.url, sleep_file=tmp_path / "state" / "sleep") as again:
        assert wait_until(lambda: again.seen) == ["sleeping"]


def test_the_newest_night_mode_wins_whoever_restarts(mosquitto, tmp_path):
    file = tmp_path / "sleep"

    def starts_asleep(sleep_file, then=None):
        with member(mosquitto.url, sleep_file=sleep_file) as ours:
            first = wait_until(lambda: ours.seen)[0]
            if then is not None:
                ours.send(SetSleep(sleep=then))
                wait_until(lambda: ours.snapshot.sleep == then)
        return first == "sleeping"

    # The last release left an empty file. An agent alone has none.
    file.touch()
    assert starts_asleep(file)
    assert starts_asleep(None, then=False)
    assert not starts_asleep(file, then=True)
    assert starts_asleep(None)
    with Spy(mosquitto.port) as spy:
        saved = wait_until(lambda: spy.latest("snapshot"))
        assert starts_asleep(file, then=False)
        # After a power cut, the broker has what it last wrote to its disk.
        spy.send("snapshot", saved, retain=True)
    assert not starts_asleep(file)

    # A command to a member that knows nothing beats what is days old, however often that was switched.
    with Spy(mosquitto.port) as spy:
        spy.send("snapshot", "", retain=True)
    (tmp_path / "old").touch()
    os.utime(tmp_path / "old", (time.time() - 86400,) * 2)
    assert not starts_asleep(None, then=False)
    assert not starts_asleep(tmp_path / "old")


def test_a_say_that_nothing_can_say_is_refused_and_its_sender_can_tell(mosquitto):
    with member(mosquitto.url) as ours, Spy(mosquitto.port) as spy:
        wait_until(lambda: ours.seen)

        def outcome(say_id, **fields):
            spy.send("cmd/say", {"text": "Dinner.", "id": say_id, **fields})
            error = spy.wait_json(f"answers/{say_id}")["error"]
            return error and spy.wait_json("errors", error=error)["error"]

        assert "no node can speak" in outcome("a", node="all")
        with member(mosquitto.url, Rank.NEVER, node="desk", abilities=("speak",)):
            wait_until(lambda: ours.roster.speaker_for(None))
            assert outcome("b") is None and "attic is not connected" in outcome("c", node="attic")
            spy.send("cmd/sleep", "ON")
            assert "night mode" in outcome("d") and outcome("e", urgent=True) is None
        assert len(spy.all("errors")) == 3


def test_a_node_that_is_gone_for_good_leaves_nothing_behind(mosquitto, monkeypatch):
    monkeypatch.setattr(discovery, "_LOAD_SECONDS", 0)
    monkeypatch.setattr(discovery, "_LEAST_ABSENCE", 0.01)
    today, names = discovery._today(), ("old", "recent", "cleared", "deleted")

    def visit(name):
        with member(mosquitto.url, Rank.NEVER, node=name, abilities=("volume",)):
            spy.send(f"nodes/{name}/settings", {"volume": 5}, retain=True)
            devices.wait_json(f"{name}/config")
        spy.wait(f"nodes/{name}/status", "offline")

    def wait_gone(name):
        devices.wait(f"{name}/config", "")
        for leaf in ("settings", "status"):
            spy.wait(f"nodes/{name}/{leaf}", "")

    with Spy(mosquitto.port) as spy, Spy(mosquitto.port, "homeassistant/device/embody_assistant/") as devices:
        with member(mosquitto.url):
            for name in names:
                monkeypatch.setattr(discovery, "_today", lambda name=name: today + (name != "old"))
                visit(name)
            spy.send("nodes/cleared/status", "", retain=True)
            devices.send("deleted/config", "", retain=True)
            wait_gone("cleared")
            wait_gone("deleted")
        monkeypatch.setattr(discovery, "_today", lambda: today + 15)
        with member(mosquitto.url):
            wait_gone("old")
        assert devices.latest("recent/config")


def test_a_killed_director_is_replaced(broker, spy):
    with member_process(broker.url, Rank.RUN, "working") as run:
        spy.wait("state", "working", timeout=30)
        with member(broker.url, rank=Rank.CLI, state="idle", timing=QUICK) as cli:
            wait_until(lambda: cli.is_ready)
            run.kill()
            spy.wait("state", "idle")
            assert spy.retained()["status"] == "online"


def test_a_frozen_director_is_replaced_and_replays_nothing_when_it_wakes(broker, spy):
    with member_process(broker.url, Rank.RUN, "working") as run:
        spy.wait("state", "working", timeout=30)
        with member(broker.url, rank=Rank.CLI, state="idle", timing=QUICK) as cli:
            wait_until(lambda: cli.is_ready)
            run.send_signal(signal.SIGSTOP)
            spy.send("cmd/mood", {"mood": "sad", "ttl": 1})
            spy.wait("state", "idle")
            assert cli.seen[-3:] == ["working", "lost", "idle"]
            spy.forget()
            run.send_signal(signal.SIGCONT)
            spy.wait("state", "working")
            assert "sad" not in spy.all("mood")


def test_after_a_broker_restart_only_the_newest_state_is_sent(broker, spy):
    with member(broker.url) as run, member(broker.url, rank=Rank.CLI, state="idle") as cli:
        wait_until(lambda: run.seen[-1:] == ["idle"])
        broker.kill()
        wait_until(lambda: run.seen[-1] == "lost")
        for state in ("working", "waiting", "thinking"):
            cli.update(state=state)
        broker.start()
        wait_until(lambda: run.seen[-1] != "lost")
        assert run.seen[-2:] == ["lost", "thinking"]
        assert spy.retained()["state"] == "thinking"


def test_a_frozen_broker_shows_as_lost_and_does_not_hold_up_an_exit(broker):
    with member(broker.url, state="idle", timing=QUICK) as agent:
        wait_until(lambda: agent.seen == ["idle"])
        broker.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: agent.seen == ["idle", "lost"])


def test_one_shot_clients_lose_no_command(director, broker, spy):
    for n in range(30):
        with Client(config_for(broker.url)) as client:
            client.send(SetState(state="working", tool=f"tool{n}"))
        time.sleep(0.005)
    spy.wait("tool", "tool29")
    assert spy.changes("tool") == ["none", *(f"tool{n}" for n in range(30))]


def test_a_process_with_many_open_files_connects(mosquitto):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
    descriptors = [os.dup(1) for _ in range(1100)]
    try:
        with member(mosquitto.url, state="idle") as agent:
            assert wait_until(lambda: agent.seen) == ["idle"]
    finally:
        for descriptor in descriptors:
            os.close(descriptor)


def test_a_missing_broker_is_one_clear_line():
    with pytest.raises(
        BrokerError, match=r"^cannot reach the broker at mqtt://127.0.0.1:\d+ .*mqtt.url$"
    ) as error:
        Client(config_for(f"mqtt://me:secret@127.0.0.1:{free_port()}")).__enter__()
    assert "secret" not in str(error.value)


def test_tls(tmp_path):
    authority = trustme.CA()
    ca, key = tmp_path / "ca.pem", tmp_path / "server.pem"
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(key)
    # Started as root, Mosquitto would become a user who cannot read the test's folder.
    plain = free_port()
    settings = f"certfile {key}\nkeyfile {key}\nallow_anonymous true\nuser root\nlistener {plain} 127.0.0.1"
    with Broker.mosquitto(tmp_path, settings) as broker, ExitStack() as stack:
        wait_until(lambda: is_listening(plain))
        spy = stack.enter_context(Spy(plain))
        url = f"mqtts://127.0.0.1:{broker.port}"
        with member(url, state="idle", config={"mqtt": {"ca_file": str(ca)}}):
            spy.wait("state", "idle")
            spy.send("cmd/state", {"state": "working", "padding": "x" * 100_000})
            spy.wait("state", "working")
        with pytest.raises(BrokerError, match=r"cannot trust .*mqtt.ca_file"):
            Client(config_for(url)).__enter__()
        with pytest.raises(BrokerError, match="mqtts://"):
            Client(config_for(broker.url)).__enter__()
