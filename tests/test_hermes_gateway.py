"""Bodies drive a real `hermes gateway run`, on real Mosquitto."""

import base64
import json
import time
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from embody_mqtt.conversation.timers.keeper import Keeper
from tests.peers.bare_room import room
from tests.peers.brokers import Broker
from tests.peers.embody import Running, embody, refusal
from tests.peers.hermes import PATIENCE, Hermes
from tests.peers.members import member
from tests.peers.pretend_node import PretendNode
from tests.peers.scripted_model import REPLY, Script, shell
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("hermes-gateway")]

HERMES = {
    "tts": {"provider": "elevenlabs", "elevenlabs": {"voice_id": "minnie", "api_key": "SECRET_KEY"}},
    "memory": {"provider": "holographic", "nudge_interval": 0},
    "skills": {"creation_nudge_interval": 0},
    "platform_toolsets": {"embody": ["terminal", "clarify", "memory", "delegation", "cronjob"]},
}


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gateway")
    with (
        Broker.mosquitto(folder) as broker,
        Spy(broker.port) as spy,
        member(broker.url),
        room(broker.url, "desk", "the study"),
        room(broker.url, "pi-2", "Scullery"),
        Hermes(folder, broker.url, HERMES) as hermes,
    ):
        hermes.install(
            agent={"trust_anonymous_broker": True, "allow_approve": True},
            voice={"block": True, "language": "de"},
        )
        gateway = hermes.gateway()
        spy.wait_for_agent()
        yield SimpleNamespace(spy=spy, model=hermes.model, hermes=hermes, gateway=gateway, url=broker.url)


@pytest.fixture
def live(session):
    session.spy.forget()
    yield session
    finals = [piece["id"] for piece in session.spy.json("reply") if piece["final"]]
    assert len(finals) == len(set(finals))


def test_a_reply_streams_as_new_text(live):
    live.model.scripts["look"] = shell("sleep 0.3", preamble="Let me look.", pace=0.05)
    ask = live.spy.ask("go @look", node="desk")
    answer = live.spy.answer(ask)
    assert (answer["text"], answer["error"], answer["node"]) == (f"Let me look.\n\n{REPLY}", None, "desk")
    assert len(live.spy.pieces(ask)) > 4 and {piece["id"] for piece in live.spy.json("reply")} == {ask}
    system = live.model.wait_request("@look").body["messages"][0]["content"]
    assert "spoken aloud" in system and "<<<VOICE" in system
    voices = [report["voice"] for report in live.spy.members().values() if "voice" in report]
    assert voices[0]["voice_id"] == "minnie" and "SECRET_KEY" not in str(live.spy.messages)


def test_asks_at_once_each_get_their_own_answer(live):
    answers = {"short": "Hi.", "long": "A long line of text. " * 400 + "End.", "middle": REPLY}
    live.model.scripts |= {word: Script(reply=text) for word, text in answers.items()}
    asks = [live.spy.ask(f"go @{word}") for word in answers]
    assert [live.spy.answer(ask)["text"] for ask in asks] == list(answers.values())


def test_the_command_streams_and_fails_with_the_cause(live):
    assert embody("ask", "hello", url=live.url).stdout == REPLY + "\n"
    assert "400" in refusal("ask", "go @e400", url=live.url)


def test_stop_ends_the_command_that_runs(live):
    mark = live.hermes.workspace / "not-stopped"
    live.model.scripts["long_job"] = shell(f"sleep 3; touch {mark}")
    ask = live.spy.ask("go @long_job")
    live.spy.wait("state", "working", PATIENCE)
    live.spy.send("cmd/stop", "stop")
    assert live.spy.answer(ask)["stopped"]
    live.spy.wait("state", "idle")
    time.sleep(3)
    assert not mark.exists() and len(live.spy.pieces(ask)) == 2


def test_a_barge_in_replaces_the_running_turn(live):
    old = live.spy.ask("go @slow")
    wait_until(lambda: len(live.spy.pieces(old)) > 2, PATIENCE)
    assert live.spy.answer(live.spy.ask("never mind @plain", interrupt=True))["text"] == REPLY
    assert live.spy.answer(old)["stopped"]


