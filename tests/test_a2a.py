"""The `a2a` brain, against a server made with A2A's SDK."""

import asyncio
import threading
from contextlib import suppress
from types import SimpleNamespace

import pytest
from a2a.client.base_client import BaseClient

from embody_mqtt.brains import runner
from embody_mqtt.brains.brain import Request
from embody_mqtt.brains.catalogue import open_brain
from embody_mqtt.config import Config
from embody_mqtt.errors import BrainError
from tests.peers.a2a_agent import A2aAgent
from tests.peers.embody import Serving
from tests.peers.remote_agents import KEY, PICTURE, as_brain, question, reply, said, served
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until


@pytest.mark.parametrize(
    ("binding", "version", "streaming"),
    [
        ("JSONRPC", "1.0", True),
        ("HTTP+JSON", "1.0", True),
        ("JSONRPC", "0.3", True),
        ("JSONRPC", "1.0", False),
    ],
)
def test_a_conversation(mosquitto, binding, version, streaming):
    agent = A2aAgent(binding, version, streaming=streaming)
    with served(agent.app) as url, as_brain(mosquitto, "a2a", url) as spy:
        ask = spy.ask("weather please", node="den")
        wait_until(lambda: "forecast" in str(spy.latest("label")) and "Let me look." in said(spy, ask), 30)
        agent.go_on.set()
        assert spy.answer(ask)["text"] == "Let me look. It rains."

        ask = spy.ask("slow story", node="den")
        spy.wait("label", "working…")
        spy.send("cmd/stop", "stop")
        assert spy.answer(ask)["stopped"] and not said(spy, ask)
        wait_until(lambda: agent.cancelled == [agent.heard[1].task_id], 30)

        ask = spy.ask("book a table", node="den")
        assert reply(spy, "Which day?", "Friday")["kind"] == "choice"
        assert spy.answer(ask)["text"] == "Booked for Friday"
        assert agent.heard[2].task_id == agent.heard[3].task_id

        assert spy.answer(spy.ask("hello", node="den", attachments=[PICTURE]))["text"] == "Hi."
        assert agent.heard[-1].message.parts[1].raw == b"\0\1\2"
        assert len({each.context_id for each in agent.heard}) == 1
        assert ['"den"' in each.get_user_input() for each in agent.heard] == [True] + [False] * 4


def test_tasks_that_end_otherwise(mosquitto, monkeypatch):
    agent = A2aAgent()
    with served(agent.app) as url, as_brain(mosquitto, "a2a", f"{url}/.well-known/agent-card.json") as spy:

        def is_cancelled():
            return agent.heard[-1].task_id in agent.cancelled

        assert spy.answer(spy.ask("break"))["error"] == "the a2a agent failed (no credit for ***)"
        assert '{"sky": "grey"}' in spy.answer(spy.ask("data"))["text"]
        assert "Sign in first" in spy.answer(spy.ask("login"))["error"]

        # The stop comes before the task has told its id.
        ask = spy.ask("late")
        wait_until(lambda: len(agent.heard) == 4, 30)
        spy.send("cmd/stop", "stop")
        assert spy.answer(ask)["stopped"]
        agent.go_on.set()
        wait_until(is_cancelled, 30)

        ask = spy.ask("book")
        question(spy, "Which day?")
        spy.send("cmd/stop", "stop")
        assert spy.answer(ask)["stopped"]
        wait_until(is_cancelled, 30)

        monkeypatch.setattr(runner, "_QUESTION_SECONDS", 0.05)
        assert "no answer to its question" in spy.answer(spy.ask("book"))["error"]
        wait_until(is_cancelled, 30)


def test_a_stop_does_not_break_a_cancel_that_is_under_way(monkeypatch):
    agent, stopped, cancel = A2aAgent(), threading.Event(), BaseClient.cancel_task

    async def cancel_after_a_stop(*arguments):
        stopped.set()
        # Long enough for the brain to notice the stop.
        await asyncio.sleep(0.2)
        return await cancel(*arguments)

    monkeypatch.setattr(BaseClient, "cancel_task", cancel_after_a_stop)
    nobody = SimpleNamespace(ask_question=lambda _id, _text, _choices, hear: hear(""))
    with served(agent.app) as url:
        brain = open_brain("a2a", Config.model_validate({"brain": {"base_url": url, "api_key": KEY}}))
        with suppress(BrainError):
            list(brain.answer(Request("book", (), (), stopped, nobody)))
        wait_until(lambda: agent.cancelled == [agent.heard[0].task_id])


@pytest.mark.slow
def test_through_embody_run(mosquitto, tmp_path):
    config = tmp_path / "config.yaml"
    with served(A2aAgent().app) as url, Spy(mosquitto.port) as spy:
        config.write_text(
            f"agent: {{trust_anonymous_broker: true}}\nbrain: {{base_url: '{url}', api_key: {KEY}}}"
        )
        with Serving("run", "--brain", "a2a", "--config", config, url=mosquitto.url):
            spy.wait_for_agent()
            assert spy.answer(spy.ask("hello"))["text"] == "Hi."
