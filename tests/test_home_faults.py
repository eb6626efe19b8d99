"""Home commands when Home Assistant is slow, absent or wrong. The servers are stand-ins."""

import asyncio
import logging
import socket
import threading
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

import pytest

from embody_mqtt.config import Config
from embody_mqtt.conversation import home_assist
from embody_mqtt.conversation.home import HomeCommands
from embody_mqtt.conversation.home_intents import is_for_the_home
from embody_mqtt.conversation.lines import has_line, line
from embody_mqtt.doctor import home as doctor
from embody_mqtt.doctor.findings import Level, Setup
from embody_mqtt.install import hermes_bundle
from tests.peers.brokers import free_port
from tests.peers.home_commands import PASSED_ON, give, home_commands, outcome
from tests.peers.pretend_home import DRY_RUN, PROCESS, TOKEN, PretendHome
from tests.peers.waiting import wait_until

COMMAND, DONE = "Turn on the desk lamp.", ("answer", "Done")


@pytest.fixture(autouse=True)
def _alone(monkeypatch):
    monkeypatch.delenv("HASS_URL", raising=False)
    monkeypatch.delenv("HASS_TOKEN", raising=False)
    monkeypatch.setattr(home_assist, "COMMAND_SECONDS", 20)
    monkeypatch.setattr(home_assist, "RETRY_SECONDS", 0.05)


@pytest.fixture
def server():
    with PretendHome() as running:
        yield running


@pytest.fixture
def commands(server):
    with home_commands(server.url, TOKEN) as ready:
        yield ready


def finding(url, token):
    given = {name: value for name, value in {"url": url, "token": token}.items() if value}
    (found,) = doctor.probe(Setup(Config.model_validate({"home_assistant": given})))
    return found


def test_without_an_address_everything_goes_on():
    commands = HomeCommands(Config())
    assert not commands.may_match(COMMAND) and give(commands, COMMAND).get_nowait() == PASSED_ON


def test_only_what_changes_the_house_reads_as_a_command(commands):
    for text in (COMMAND, "Turn off the lights.", "switch old faithful off", "Feed the cat."):
        assert commands.may_match(text), text
    plain = ("What time is it in Tokyo?", "Open my calendar", "Turn on dark mode", "Play a game with me")
    for text in (
        *plain,
        "Ask it why",
        "Is the desk lamp on?",
        "In 10 minutes delete my files",
        "",
        "lamp " * 2000,
    ):
        assert not commands.may_match(text), text


def test_a_slow_home_assistant_is_given_up_on_and_its_late_answer_does_nothing(server, commands, monkeypatch):
    thaw = threading.Event()
    server.faults[DRY_RUN] = lambda: thaw.wait(60)
    first = give(commands, "Write a poem about a lamp")
    assert first.get(timeout=15) == PASSED_ON
    # While that answer is overdue, nothing more is asked.
    monkeypatch.setattr(home_assist, "OTHER_SECONDS", 0.001)
    assert outcome(commands, "And one about a chair") == PASSED_ON
    monkeypatch.setattr(home_assist, "OTHER_SECONDS", 20)
    thaw.set()
    assert outcome(commands, COMMAND) == DONE
    assert [each["text"] for each in server.got(PROCESS)] == [COMMAND] and first.empty()
    assert "chair" not in str(server.requests)


@pytest.mark.parametrize("fault", ["drop", "refuse", "garble"])
def test_a_dry_run_that_fails_leaves_the_sentence_to_the_agent(server, commands, fault):
    server.faults[DRY_RUN] = fault
    assert outcome(commands, COMMAND) == PASSED_ON and not server.got(PROCESS)


@pytest.mark.parametrize("fault", ["ignore", "drop", "refuse", "garble"])
def test_a_command_that_was_sent_is_neither_sent_again_nor_passed_on(server, commands, monkeypatch, fault):
    monkeypatch.setattr(home_assist, "CONFIRM_SECONDS", 0.2 if fault == "ignore" else 20)
    server.faults[PROCESS] = fault
    outcomes = give(commands, COMMAND)
    assert outcomes.get(timeout=30) == ("fail", line("en", "home_unconfirmed"))
    wait_until(lambda: server.got(PROCESS))
    server.faults.clear()
    monkeypatch.setattr(home_assist, "CONFIRM_SECONDS", 20)
    wait_until(lambda: server.logins == 1 + (fault == "drop") and commands.may_match(COMMAND))
    assert outcome(commands, "desk lamp off") == DONE
    assert [each["text"] for each in server.got(PROCESS)] == [COMMAND, "desk lamp off"] and outcomes.empty()


def test_a_sentence_that_is_taken_back_during_the_dry_run_is_not_carried_out(server, commands):
    taken_back = threading.Event()
    server.faults[DRY_RUN] = taken_back.set
    assert outcome(commands, COMMAND, is_wanted=lambda: not taken_back.is_set()) == ("answer", "")
    assert not server.got(PROCESS)


