"""The shapes of Hermes after 0.19.0, as fixtures of our own writing, on real Mosquitto."""

import ast
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from types import ModuleType, SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from embody_mqtt.config import load_config
from embody_mqtt.doctor import hermes as doctor
from embody_mqtt.doctor.findings import Setup
from embody_mqtt.install.hermes import plan_install
from embody_mqtt_hermes import host, offer
from embody_mqtt_hermes.draft import Draft
from embody_mqtt_hermes.inbox import HOOKS, Inbox
from embody_mqtt_hermes.lacks import find_lacks
from embody_mqtt_hermes.plugin import Plugin
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until


@pytest.fixture
def provide(monkeypatch):
    """Gives the pretended Hermes a module."""

    def add(name, **contents):
        module = ModuleType(name)
        vars(module).update(contents)
        monkeypatch.setitem(sys.modules, name, module)

    return add


@pytest.fixture
def hermes(mosquitto, tmp_path, monkeypatch):
    """The plugin in this process. Each hook runs on a worker thread, for which its caller waits."""
    monkeypatch.setenv("EMBODY_MQTT_URL", mosquitto.url)
    (tmp_path / "embody-mqtt").mkdir()
    (tmp_path / "embody-mqtt/config.yaml").write_text(
        "agent: {trust_anonymous_broker: true, allow_approve: true}"
    )
    inbox = Inbox()
    with Spy(mosquitto.port) as spy, ThreadPoolExecutor() as workers:

        def hook(name, turn_id="1", **details):
            workers.submit(inbox.hook(name), turn_id=turn_id, session_id="s", **details).result()

        plugin = Plugin(tmp_path, inbox)
        spy.wait("state", "idle")
        yield SimpleNamespace(spy=spy, hook=hook, plugin=plugin)
        plugin.close()


@pytest.fixture
def asked(hermes):
    """A body's ask, whose turn has begun on our platform."""
    prompts = []
    channel = SimpleNamespace(
        platform_name="embody",
        last_notice="",
        is_busy=lambda: bool(prompts),
        speaks_for_itself=lambda: False,
        submit=lambda prompt, *_: prompts.append(prompt),
    )
    hermes.plugin.attach(channel)
    hermes.spy.wait_for_agent()
    hermes.ask = hermes.spy.ask("hello")
    hermes.hook("pre_llm_call", platform="embody", user_message=wait_until(lambda: prompts)[0])
    hermes.hook("pre_api_request")
    hermes.said = lambda: "".join(piece["text"] for piece in hermes.spy.pieces(hermes.ask))
    return hermes


def test_tokens_start_the_speech_and_edits_do_not_repeat_them(asked):
    asked.hook("on_stream_delta", delta="Let me look.", iteration=1)
    asked.hook("pre_tool_call", tool_name="terminal", tool_call_id="a")
    wait_until(lambda: asked.said() == "Let me look.\n\n")
    speech = asked.plugin.conversation.current_speech()
    asked.plugin.call(partial(speech.show, "edit", "Let me look.", is_complete=True))
    asked.hook("on_stream_delta", delta="\n\nWell, ", iteration=2)
    wait_until(lambda: asked.said().endswith("Well, "))
    asked.hook("post_api_request", assistant_content_chars=14)
    asked.hook("post_llm_call", assistant_response="Well, it rains.")
    assert asked.spy.answer(asked.ask)["text"] == "Let me look.\n\nWell, it rains."


