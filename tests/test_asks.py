"""Asks, replies and questions on real brokers, with an agent that the test works by hand."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import pytest

from embody_mqtt.agent.questions import MARGIN_SECONDS
from embody_mqtt.agent.trust import may_approve, why_no_asks
from embody_mqtt.bus.asking import Asker
from embody_mqtt.bus.client import Client
from embody_mqtt.bus.timing import STANDARD
from embody_mqtt.director import asks
from embody_mqtt.errors import AskError
from embody_mqtt.home_assistant import ask_box
from embody_mqtt.protocol.commands import Ask
from embody_mqtt.protocol.report import Rank
from tests.peers.embody import refusal
from tests.peers.members import QUICK, agent, config_for, member
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until


def test_asks_wait_their_turn_and_run_once(broker, spy):
    with agent(broker) as ours, agent(broker, Rank.NEVER) as spare:
        for number in (0, 0, 1, 2, 3, 4, 5, 6):
            spy.ask(f"ask {number}", id=f"n{number}")
        assert "5 asks are already waiting" in spy.answer("n6")["error"]
        for number in range(6):
            text, reply = ours.started.get(timeout=10)
            ours.call(lambda reply=reply, text=text: (reply.finish(text), reply.fail("too late")))
            assert spy.answer(f"n{number}")["text"] == f"ask {number}"
            assert [(piece["seq"], piece["error"]) for piece in spy.pieces(f"n{number}")] == [
                (0, None),
                (1, None),
            ]
        assert ours.started.empty() and spare.started.empty()


def test_a_stop_stays_in_its_room_and_a_barge_in_goes_first(broker, spy):
    with agent(broker) as ours:
        running, waiting, other = (
            spy.ask("a", node="desk"),
            spy.ask("b", node="desk"),
            spy.ask("c", node="hall"),
        )
        spy.send("cmd/stop", {"node": "hall"})
        assert spy.answer(other)["stopped"] and not ours.stops
        spy.ask("urgent", interrupt=True)
        assert spy.answer(running)["stopped"] and ours.stops
        assert [ours.started.get(timeout=10)[0] for _ in range(2)] == ["a", "urgent"]
        spy.send("cmd/stop", "STOP")
        assert spy.answer(waiting)["stopped"]


def test_one_asker_does_not_cancel_another(broker, spy):
    with agent(broker) as ours:
        office, mine = spy.ask("a", node="office"), spy.ask("b")
        corrected = spy.ask("wrong", node="kitchen", interrupt=True)
        spy.ask("c", node="kitchen", interrupt=True)
        assert spy.answer(corrected)["stopped"]
        spy.send("cmd/stop", {"id": mine})
        assert spy.answer(mine)["stopped"] and not ours.stops
        spy.send("cmd/stop", {"id": office})
        assert spy.answer(office)["stopped"] and ours.stops
        assert [ours.started.get(timeout=10)[0] for _ in range(2)] == ["a", "c"]


def test_a_long_answer_is_kept_and_then_cleared(broker, spy, monkeypatch):
    monkeypatch.setattr(asks, "KEEP_SECONDS", 0.3)
    with agent(broker) as ours:
        spy.ask("long", id="k", keep=True)
        _, reply = ours.started.get(timeout=10)
        ours.call(lambda: reply.finish("가" * 20_000))
        assert spy.answer("k")["text"] == "가" * 20_000
        spy.wait("answers/k", "")
        kept = [(each["text"], each["error"]) for each in spy.json("answers/k")]
        assert kept == [("가" * (32 * 1024 // 3), None)]


def test_the_director_says_why_nobody_answers(mosquitto):
    assert "offline" in refusal("ask", "hi", url=mosquitto.url)
    with member(mosquitto.url) as run:
        wait_until(lambda: run.seen)
        assert "no agent is connected" in refusal("ask", "hi", url=mosquitto.url)
        with agent(mosquitto, allow_ask=False):
            assert "agent.allow_ask" in refusal("ask", "hi", url=mosquitto.url)


def test_a_kept_answer_has_what_a_room_would_say(mosquitto):
    with agent(mosquitto) as ours, Spy(mosquitto.port) as spy:
        spy.ask("sum", id="k", keep=True)
        _, reply = ours.started.get(timeout=10)
        ours.call(lambda: reply.finish("2**3 🎉 is in [the book](https://example.org/a)."))
        assert spy.wait_json("answers/k")["spoken"] == "2^3 is in the book."


def test_asks_outlast_a_broker_that_is_away_for_four_seconds(mosquitto):
    with agent(mosquitto) as ours, Client(config_for(mosquitto.url)) as client:
        asker = Asker(client)
        assert client.roll_call().snapshot
        running, waiting = (asker.ask(Ask(text=name, id=name, keep=True)) for name in "ab")
        assert next(running).seq == next(waiting).seq == 0
        _, reply = ours.started.get(timeout=10)
        mosquitto.kill()
        wait_until(lambda: not ours.member.is_connected)
        ours.call(lambda: (reply.write("Do not "), reply.finish("open it.")))
        with ThreadPoolExecutor() as pool:
            whole = pool.submit(lambda: "".join(piece.text for piece in running))
            time.sleep(4)
            mosquitto.start()
            assert whole.result() == "Do not open it."
        _, second = ours.started.get(timeout=10)
        ours.call(lambda: second.finish("Next."))
        assert [piece.text for piece in waiting] == ["Next."]
        # Home Assistant comes back later than we do.
        with Spy(mosquitto.port) as spy:
            spy.wait_json("answers/a", text="Do not open it.", error=None)


def test_an_ask_that_was_open_in_a_long_outage_gets_one_error(mosquitto):
    with agent(mosquitto, timing=replace(STANDARD, outage=0.1)) as ours, Spy(mosquitto.port) as spy:
        running, waiting = spy.ask("a"), spy.ask("b")
        wait_until(lambda: len(ours.member.roster.live[ours.member.id].asks) == 2)
        _, reply = ours.started.get(timeout=10)
        mosquitto.kill()
        wait_until(lambda: reply.is_closed)
        mosquitto.start()
        assert all("went away" in spy.answer(each)["error"] for each in (running, waiting))
        assert ours.started.empty()


def test_an_agent_that_was_taken_for_dead_does_not_end_its_ask_again(mosquitto):
    with member(mosquitto.url) as run, agent(mosquitto) as ours, Spy(mosquitto.port) as spy:
        wait_until(lambda: run.is_directing)
        first = spy.wait_json("reply", id=spy.ask("a"))["id"]
        _, reply = ours.started.get(timeout=10)
        ours.call(lambda: (ours.member.link.drop("the Wi-Fi dropped", wait=60), reply.finish("late")))
        # As its will would.
        wait_until(lambda: not ours.member.is_connected)
        spy.send(f"members/{ours.member.id}", "", retain=True)
        assert "went away" in spy.answer(first)["error"]
        ours.call(ours.member.link.open)
        wait_until(
            lambda: (report := run.roster.live.get(ours.member.id)) and report.ready and not report.asks
        )
        spy.wait_json("reply", id=spy.ask("b"))
        assert [piece["final"] for piece in spy.pieces(first)] == [False, True]


def test_the_dashboards_box_does_not_wait_for_ever_after_a_power_cut(mosquitto, monkeypatch):
    monkeypatch.setattr(ask_box, "ACKNOWLEDGE_SECONDS", 0)
    with Spy(mosquitto.port) as spy:
        spy.send("answers/ask-box", {"id": "ask-box-1", "asked": "Rain?", "status": "asking"}, retain=True)
        with member(mosquitto.url):
            assert "went away" in spy.wait_json("answers/ask-box", status="failed", asked="Rain?")["text"]


def test_a_deny_that_can_do_nothing_says_why(mosquitto):
    with agent(mosquitto) as ours, Spy(mosquitto.port) as spy:
        spy.send("cmd/deny", "deny")
        spy.wait_json("errors", error="there is no approval to deny")
        ours.call(lambda: ours.questions.notice("Hermes needs an approval in Telegram."))
        spy.send("cmd/answer", f"{spy.question()['id']} deny")
        spy.send("cmd/deny", "deny")
        wait_until(lambda: sum("in Telegram" in each for each in spy.all("errors")) == 2)


@contextmanager
def taken_ask(broker, ours, timing=STANDARD):
    """The asker's client, the pieces to come, and the agent's end of the reply."""
    with Client(config_for(broker.url), timing) as client:
        asker = Asker(client)
        assert client.roll_call().snapshot
        pieces = asker.ask(Ask(text="hello"))
        assert next(pieces).seq == 0
        yield client, pieces, ours.started.get(timeout=10)[1]


@contextmanager
def cut_off(client):
    client.loop.call(lambda: client.link.drop("the Wi-Fi dropped", wait=60))
    wait_until(lambda: not client.is_connected)
    yield
    time.sleep(0.2)
    client.loop.call(client.link.open)


@pytest.mark.timeout(20)
def test_an_asker_that_missed_the_end_does_not_wait_for_ever(mosquitto):
    with agent(mosquitto) as ours, taken_ask(mosquitto, ours) as (client, pieces, reply):
        with cut_off(client):
            ours.call(lambda: reply.finish("unheard"))
        with pytest.raises(AskError, match="went away"):
            next(pieces)


@pytest.mark.timeout(20)
def test_an_answer_with_a_hole_in_it_is_an_error(mosquitto):
    with agent(mosquitto) as ours, taken_ask(mosquitto, ours) as (client, pieces, reply):
        with cut_off(client):
            ours.call(lambda: reply.write("Do not "))
        wait_until(lambda: client.is_connected)
        ours.call(lambda: reply.finish("open the door."))
        with pytest.raises(AskError, match="part of the answer was lost"):
            next(pieces)


@pytest.mark.timeout(20)
def test_an_ask_that_every_member_forgot_ends(mosquitto):
    with agent(mosquitto, timing=QUICK) as ours, taken_ask(mosquitto, ours, QUICK) as (_, pieces, reply):
        wait_until(lambda: ours.member._asks._open)
        ours.call(lambda: (ours.member._asks._open.clear(), reply.abandon()))
        with pytest.raises(AskError, match="went away"):
            next(pieces)


@pytest.mark.timeout(30)
def test_a_long_silent_turn_outlasts_a_blip(mosquitto):
    with agent(mosquitto, timing=QUICK) as ours, taken_ask(mosquitto, ours, QUICK) as (client, pieces, reply):
        with cut_off(client):
            pass
        ours.call(lambda: ours.member.loop.alarm(lambda: reply.finish("done")).after(7))
        assert [piece.text for piece in pieces] == ["done"]


def test_an_ask_is_on_record_before_it_is_acknowledged(mosquitto):
    with agent(mosquitto), Spy(mosquitto.port) as spy:
        spy.wait_json("reply", id=spy.ask("a", id="first"))
        told = [topic.split("/")[0] for topic, payload in spy.messages if '"first"' in payload]
        assert told[:3] == ["cmd", "members", "reply"]


def test_a_question_counts_once_by_its_id_and_not_at_the_last_moment(broker, spy):
    with agent(broker) as ours:
        given = []
        ours.call(
            lambda: [ours.questions.approval(command, given.append, 60) for command in ("rm a", "rm b")]
        )
        first = spy.question()
        assert (first["text"], first["expires_in"]) == ("rm a", 60 - MARGIN_SECONDS)
        for payload in ("other approve", f"{first['id']} yes", {"id": first["id"], "text": "approve"}):
            spy.send("cmd/answer", payload)
        spy.send("cmd/choose", f"{first['id']} deny")
        for _ in range(2):
            spy.send("cmd/answer", f"{first['id']} APPROVE")
        wait_until(lambda: spy.question()["text"] == "rm b")
        spy.send("cmd/answer", f"{spy.question()['id']} deny")
        spy.wait("question", "none")

        ours.call(lambda: ours.questions.approval("rm c", given.append, MARGIN_SECONDS + 0.2))
        wait_until(lambda: not spy.question()["answerable"])
        spy.send("cmd/answer", f"{spy.question()['id']} approve")
        spy.send("cmd/mood", "sad")
        spy.wait("mood", "sad")
        assert given == ["approve", "deny"]


def test_a_command_that_could_hide_something_is_not_offered(mosquitto):
    with agent(mosquitto) as ours, Spy(mosquitto.port) as spy:
        ours.call(lambda: ours.questions.approval("echo \u202e fr- mr", print, 60))
        ours.call(lambda: ours.questions.approval("echo behind it", print, 60))
        spy.question()
        spy.send("cmd/mood", "sad")
        spy.wait("mood", "sad")
        assert spy.question()["kind"] == "notice" and "echo" not in json.dumps(spy.question())


@pytest.mark.parametrize(
    ("url", "trusting", "asks_allowed", "approvals"),
    [
        (None, False, True, False),
        ("mqtt://host", False, False, False),
        ("mqtt://host", True, True, True),
        ("mqtt://me:secret@host", False, True, True),
    ],
)
def test_what_needs_a_login(url, trusting, asks_allowed, approvals):
    config = config_for(url, agent={"allow_approve": True, "trust_anonymous_broker": trusting})
    assert (why_no_asks(config) is None, may_approve(config)) == (asks_allowed, approvals)
    assert not may_approve(config_for(url, agent={"trust_anonymous_broker": trusting}))


def test_an_ask_that_follows_an_agents_goodbye_runs_only_on_the_next_agent(mosquitto):
    with Spy(mosquitto.port) as spy, agent(mosquitto, Rank.GATEWAY) as leaving, agent(mosquitto) as staying:
        reached = []
        leaving.member.on("cmd/ask", lambda *_: reached.append(1))
        # It stays connected, as it does for a moment after any goodbye.
        leaving.call(lambda: leaving.member._leave(lambda: reached.append(0)))
        wait_until(lambda: reached and staying.member.roster.best("ask") == staying.member.id)
        spy.ask("Once.")
        assert staying.started.get(timeout=10)[0] == "Once."
        wait_until(lambda: 1 in reached)
        assert leaving.started.empty()
