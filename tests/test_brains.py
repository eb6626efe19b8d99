"""One contract for services and ACP, then what is particular to each kind.

The chat services meet a scripted server. ACP meets real hermes-acp.
"""

import base64
import json
import os
import re
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from http.client import parse_headers
from pathlib import Path
from types import SimpleNamespace

import pytest

import embody_mqtt
from embody_mqtt.agent.redaction import redacted
from embody_mqtt.brains.catalogue import BRAINS, found_here, open_brain
from embody_mqtt.brains.chat_service import PRESETS
from embody_mqtt.brains.programs import hermes_programs
from embody_mqtt.doctor import examine
from tests.peers import scripted_model
from tests.peers.embody import Serving, embody, refusal
from tests.peers.hermes import Hermes
from tests.peers.members import config_for
from tests.peers.scripted_model import REPLY, Script, ScriptedModel, shell
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

EXAMPLES = Path(__file__).parents[1] / "examples" / "python"
STREAM_HEAD = b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """Files that are found, and never run."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in ("claude", "hermes"):
        (folder / name).write_text("#!/bin/sh\n# As HermesCLI's launcher: from hermes.main import main\n")
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.defpath}")
    return folder


@contextmanager
def brain(broker, name, **settings):
    trust = {"trust_anonymous_broker": True, "allow_approve": True}
    config = config_for(broker.url, brain=settings, agent=trust)
    with Spy(broker.port) as spy, embody_mqtt.Agent(open_brain(name, config), config=config):
        spy.wait_for_agent()
        yield spy


def follows_the_contract(spy, *, streamed=0):
    answer = spy.answer(spy.ask("--help me"))
    assert (answer["text"].strip(), answer["error"]) == (REPLY, None) and "thinking" in spy.all("state")
    slow = spy.ask("go @slow")
    wait_until(lambda: len(spy.pieces(slow)) > streamed, 60)
    spy.send("cmd/stop", "stop")
    assert spy.answer(slow)["stopped"]
    assert spy.answer(spy.ask("go @e400"))["error"] and "hunter2" not in str(spy.messages)
    spy.wait("state", "error")
    assert spy.answer(spy.ask("and again @plain"))["text"].strip() == REPLY


@pytest.mark.parametrize("name", PRESETS)
def test_the_contract(mosquitto, name):
    with ScriptedModel() as model, brain(mosquitto, name, base_url=model.url, api_key="hunter2") as spy:
        follows_the_contract(spy)


@pytest.fixture
def acp(mosquitto, tmp_path):
    """Real Hermes as the brain, and a spy."""
    with Hermes(tmp_path, mosquitto.url, config={"agent": {"api_max_retries": 1}}) as hermes:
        command = [
            "env",
            "-i",
            *(f"{name}={value}" for name, value in hermes.env.items()),
            str(hermes.program.with_name("hermes-acp")),
        ]
        with brain(mosquitto, "acp", command=command, folder=hermes.workspace) as spy:
            yield hermes, spy


@pytest.mark.slow
def test_real_hermes_through_acp(acp):
    hermes, spy = acp
    follows_the_contract(spy, streamed=2)
    victim = hermes.workspace / "disposable"
    victim.mkdir()
    hermes.model.scripts["wipe"] = shell(f"rm -rf {victim}")
    for choice in ("deny", "approve"):
        ask = spy.ask("go @wipe")
        question = spy.question()
        assert question["text"] == f"rm -rf {victim}" and victim.exists()
        spy.send("cmd/answer", f"{question['id']} {choice}")
        spy.answer(ask)
        spy.wait("question", "none")
    assert not victim.exists() and "running a command…" in spy.all("label") and len(spy.pieces(ask)) > 4


@pytest.mark.slow
@pytest.mark.parametrize("masked", ["sk-learn/../precious", "API_TOKEN=x/../precious"])
def test_a_masked_command_from_real_hermes_can_only_be_denied(acp, masked):
    hermes, spy = acp
    for name in ("sk-learn", "API_TOKEN=x", "precious"):
        (hermes.workspace / name).mkdir(exist_ok=True)
    hermes.model.scripts["masked"] = shell(f"rm -rf {masked}")
    ask, question = spy.ask("go @masked"), spy.question()
    assert (question["kind"], question["choices"]) == ("notice", ["deny"])
    for choice in ("approve", "deny"):
        spy.send("cmd/answer", f"{question['id']} {choice}")
    spy.answer(ask)
    spy.wait("question", "none")
    assert (hermes.workspace / "precious").exists()


@pytest.mark.slow
def test_real_hermes_answers_again_after_a_stop_during_a_tool(acp):
    hermes, spy = acp
    spy.answer(spy.ask("my name is Ada", node="den"))
    assert 'in the room "den"' in hermes.model.wait_request("my name is Ada").prompt
    hermes.model.scripts["long"] = shell("touch begun; sleep 60")
    stopped = spy.ask("go @long")
    wait_until((hermes.workspace / "begun").exists, 90)
    spy.send("cmd/stop", "stop")
    assert spy.answer(stopped)["stopped"]
    assert spy.answer(spy.ask("who am I? @plain"))["text"].strip() == REPLY
    assert "my name is Ada" in str(hermes.model.wait_request("who am I?").body["messages"])


@pytest.mark.slow
def test_real_hermes_fails_with_its_model_but_may_talk_about_failures(acp, monkeypatch):
    hermes, spy = acp
    hermes.model.scripts["busy"] = Script(status=429)
    failed = spy.answer(spy.ask("go @busy"))
    assert "HTTP 429" in (failed["error"] or "") and not failed["text"]
    # The model now sends each line as one piece, as Hermes does with a failure.
    monkeypatch.setattr(
        scripted_model,
        "re",
        SimpleNamespace(
            findall=lambda pattern, text: (
                re.findall(pattern, text) if "@" in pattern else text.splitlines(keepends=True)
            )
        ),
    )
    for reply in ("HTTP 404: not found.", "HTTP 404: not found.\nHTTP 410: gone."):
        hermes.model.reply = reply
        answer = spy.answer(spy.ask("explain @plain"))
        assert (answer["text"].strip(), answer["error"]) == (reply, None)


def test_an_acp_agent_that_dies_is_an_error(mosquitto):
    with brain(mosquitto, "acp", command=["true"]) as spy:
        assert all("has ended" in spy.answer(spy.ask("hello"), 20)["error"] for _ in range(2))


def test_a_service_gets_the_prompt_the_history_and_a_picture(mosquitto):
    picture = {"media_type": "image/png", "data": base64.b64encode(b"png").decode()}
    with (
        ScriptedModel() as model,
        brain(mosquitto, "groq", base_url=model.url, model="small", history=1) as spy,
    ):
        for text in ("one", "two"):
            spy.answer(spy.ask(text))
        spy.answer(spy.ask("three", attachments=[picture]))
        system, *past, last = model.requests[-1].body["messages"]
        assert "You are Assistant" in system["content"] and model.requests[-1].body["model"] == "small"
        assert [each["content"] for each in past] == ["two", REPLY] and "base64,cG5n" in str(last)
        spy.send("cmd/conversation", "new")
        model.scripts[""] = Script(status=429)
        assert "429: too many requests" in spy.answer(spy.ask("four"))["error"]
        assert len(model.requests[-1].body["messages"]) == 2
        spy.wait("state", "idle")


@contextmanager
def asked_service(broker):
    """Yields a spy, an ask, and the service's end of the connection, once the whole request is in."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        with brain(
            broker, "ollama", model="small", base_url=f"http://127.0.0.1:{server.getsockname()[1]}"
        ) as spy:
            ask = spy.ask("hello")
            with server.accept()[0] as connection, connection.makefile("rb") as request:
                connection.settimeout(30)
                request.readline()
                request.read(int(parse_headers(request)["Content-Length"]))
                yield spy, ask, connection


