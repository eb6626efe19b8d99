"""The `ag-ui` brain, against a server made with AG-UI's SDK. Also what it shares with `a2a`."""

import json
import socket
import sys
import threading

import pytest

from embody_mqtt.brains import runner
from embody_mqtt.brains.ag_ui_thread import Thread
from embody_mqtt.brains.brain import Request
from embody_mqtt.brains.catalogue import open_brain
from embody_mqtt.config import Config
from embody_mqtt.errors import BrainError
from tests.peers.ag_ui_agent import AgUiAgent
from tests.peers.embody import Serving
from tests.peers.remote_agents import KEY, PICTURE, as_brain, question, reply, said, served
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until


@pytest.fixture(scope="module")
def agent():
    agent = AgUiAgent()
    with served(agent.app) as agent.url:
        yield agent


def answer(name, text="hello", **settings):
    brain = open_brain(name, Config.model_validate({"brain": {"api_key": KEY, **settings}}))
    brain.check()
    return "".join(brain.answer(Request(text, (), (), threading.Event(), None)))


def test_a_conversation(mosquitto, agent):
    with as_brain(mosquitto, "ag-ui", agent.url) as spy:
        ask = spy.ask("weather please", node="den")
        wait_until(lambda: "forecast" in str(spy.latest("label")) and said(spy, ask) == "Let me look.", 30)
        agent.go_on.set()
        assert spy.answer(ask)["text"] == "Let me look.\n\nIt rains."
        first = agent.runs[-1]
        assert '"den"' in first.context[0].value

        ask = spy.ask("slow story")
        wait_until(lambda: said(spy, ask), 30)
        spy.send("cmd/stop", "stop")
        assert spy.answer(ask)["stopped"] and agent.cancelled.wait(30)

        assert spy.answer(spy.ask("look", attachments=[PICTURE]))["text"] == "Done."
        run = agent.runs[-1]
        assert (run.thread_id, run.state) == (first.thread_id, {"asked": 1, "sky": None})
        *past, last = run.messages
        told = ["weather please", "Let me look.", "Psst.", None, "rain", "It rains."]
        assert [each.content for each in past] == told
        assert past[3].tool_calls[0].function.arguments == '{"day":1}'
        assert last.content[1].source.value == PICTURE["data"]
        assert spy.answer(spy.ask("snapshot"))["text"] == "All at once."


def test_interrupts(mosquitto, agent, monkeypatch):
    with as_brain(mosquitto, "ag-ui", agent.url) as spy:
        for choice in ("deny", "approve"):
            ask, shown = spy.ask("wipe it"), question(spy, "delete")
            assert (shown["kind"], shown["text"]) == ("approval", 'delete {"path": "café"}')
            spy.send("cmd/answer", f"{shown['id']} {choice}")
            assert spy.answer(ask)["text"] == "Done."
            assert agent.runs[-1].resume[0].payload == {"approved": choice == "approve"}
            wait_until(lambda: not json.loads(spy.latest("snapshot")).get("question"))

        ask = spy.ask("order")
        assert reply(spy, "Pizza? (size)", "large.")["choices"] == ["Small", "Large"]
        reply(spy, "Pizza? (count)", "lots")
        reply(spy, "in digits", "2.")
        assert spy.answer(ask)["text"] == "Done."
        assert agent.runs[-1].resume[0].payload == {"size": "Large", "count": 2}
        assert len({each.thread_id for each in agent.runs[-6:]}) == 1

        ask = spy.ask("order")
        question(spy, "size")
        paused = agent.runs[-1]
        spy.send("cmd/stop", "stop")
        assert spy.answer(ask)["stopped"] and spy.answer(spy.ask("hello"))["text"] == "Done."
        after = agent.runs[-1]
        assert agent.runs[-2] is paused and after.thread_id != paused.thread_id
        assert after.messages[0].content == "wipe it"

        monkeypatch.setattr(runner, "_QUESTION_SECONDS", 0.05)
        spy.answer(spy.ask("order"))
        assert agent.runs[-1].resume[0].status == "cancelled"


def test_a_tool_is_denied_where_bodies_may_not_approve(mosquitto, agent):
    with as_brain(mosquitto, "ag-ui", agent.url, allow_approve=False) as spy:
        spy.answer(spy.ask("wipe it"))
        assert agent.runs[-1].resume[0].payload == {"approved": False}


@pytest.mark.parametrize(
    ("text", "path", "cause"),
    [
        ("fail", "", r"failed \(no credit for \*\*\*\)"),
        ("cut", "", "before the run had finished"),
        ("garble", "", "TEXT_MESSAGE_CONTENT event that breaks"),
        ("hello", "/page", "no event stream"),
        ("hello", "/nothing", "404; see brain.base_url"),
    ],
)
def test_a_failure_names_its_cause(agent, text, path, cause):
    with pytest.raises(BrainError, match=cause):
        answer("ag-ui", text, base_url=agent.url + path)


@pytest.mark.parametrize(("name", "library"), [("ag-ui", "ag_ui"), ("a2a", "a2a")])
def test_a_wrong_set_up_names_its_cure(agent, monkeypatch, name, library):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for settings, cure in [
            ({}, "set brain.base_url"),
            ({"base_url": "localhost:8000"}, "such as http://"),
            ({"base_url": f"http://127.0.0.1:{closed.getsockname()[1]}"}, "cannot be reached"),
            ({"base_url": agent.url, "api_key": "wrong-key"}, r"401; see brain.api_key \(Unknown: \*\*\*\)"),
        ]:
            with pytest.raises(BrainError, match=cure):
                answer(name, **settings)
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(BrainError, match=f"install the extra `{name}`"):
        answer(name, base_url=agent.url)


@pytest.mark.parametrize(("exchanges", "kept"), [(0, ""), (1, "cd"), (2, "abcd"), (3, "abcd")])
def test_only_whole_exchanges_are_kept(exchanges, kept):
    roles = zip("abcd", ["user", "assistant"] * 2, strict=True)
    messages = [{"id": name, "role": role, "content": name} for name, role in roles]
    messages.append({"id": "e", "role": "assistant", "toolCalls": [{"id": "never answered"}]})
    assert "".join(each["id"] for each in Thread(messages=messages).kept(exchanges).messages) == kept


@pytest.mark.slow
def test_through_embody_run(mosquitto, agent, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(
        f"agent: {{trust_anonymous_broker: true}}\nbrain: {{base_url: '{agent.url}', api_key: {KEY}}}"
    )
    with (
        Serving("run", "--brain", "ag-ui", "--config", config, url=mosquitto.url),
        Spy(mosquitto.port) as spy,
    ):
        spy.wait_for_agent()
        assert spy.answer(spy.ask("hello"))["text"] == "Done."