@pytest.mark.parametrize("seconds", [0, 0.05, 0.1, 0.2])
def test_a_barge_in_while_hermes_gets_ready_stops_the_turn_too(live, seconds):
    mark = live.hermes.workspace / f"too-early-{seconds}"
    live.model.scripts["early"] = shell(f"touch {mark}", preamble="Wait. " * 40, pace=0.5)
    live.spy.ask("go @early")
    time.sleep(seconds)
    assert live.spy.answer(live.spy.ask("never mind @plain", interrupt=True))["text"] == REPLY
    live.spy.wait("state", "idle", PATIENCE)
    assert not mark.exists()


def test_a_stop_takes_a_question_down_and_the_next_ask_is_answered(live):
    live.spy.ask("go @clarify")
    live.spy.question()
    live.spy.send("cmd/stop", "stop")
    live.spy.wait("question", "none")
    live.spy.ask("go @clarify")
    live.spy.question()
    assert live.spy.answer(live.spy.ask("never mind @plain", interrupt=True))["text"] == REPLY


def test_a_stop_reaches_a_subagent_and_its_report_stays_in_the_room(live):
    mark = live.hermes.workspace / "delegated"
    live.model.scripts |= {"helper": shell(f"touch {mark}")}
    live.model.scripts["hand_over"] = Script(calls=(("delegate_task", {"goal": "small job @helper"}),))
    with live.model.hold("small job", after_tools=False) as child:
        ask = live.spy.ask("go @hand_over", node="kitchen", speak=False)
        child.wait()
        live.spy.answer(ask)
        live.spy.send("cmd/stop", "stop")
        # Hermes's report of the stop quotes the goal, so it is held too.
        live.model.wait_request("ASYNC DELEGATION")
    report = wait_until(
        lambda: [each for each in live.spy.json("reply") if each["final"] and each["id"] != ask], PATIENCE
    )[0]
    assert (report["node"], report["speak"]) == ("kitchen", False) and not mark.exists()


def test_a_file_tag_is_no_text(live):
    live.model.scripts["file"] = Script(
        reply="Here is the poem, read aloud. MEDIA:/tmp/poem.mp3\nEnjoy it.", pace=0.1
    )
    assert live.spy.answer(live.spy.ask("go @file"))["text"].split() == [
        "Here",
        "is",
        "the",
        "poem,",
        "read",
        "aloud.",
        "Enjoy",
        "it.",
    ]


def test_a_turn_with_no_reply_is_an_error(live):
    live.model.scripts["empty"] = Script(reply="")
    answer = live.spy.answer(live.spy.ask("go @empty"))
    assert "no reply" in answer["error"] and not answer["text"]
    live.spy.wait_json("event", event_type="turn_failed")


def dangerous(live):
    """Asks for a command that needs approval. Returns the ask, the question and what it would delete."""
    victim = live.hermes.workspace / "disposable"
    victim.mkdir(exist_ok=True)
    live.model.scripts["wipe"] = shell(f"API_TOKEN=sk-abcdefghijklmnopqrstuvwxyz rm -rf {victim}")
    return live.spy.ask("go @wipe"), live.spy.question(), victim


def test_no_ask_grants_an_approval_or_switches_them_off(live):
    spy = live.spy
    assert spy.answer(spy.ask("/yolo"))["text"] == REPLY
    ask, question, victim = dangerous(live)
    assert question["kind"] == "approval" and "rm -rf" in question["text"] and question["expires_in"] > 30
    assert "abcdefghijklmnop" not in str(spy.messages)
    tries = [spy.ask(text) for text in ("yes", "/approve", " /approve always", "restart gateway")]
    spy.send("cmd/answer", "wrong approve")
    time.sleep(1)
    assert spy.question()["id"] == question["id"]
    spy.send("cmd/answer", f"{question['id']} deny")
    assert all(spy.answer(each)["text"] == REPLY for each in (ask, *tries))

    dangerous(live)
    assert spy.answer(spy.ask("yes", interrupt=True))["text"] == REPLY
    spy.wait("question", "none")
    assert victim.exists()