@pytest.mark.parametrize("sent", [b"", STREAM_HEAD + b'data: {"choi'], ids=["at first", "midway"])
def test_a_stop_hangs_up_on_a_silent_service(mosquitto, sent):
    with asked_service(mosquitto) as (spy, ask, connection):
        connection.sendall(sent)
        spy.send("cmd/stop", "stop")
        with suppress(ConnectionResetError):
            assert connection.recv(1) == b""
        assert spy.answer(ask)["stopped"]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_only_a_real_line_end_divides_a_services_stream(mosquitto, end):
    chunk = json.dumps({"choices": [{"delta": {"content": "a\u2028b\u2029c\x85d"}}]}, ensure_ascii=False)
    with asked_service(mosquitto) as (spy, ask, connection):
        connection.sendall(STREAM_HEAD + f"data: {chunk}{end}{end}data: [DONE]".encode())
        connection.shutdown(socket.SHUT_WR)
        answer = spy.answer(ask)
    assert answer["error"] is None and re.findall("[a-d]", answer["text"]) == list("abcd")


def test_a_service_that_ends_within_a_line_is_named(mosquitto):
    with asked_service(mosquitto) as (spy, ask, connection):
        connection.sendall(STREAM_HEAD + b'data: {"choices": [{"delta": {"content": "a"}}]}\n\ndata: {"choi')
        connection.shutdown(socket.SHUT_WR)
        assert "ollama sent" in spy.answer(ask)["error"]


