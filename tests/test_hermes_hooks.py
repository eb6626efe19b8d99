"""The installed plugin in real Hermes, on real Mosquitto, with no other process of ours."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from embody_mqtt.protocol.report import Rank
from tests.peers.brokers import Broker
from tests.peers.hermes import PATIENCE, Hermes
from tests.peers.members import member
from tests.peers.scripted_model import REPLY, Script, shell
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("hermes-hooks")]


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chat")
    with Broker.mosquitto(folder) as broker, Spy(broker.port) as spy, Hermes(folder, broker.url) as hermes:
        hermes.install(face={"mood_hold": 0.5}, agent={"trust_anonymous_broker": True, "allow_approve": True})
        chat = hermes.chat()
        spy.wait("state", "idle", PATIENCE)
        yield SimpleNamespace(spy=spy, model=hermes.model, chat=chat, hermes=hermes)


@pytest.fixture
def live(session):
    session.spy.forget()
    return session


def states_until_idle(spy):
    spy.wait("state", "idle", PATIENCE)
    return spy.changes("state")


def test_a_turn_with_a_tool(live):
    live.model.scripts["cheer"] = shell("echo SECRET_ARGUMENT", reply="Wonderful, it all worked! 🎉")
    live.chat.type("go @cheer")
    assert states_until_idle(live.spy) == ["thinking", "working", "thinking", "speaking", "idle"]
    assert live.spy.changes("tool") == ["terminal", "none"]
    assert "running a command…" in live.spy.changes("label")
    live.spy.wait("mood", "neutral")
    assert live.spy.changes("mood")[0] in ("happy", "excited")
    assert [event["event_type"] for event in live.spy.json("event")] == ["turn_finished"]
    assert "SECRET_ARGUMENT" not in str(live.spy.messages)
    assert live.model.requests[-1].prompt == "go @cheer"
    assert [(each["text"], each["final"]) for each in live.spy.json("reply")] == [
        ("Wonderful, it all worked! 🎉", True)
    ]


def test_parallel_tools_are_one_stretch_of_work(live):
    live.chat.type("go @parallel")
    assert states_until_idle(live.spy) == ["thinking", "working", "thinking", "speaking", "idle"]


def test_an_api_failure_that_fires_no_end_hook(live):
    live.chat.type("go @e400")
    assert states_until_idle(live.spy) == ["thinking", "error", "idle"]
    assert [event["event_type"] for event in live.spy.json("event")] == ["turn_failed"]


def test_retries_are_thinking_and_a_stop_between_them_ends_the_turn(live):
    live.chat.type("go @e500")
    live.model.wait_request("@e500")
    time.sleep(1)
    assert live.spy.changes("state") == ["thinking"]
    live.chat.press("\x03")
    assert "speaking" not in states_until_idle(live.spy)


def test_an_interrupt_is_neither_success_nor_failure(live):
    live.chat.type("go @slowtool")
    live.spy.wait("state", "working", PATIENCE)
    live.chat.press("\x03")
    assert not {"speaking", "error"} & set(states_until_idle(live.spy))
    assert live.spy.json("event") == []


@pytest.mark.parametrize(("word", "prompt"), [("danger", "Deny"), ("clarify", "Which colour?")])
def test_a_person_is_needed(live, word, prompt):
    live.chat.type(f"go @{word}")
    live.spy.wait("state", "waiting", PATIENCE)
    assert live.spy.latest("expression") == "alert"
    question = live.spy.question()
    assert (question["kind"], question["answerable"]) == ("notice", False) and "rm -rf" not in question[
        "text"
    ]
    assert ["cli"] in [report.get("unasked") for report in live.spy.members().values()]
    live.chat.wait_for(prompt)
    time.sleep(0.3)
    live.chat.press("\r")
    assert states_until_idle(live.spy)[-3:] == ["thinking", "speaking", "idle"]


def test_the_slash_command(live):
    live.chat.type("/embody status")
    live.chat.wait_for("Asks: allowed")
    live.chat.type("/embody test")
    live.spy.wait_json("cmd/say")
    assert live.spy.json("cmd/mood")[0]["mood"] == "happy"


def test_asks_and_stop_reach_the_chat(live):
    spy = live.spy
    first, second = spy.ask("/yolo"), spy.ask("go @slowtool")
    assert spy.answer(first)["text"] == REPLY and live.model.wait_request("/yolo")
    spy.wait("state", "working", PATIENCE)
    spy.send("cmd/stop", "stop")
    assert spy.answer(second)["stopped"]
    spy.wait("state", "idle")

    spy.send("cmd/conversation", "new")
    assert spy.answer(spy.ask("afresh"))["text"] == REPLY
    assert "/yolo" not in str(live.model.wait_request("afresh").body["messages"])
    spy.wait("state", "idle")


def test_the_chat_is_told_an_asks_room_and_stores_none_of_it(live):
    live.spy.answer(live.spy.ask("where am I", node="scullery"))
    assert '"scullery"' in live.model.wait_request("where am I").body["messages"][0]["content"]
    live.spy.wait("state", "idle")
    live.spy.forget()
    live.chat.type("typed at the desk")
    assert "scullery" not in str(live.model.wait_request("typed at the desk").body["messages"])
    states_until_idle(live.spy)
    assert "where am I" in live.hermes.stored and "scullery" not in live.hermes.stored


def test_a_stop_takes_the_chats_question_down(live):
    live.model.scripts["shape"] = Script(
        calls=(("clarify", {"question": "Which shape?", "choices": ["cube"]}),)
    )
    live.spy.ask("go @shape")
    live.chat.wait_for("cube")
    live.spy.send("cmd/stop", "stop")
    assert live.spy.answer(live.spy.ask("something else @plain"), 60)["text"] == REPLY
    assert not any(each.word == "shape" and each.after_tools for each in live.model.requests)
    live.spy.wait("state", "idle")


@pytest.mark.parametrize("way", ["deny", "stop"])
def test_a_body_refuses_the_chats_approval(live, way):
    spy, victim = live.spy, live.hermes.workspace / f"kept-by-{way}"
    victim.mkdir()
    live.model.scripts["wipe"] = shell(f"rm -rf {victim}")
    ask, question = spy.ask("go @wipe"), spy.question()
    assert (question["text"], question["choices"]) == ("Hermes needs an approval in its terminal.", ["deny"])
    assert ask in [report.get("question_ask") for report in spy.members().values()]
    spy.send("cmd/answer", f"{question['id']} approve")
    spy.send(f"cmd/{way}", {"id": ask} if way == "stop" else "deny")
    assert spy.answer(ask)["stopped"] == (way == "stop")
    spy.wait("state", "idle", PATIENCE)
    assert victim.exists() and spy.latest("question") == "none"


def test_a_subagent_that_outlives_its_parent(live):
    with live.model.hold("child job", after_tools=True) as child:
        live.chat.type("go @sub")
        child.wait()
        live.spy.wait_json("event", PATIENCE, event_type="turn_finished")
        live.spy.wait("state", "speaking")
        live.spy.wait("state", "thinking")
        assert "idle" not in live.spy.changes("state")
    # Its result starts a second turn of the parent. The child's own end is no news.
    wait_until(lambda: len(live.spy.json("event")) == 2, PATIENCE)
    live.spy.wait("state", "idle")
    assert [event["platform"] for event in live.spy.json("event")] == ["cli", "cli"]


def test_a_gateway_with_a_cron_job_beside_the_chat(live):
    hermes, spy = live.hermes, live.spy
    due = datetime.now(UTC).isoformat(timespec="seconds")
    assert hermes.run("cron", "create", due, "cron job @tool").returncode == 0
    assert len({topic for topic, _ in spy.messages if topic.startswith("members/")}) <= 1, "it connected"

    with hermes.model.hold("cron job", after_tools=True) as job:
        gateway = hermes.gateway()
        job.wait()
        spy.wait("state", "thinking")
        (director,) = [name for name, report in spy.members().items() if report["rank"] == Rank.GATEWAY]
        spy.wait("heartbeat", director)
        # The chat's whole turn passes while the job is still open.
        live.chat.type("go @tool")
        spy.wait_json("event", PATIENCE, platform="cli")
        spy.wait("state", "thinking")
    spy.wait_json("event", PATIENCE, platform="cron", event_type="turn_finished")
    gateway.stop()
    wait_until(lambda: spy.latest("heartbeat") != director)
    spy.wait("state", "idle")
    assert "away" not in spy.all("state")


def test_a_background_review_is_never_shown(mosquitto, tmp_path):
    config = {
        "memory": {"nudge_interval": 1},
        "platform_toolsets": {"cli": ["terminal", "memory"]},
    }
    with Spy(mosquitto.port) as spy, Hermes(tmp_path, mosquitto.url, config) as hermes:
        hermes.model.scripts[""] = Script()
        with hermes.model.hold("Review the conversation") as review:
            hermes.install().chat().type("hello")
            review.wait()
            spy.wait("state", "speaking")
            spy.wait("state", "idle")
            spy.forget()
        time.sleep(2)
        assert spy.all("state") == spy.all("event") == []


@pytest.mark.parametrize("one_shot", [("-z",), ("chat", "-Q", "-q")], ids=["z", "q"])
def test_a_one_shot_run_leaves_the_truth_behind(mosquitto, tmp_path, one_shot):
    with Spy(mosquitto.port) as spy, Hermes(tmp_path, mosquitto.url) as hermes:
        assert "scripted model" in hermes.install().run(*one_shot, "go @tool").stdout
        assert {"thinking", "working"} <= set(spy.changes("state"))
        retained = spy.retained()
        assert (retained["state"], retained["status"], spy.members()) == ("away", "offline", {})


@pytest.mark.parametrize("one_shot", [("-z",), ("chat", "-Q", "-q")], ids=["z", "q"])
def test_a_one_shot_run_whose_model_fails_says_so(mosquitto, tmp_path, one_shot):
    with Spy(mosquitto.port) as spy, Hermes(tmp_path, mosquitto.url) as hermes:
        hermes.install().run(*one_shot, "go @e400")
        spy.wait("status", "offline")
        assert spy.changes("state")[-3:] == ["thinking", "error", "away"]
        assert [event["event_type"] for event in spy.json("event")] == ["turn_failed"]
        assert (spy.retained()["state"], spy.members()) == ("away", {})


def test_the_error_of_a_one_shot_run_stays_on_the_face_after_its_exit(mosquitto, tmp_path):
    with Spy(mosquitto.port) as spy, member(mosquitto.url) as face, Hermes(tmp_path, mosquitto.url) as hermes:
        alone = []
        face.when_members_change.append(
            lambda: (
                alone.append(face.snapshot.state) if face.snapshot and len(face.roster.live) == 1 else None
            )
        )
        hermes.install().run("chat", "-Q", "-q", "go @e400")
        wait_until(lambda: "error" in alone)
        spy.wait("state", "away", PATIENCE)
        assert spy.changes("state")[-3:] == ["thinking", "error", "away"]


def test_a_frozen_broker_does_not_hold_up_a_one_shot_run_that_fails(mosquitto, tmp_path):
    with Spy(mosquitto.port) as spy, Hermes(tmp_path, mosquitto.url) as hermes, ThreadPoolExecutor() as pool:
        with hermes.model.hold("@e400") as call:
            run = pool.submit(hermes.install().run, "chat", "-Q", "-q", "go @e400")
            call.wait()
            spy.wait("state", "thinking", PATIENCE)
            mosquitto.process.send_signal(signal.SIGSTOP)
        try:
            # Sooner than the 20 s after which the plugin would give the broker up.
            assert "Traceback" not in run.result(15).stderr
        finally:
            mosquitto.process.send_signal(signal.SIGCONT)


def test_hermes_works_as_ever_with_no_broker(mosquitto, tmp_path):
    mosquitto.kill()
    with Hermes(tmp_path, mosquitto.url) as hermes:
        done = hermes.install().run("chat", "-Q", "-q", "go @tool")
        assert "scripted model" in done.stdout and "Traceback" not in done.stderr
        assert hermes.log.count("cannot reach the broker") in (1, 2)  # Hermes keeps two logs.