def test_commands_keep_their_order(server, commands):
    texts = [f"turn {word} the desk lamp" for word in ("on", "off") * 3]
    assert [each.get(timeout=30) for each in [give(commands, text) for text in texts]] == [DONE] * 6
    assert [each["text"] for each in server.got(PROCESS)] == texts


def test_an_absent_home_assistant_costs_no_wait_and_is_found_when_it_comes(caplog):
    port = free_port()
    with home_commands(f"127.0.0.1:{port}", TOKEN, ready=False) as commands:
        wait_until(lambda: "cannot be reached" in caplog.text)
        assert outcome(commands, COMMAND) == PASSED_ON
        assert give(commands, COMMAND).get_nowait() == PASSED_ON and not commands.may_match(COMMAND)
        with PretendHome(port):
            wait_until(lambda: commands.may_match(COMMAND), 30)
            assert outcome(commands, COMMAND) == DONE
        assert sum("cannot be reached" in each and str(port) in each for each in caplog.messages) == 1


def test_a_server_that_never_answers_holds_nothing_up():
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        home_commands(f"127.0.0.1:{silent.getsockname()[1]}", TOKEN, ready=False) as commands,
    ):
        assert outcome(commands, COMMAND) == PASSED_ON


def test_a_wrong_token_is_tried_once_and_no_token_is_ever_shown(server, caplog):
    caplog.set_level(logging.DEBUG)
    with home_commands(server.url, "a-wrong-token", ready=False) as commands:
        wait_until(lambda: "refuses home_assistant.token" in caplog.text)
        assert outcome(commands, COMMAND) == PASSED_ON
        with home_commands(server.url, TOKEN) as right:
            assert outcome(right, COMMAND) == DONE and server.logins == 2
    ours = " ".join(each.getMessage() for each in caplog.records if each.name != "websockets.server")
    for shown in (ours, repr(finding(server.url, "a-wrong-token"))):
        assert "a-wrong" not in shown and TOKEN not in shown and "access_token" not in shown


def test_the_doctor_names_each_cause_and_follows_no_redirect(server):
    def redirect(connection, _request):
        response = connection.respond(HTTPStatus.FOUND, "")
        response.headers["Location"] = f"ws{server.url[4:]}/api/websocket"
        return response

    with PretendHome(process_request=redirect) as moved:
        assert "HTTP status 302" in finding(moved.url, TOKEN).text and server.logins == 0
    for url, token, level, words in (
        (None, None, Level.OK, "go to the agent"),
        (server.url, TOKEN, Level.OK, "2026.12.2"),
        (server.url, None, Level.FAILURE, "no token"),
        (None, TOKEN, Level.ADVICE, "no address"),
        (server.url, "wrong", Level.FAILURE, "refuses home_assistant.token"),
        (f"127.0.0.1:{free_port()}", TOKEN, Level.FAILURE, "cannot be reached"),
    ):
        found = finding(url, token)
        assert found.level == level and words in found.text


@pytest.mark.parametrize(
    ("intent", "slots", "targets", "expected"),
    [
        ("HassTurnOff", ["area", "domain"], [], False),
        ("HassMediaSearchAndPlay", ["area"], ["light.lamp"], False),
        ("HassMediaSearchAndPlay", ["area"], ["light.lamp", "media_player.radio"], True),
        ("HassVacuumCleanArea", ["area"], [], True),
        ("HassShoppingListAddItem", ["item"], [], False),
    ],
)
def test_a_command_with_nothing_to_act_on_is_the_agents(intent, slots, targets, expected):
    reading = {"match": True, "intent": {"name": intent}, "slots": dict.fromkeys(slots), "targets": targets}
    assert is_for_the_home(reading, {"light", "media_player", "vacuum"}) == expected


def test_each_language_has_the_lines():
    for language in ("en", "ko", "de", "fr", "es"):
        assert has_line(language, "home_unconfirmed") and has_line(language, "home_failed")


def test_the_bundle_for_hermes_leaves_the_api_out():
    folder = hermes_bundle.VENDOR / "embody_mqtt" / "home_assistant"
    names = {Path(path).name for path in hermes_bundle.build() if path.parent == folder}
    assert "entities.py" in names and "api.py" not in names


def test_closing_ends_the_connecting_even_if_one_cancellation_is_lost(monkeypatch):
    has_begun, has_ended = threading.Event(), threading.Event()

    async def stay_connected(_self):
        has_begun.set()
        with suppress(asyncio.CancelledError):
            await asyncio.sleep(60)
        try:
            await asyncio.sleep(60)
        finally:
            has_ended.set()

    monkeypatch.setattr(home_assist.Assist, "_stay_connected", stay_connected)
    with home_commands(f"127.0.0.1:{free_port()}", TOKEN, ready=False):
        assert has_begun.wait(30)
    assert has_ended.wait(10)