@pytest.mark.parametrize("tag", ["MEDIA:/tmp/a.mp3", 'MEDIA: "/tmp/a b.mp3"', "[[audio_as_voice]]"])
@given(st.sets(st.integers(1, 60)).map(sorted))
def test_a_file_tag_is_no_text_however_its_tokens_fall(tag, cuts):
    whole, draft = f'Hear "ME" now. {tag}\nEnjoy it, I AM', Draft()
    tokens = [whole[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    said = "".join(draft.extend(1, token) for token in tokens) + draft.conclude(whole)
    assert said.split() == ["Hear", '"ME"', "now.", "Enjoy", "it,", "I", "AM"]


def test_each_question_of_one_call_shows_and_takes_the_plain_word(asked, provide):
    answers = {}
    provide("tools.clarify_gateway", resolve_gateway_clarify=answers.__setitem__)
    provide("agent.i18n", t=lambda key: {"gateway.clarify.skip_hint": "Type skip."}.get(key, key))
    asked.hook("pre_tool_call", tool_name="clarify", tool_call_id="a", args={"questions": []})
    for text, word in (("Colour?", "red"), ("Size?", "big")):
        choices = [f"{word} (Recommended)", "other"]
        asked.plugin.call(partial(asked.plugin.questions.clarify, text, f"{text}\nType skip.", choices))
        wait_until(lambda text=text: asked.spy.question()["text"] == text)
        assert asked.spy.question()["choices"] == [word, "other"]
        asked.spy.send("cmd/answer", f"{asked.spy.question()['id']} {word}")
        wait_until(lambda text=text: text in answers)
    assert answers == {"Colour?": "red", "Size?": "big"}


def test_a_notice_quotes_every_question(hermes):
    hermes.hook("pre_llm_call", platform="cli")
    questions = [{"question": "Colour?"}, "Size?"]
    hermes.hook("pre_tool_call", tool_name="clarify", tool_call_id="a", args={"questions": questions})
    assert hermes.spy.question()["text"].endswith(": Colour? Size?")


def test_an_approval_lasts_as_long_as_hermes_waits(asked, provide):
    provide("tools.approval_context", _get_approval_timeout=lambda: 300)
    asked.hook("pre_approval_request", surface="gateway", tool_call_id="a", command="ls")
    assert 240 < asked.spy.question()["expires_in"] <= 300


def test_a_turn_that_leaves_between_two_tries_ends_and_another_goes_on(hermes):
    def run_conversation(agent, stop):
        hermes.hook("pre_llm_call", agent._current_turn_id, platform=agent._current_turn_id)
        hermes.hook("api_request_error", agent._current_turn_id, retryable=True, max_retries=3)
        begun.release()
        stop.wait(30)

    stops, begun = {"slack": threading.Event(), "telegram": threading.Event()}, threading.Semaphore(0)
    for name, stop in stops.items():
        threading.Thread(target=run_conversation, args=(SimpleNamespace(_current_turn_id=name), stop)).start()
        begun.acquire(timeout=30)
    for name, stop in stops.items():
        stop.set()
        hermes.spy.wait_json("event", event_type="turn_failed", platform=name)
        assert hermes.spy.json("event")[-1]["platform"] == name
    hermes.spy.wait("state", "error")


@pytest.mark.parametrize(
    ("reply", "failed"),
    [
        ("⚠️ Keine Antwort: leer", False),
        ("Es ist\n\n⚠️ Keine Antwort: abgebrochen", False),
        ("(empty)", False),
        ("Words that no release has used yet.", True),
    ],
)
def test_a_failure_is_never_spoken(asked, provide, reply, failed):
    provide("agent.i18n", t=lambda key: {"explainer.no_reply_prefix": "⚠️ Keine Antwort: "}.get(key, key))
    asked.hook("post_llm_call", assistant_response=reply)
    asked.hook("on_session_end", completed=not failed, failed=failed)
    answer = asked.spy.answer(asked.ask)
    assert answer["error"] and not answer["text"]


def test_a_summary_after_the_last_tool_is_an_answer(asked):
    asked.hook("post_api_request", assistant_tool_call_count=1)
    asked.hook("post_llm_call", assistant_response="I got this far.")
    asked.hook("on_session_end", completed=False, failed=False)
    assert asked.spy.answer(asked.ask)["text"] == "I got this far."


def test_doctor_names_what_a_running_hermes_lacks(hermes, provide, tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path))
    for step in plan_install().steps:
        step.apply()
    gateway = SimpleNamespace(config=SimpleNamespace(streaming=SimpleNamespace(enabled_for=lambda _: False)))
    provide("gateway.run", _gateway_runner_ref=lambda: gateway)
    provide("hermes_cli.plugins", VALID_HOOKS={*HOOKS} - {"on_stream_delta", "subagent_start"})
    provide("tools.clarify_gateway", get_clarify_timeout=lambda: 1)
    hermes.plugin.attach(SimpleNamespace(platform_name=host.PLATFORM))
    wait_until(lambda: "streaming is off" in str(hermes.spy.members()))
    told = "\n".join(f"{each.text} {each.cure}" for each in doctor.probe(Setup(load_config(None))))
    for words in ("cannot answer questions", "hooks subagent_start", "set streaming.enabled true"):
        assert words in told
    assert "no time limit" not in told


def test_what_hermes_refuses_costs_only_itself(monkeypatch):
    monkeypatch.setattr(offer.os, "environ", {})
    commands, refused = [], {}
    ctx = SimpleNamespace(register_tool=lambda: None, register_command=lambda name, *_: commands.append(name))
    offer.offer_all(ctx, None, refused)
    losses = str(find_lacks(refused, has_unwatched_turns=False))
    assert commands == ["embody"] and "no tools" in losses and "takes no asks" in losses


def test_only_one_file_knows_a_private_name():
    for path in set(Path(host.__file__).parent.glob("*.py")) - {Path(host.__file__)}:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and not node.level:
                assert node.module.split(".")[0] not in ("tools", "agent", "hermes_cli"), path
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "getattr":
                assert not str(getattr(node.args[1], "value", "")).startswith("_"), path


def test_the_plugin_connects_through_a_dialler_that_resolves_the_source(mosquitto, tmp_path, monkeypatch):
    def dial(address, timeout=None, source_address=None, plain=socket.create_connection):
        if source_address:
            socket.getaddrinfo(*source_address)
        return plain(address, timeout)

    monkeypatch.setenv("EMBODY_MQTT_URL", mosquitto.url)
    with Spy(mosquitto.port) as spy:
        monkeypatch.setattr(socket, "create_connection", dial)
        plugin = Plugin(tmp_path, Inbox())
        try:
            spy.wait("state", "idle")
        finally:
            plugin.close()