@pytest.mark.parametrize(
    ("name", "cure"), [("openai", "OPENAI_API_KEY"), ("codex", "not installed"), ("echo", None)]
)
def test_run_says_what_a_brain_lacks(mosquitto, tmp_path, name, cure):
    config = tmp_path / "config.yaml"
    config.write_text("agent: {trust_anonymous_broker: true}")
    env = {"OPENAI_API_KEY": "", "PATH": str(tmp_path)}
    with (
        Serving("run", "--brain", name, "--config", config, url=mosquitto.url, env=env) as run,
        Spy(mosquitto.port) as spy,
    ):
        run.wait_for(cure or "bodies may ask")
        spy.wait_for_agent()
        done = embody("ask", "hello", url=mosquitto.url)
        assert cure in done.stderr if cure else done.stdout == "hello\n"


def test_brains_are_found_and_named(mosquitto, programs, tmp_path, monkeypatch):
    assert ", ".join(BRAINS) in refusal("run", "--brain", "hal", "--only", "leds", url=mosquitto.url)
    monkeypatch.setenv("GROQ_API_KEY", "x")
    assert {"claude", "groq", "hermescli"} <= set(found_here()) and "command" not in found_here()
    assert list(hermes_programs()) == ["hermescli"]
    monkeypatch.setenv("EMBODY_MQTT_URL", mosquitto.url)
    assert any("HermesCLI" in finding.text for _, finding in examine())
    assert "HermesCLI" in refusal("install", "hermes")

    (tmp_path / "loud-1.dist-info").mkdir()
    (tmp_path / "loud-1.dist-info" / "entry_points.txt").write_text("[embody_mqtt.brains]\nloud = loud:make")
    (tmp_path / "loud-1.dist-info" / "METADATA").write_text("Name: loud\nVersion: 1")
    (tmp_path / "loud.py").write_text("make = lambda config: str.upper")
    monkeypatch.syspath_prepend(tmp_path)
    assert list(open_brain("loud", config_for(None)).answer(SimpleNamespace(text="hi"))) == ["HI"]


def test_redaction_hides_a_secret_but_never_a_command():
    assert redacted("TOKEN=abc;rm x https://me:pw@host sk-123") == "TOKEN=***;rm x https://me:***@host sk-***"


def test_a_function_streams_crashes_and_is_told_what_happens(mosquitto):
    def count(text):
        yield "one "
        yield str(int(text))

    told = []
    agent = embody_mqtt.Agent(count, config=config_for(mosquitto.url, agent={"trust_anonymous_broker": True}))
    agent.on_wake(lambda: told.append("wake"))
    agent.on_utterance(told.append)
    agent.on_interrupt(lambda: told.append("interrupt"))
    with Spy(mosquitto.port) as spy, agent:
        spy.wait_for_agent()
        assert "crashed (ValueError)" in spy.answer(spy.ask("x"))["error"]
        assert spy.answer(spy.ask("2"))["text"] == "one 2"
        spy.send("event", {"event_type": "wake"})
        spy.send("nodes/desk/heard", {"text": "hello"})
        spy.send("cmd/stop", "stop")
        wait_until(lambda: told == ["wake", "hello", "interrupt"])


def test_the_examples_run(mosquitto, tmp_path, monkeypatch):
    (tmp_path / "config.yaml").write_text(
        f"mqtt: {{url: '{mosquitto.url}'}}\nagent: {{trust_anonymous_broker: true}}"
    )
    monkeypatch.setenv("EMBODY_CONFIG", str(tmp_path / "config.yaml"))
    with Spy(mosquitto.port) as spy, ExitStack() as stack:
        stack.callback(subprocess.Popen([sys.executable, EXAMPLES / "brain.py"]).kill)
        spy.wait_for_agent()
        subprocess.run([sys.executable, EXAMPLES / "report.py"], check=True)
        assert spy.changes("state")[:2] == ["idle", "thinking"] and "using nightly backup…" in spy.all(
            "label"
        )
        assert spy.answer(spy.ask("one two"))["text"] == "two one"