def test_an_approval_by_its_id_runs_the_command(live):
    ask, question, victim = dangerous(live)
    live.spy.send("cmd/answer", f"{question['id']} approve")
    assert live.spy.answer(ask)["text"] == REPLY and not victim.exists()
    assert live.spy.latest("question") == "none"


@pytest.mark.parametrize("start", ["API_TOKEN=x;>hidden-by-the-mask", "touch sk-abcdefghijklmnopqrstuvwxyz;"])
def test_a_command_that_hermes_masks_too_well_can_only_be_denied(live, start):
    victim = live.hermes.workspace / "precious"
    victim.mkdir(exist_ok=True)
    live.model.scripts["masked"] = shell(f"{start} rm -rf {victim}")
    ask, question = live.spy.ask("go @masked"), live.spy.question()
    assert (question["kind"], question["choices"]) == ("notice", ["deny"]) and "rm -rf" in question["text"]
    for choice in ("approve", "deny"):
        live.spy.send("cmd/answer", f"{question['id']} {choice}")
    assert live.spy.answer(ask)["text"] == REPLY and victim.exists()
    assert "abcdefghijklmnop" not in str(live.spy.messages)


def test_a_clarifying_question_is_answered_from_a_body(live):
    ask = live.spy.ask("go @clarify")
    question = live.spy.question()
    assert (question["text"], question["choices"]) == ("Which colour?", ["red", "blue"])
    live.spy.send("cmd/answer", f"{question['id']} Blue")
    assert live.spy.answer(ask)["text"] == REPLY
    assert '"user_response": "blue"' in live.model.requests[-1].body["messages"][-1]["content"]


def test_the_agents_tools_move_the_body(live):
    picture = live.hermes.workspace / "dot.png"
    picture.write_bytes(b"png")
    calls = (
        ("embody_express", {"mood": "loving"}),
        ("embody_show", {"format": "image", "content": str(picture)}),
        ("embody_say", {"text": "Dinner is ready."}),
    )
    live.model.scripts["body"] = Script(calls=calls)
    live.spy.answer(live.spy.ask("go @body"))
    assert "loving" in live.spy.all("mood") and live.spy.json("cmd/say")[0]["text"] == "Dinner is ready."
    assert live.spy.json("cmd/show")[0]["content"] == "data:image/png;base64,cG5n"


def test_hermes_is_told_where_it_is_and_stores_none_of_it(live):
    live.spy.answer(live.spy.ask("where am I", node="desk"))
    live.spy.answer(live.spy.ask("and where now", node="pi-2", speak=False))
    first, second = (str(live.model.wait_request(text).body["messages"]) for text in ("am I", "where now"))
    assert all(words in first for words in ('"the study"', '"Assistant"', '"de"', "spoken aloud"))
    assert '"Scullery"' in second and "the study" not in second and "spoken aloud" not in second
    stored = wait_until(lambda: "and where now" in (kept := live.hermes.stored) and kept)
    assert not any(words in stored for words in ("the study", "Scullery", "spoken aloud", "<<<VOICE"))


def test_the_agents_tools_take_a_room(live):
    calls = [
        ("embody_say", {"text": each or "here", "room": each})
        for each in ("", "the scullery", "all", "attic")
    ]
    live.model.scripts["rooms"] = Script(
        calls=(*calls, ("embody_show", {"content": "x"}), ("embody_rooms", {}))
    )
    live.spy.answer(live.spy.ask("go @rooms", node="desk"))
    said = {each["text"]: each["node"] for each in live.spy.json("cmd/say")}
    assert said == {"here": "desk", "the scullery": "pi-2", "all": "all"}
    assert live.spy.json("cmd/show")[0]["node"] == "desk"
    unknown, _, rooms = (
        json.loads(each["content"]) for each in live.model.requests[-1].body["messages"][-3:]
    )
    assert 'desk ("the study"), pi-2 ("Scullery"), all' in unknown["error"]
    assert {"id": "pi-2", "name": "Scullery"} in rooms["rooms"] and rooms["user_is_in"] == "desk"


def test_the_agent_keeps_a_timer_and_sets_the_volume_in_the_room_that_asked(live):
    calls = (
        ("embody_timer_set", {"seconds": 600, "name": "pasta"}),
        ("embody_timer_list", {}),
        ("embody_timer_cancel", {"name": "pasta"}),
        ("embody_volume", {"percent": 90}),
    )
    live.model.scripts["kitchen"] = Script(calls=calls)
    run = member(live.url)
    keeper = Keeper(run, None)
    with run, PretendNode(live.url, "kitchen", loudest=70):
        live.spy.wait("timers", "[]")
        live.spy.wait("nodes/kitchen/status", "online")
        live.spy.answer(live.spy.ask("go @kitchen", node="kitchen"))
        made, listed, cancelled, volume = (
            json.loads(each["content"]) for each in live.model.requests[-1].body["messages"][-4:]
        )
        assert made["timer"]["room"] == "kitchen" and not keeper.timers()
    assert made["timer"]["id"] == listed["timers"][0]["id"] == cancelled["cancelled"][0]["id"]
    assert volume == {"room": "kitchen", "ok": True, "percent": 70}


def test_an_attachment_reaches_the_agent(live):
    note = {"name": "note.txt", "media_type": "text/plain", "data": base64.b64encode(b"milk").decode()}
    live.spy.answer(live.spy.ask("read this", attachments=[note]))
    assert "note.txt" in live.model.wait_request("read this").prompt


def test_holographic_memory_outlasts_a_new_conversation(live):
    fact = {"action": "add", "content": "The cat is called Biscuit"}
    live.model.scripts["remember"] = Script(calls=(("fact_store", fact),))
    live.spy.answer(live.spy.ask("go @remember"))
    live.spy.send("cmd/conversation", "new")
    live.spy.answer(live.spy.ask("what is the cat called"))
    messages = str(live.model.wait_request("cat called").body["messages"])
    assert "Biscuit" in messages and "@remember" not in messages


def test_this_hermes_lacks_nothing(live):
    live.spy.answer(live.spy.ask("hello"))
    assert not any(report.get("lacks") for report in live.spy.members().values())


def test_a_killed_gateway_leaves_nobody_waiting_and_the_conversation_goes_on(live):
    spy, hermes = live.spy, live.hermes
    spy.answer(spy.ask("before the crash"))
    with Running("ask", "go @danger", url=live.url) as asker:
        spy.question()
        live.gateway.kill()
        assert asker.process.wait(20) == 1
        asker.wait_for("went away")
    spy.wait("state", "away")
    assert spy.latest("question") == "none"

    due = datetime.now(UTC).isoformat(timespec="seconds")
    assert hermes.run("cron", "create", due, "remind me", "--deliver", "embody").returncode == 0
    asked_before = len(live.model.requests)
    live.gateway = hermes.gateway()
    spy.wait_for_agent()
    assert spy.answer(spy.ask("after the crash"))["text"] == REPLY
    assert "before the crash" in str(live.model.wait_request("after the crash").body["messages"])
    assert spy.wait_json("cmd/say", PATIENCE)["text"] == REPLY
    # The new ask and the cron job: the turn that was cut off did not run again.
    assert len(live.model.requests) - asked_before == 2


def test_a_job_answers_its_room_after_a_restart_and_waits_for_the_morning(live):
    spy, hermes = live.spy, live.hermes
    order = {"action": "create", "schedule": "2h", "prompt": "tell about the bread"}
    live.model.scripts["order"] = Script(calls=(("cronjob", order),))
    spy.answer(spy.ask("go @order", node="pi-2"))
    job = json.loads(live.model.requests[-1].body["messages"][-1]["content"])["job_id"]
    spy.answer(spy.ask("hello", node="desk"))
    spy.send("cmd/sleep", "on")
    spy.wait("state", "sleeping")
    live.gateway.stop()
    due = datetime.now(UTC).isoformat(timespec="seconds")
    assert hermes.run("cron", "edit", job, "--schedule", due).returncode == 0
    live.gateway = hermes.gateway()
    wait_until(lambda: list(hermes.home.glob("embody-mqtt/jobs/waiting/*.json")), PATIENCE)
    assert not spy.all("cmd/say")
    spy.send("cmd/sleep", "off")
    spy.wait_json("cmd/say", PATIENCE, text=REPLY, node="pi-2")
