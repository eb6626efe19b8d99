"""The makers' real programs, with a scripted model. Only ./scripts/test-programs runs this file."""

import os
import subprocess
from unittest.mock import patch

import pytest

from tests.peers.coding_agents import MODELS, brain, settle_in, trust_for_gemini
from tests.peers.embody import embody
from tests.peers.makers_apis import PREAMBLE, REASONING, MakersModel
from tests.peers.scripted_model import REPLY
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

pytestmark = pytest.mark.timeout(600)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work" / "a.txt").write_text("aardvark\n")
    return tmp_path / "work"


@pytest.fixture
def model(mosquitto, tmp_path, folder):
    """While it runs, the environment has nothing of the developer's: no key, no home and no proxy."""
    with (
        MakersModel(folder / "a.txt") as running,
        patch.dict(os.environ, settle_in(tmp_path / "home", running.url), clear=True),
    ):
        yield running


@pytest.mark.parametrize("name", MODELS)
def test_a_real_program_fails_stops_and_answers(mosquitto, model, tmp_path, folder, name):
    trust_for_gemini(tmp_path / "home", folder)
    with brain(mosquitto, name, model=MODELS[name], folder=folder, timeout=180) as spy:
        failed = spy.answer(spy.ask("--help me @e400"), 180)
        assert not failed["text"] and "the scripted model refuses API_KEY=***" in failed["error"]
        spy.wait("state", "error")

        slow = spy.ask("go @slow")
        assert model.is_holding.wait(180)
        spy.send("cmd/stop", "stop")
        assert spy.answer(slow)["stopped"]

        answer = spy.answer(spy.ask("go @tool"), 180)
        assert (answer["text"], answer["error"]) == (f"{PREAMBLE}\n\n{REPLY}", None)
        assert any("aardvark" in each for each in model.conversations)
        assert name == "opencode" or "working" in spy.all("state")
        assert "hunter2" not in str(spy.messages) and REASONING not in str(spy.messages)


def test_real_gemini_refuses_a_folder_that_it_does_not_trust(mosquitto, model, folder):
    with brain(mosquitto, "gemini", model=MODELS["gemini"], folder=folder, timeout=180) as spy:
        answer = spy.answer(spy.ask("hello there"), 180)
    assert f"does not trust the folder {folder};" in answer["error"]
    assert not answer["text"] and not model.conversations


def test_real_claude_code_reports_through_our_hooks(mosquitto, model, folder):
    assert embody("install", "claude").returncode == 0
    with Spy(mosquitto.port) as spy:
        subprocess.run(
            ["claude", "-p", "go @tool", "--model", MODELS["claude"]],
            cwd=folder,
            env={**os.environ, "EMBODY_MQTT_URL": mosquitto.url},
            stdin=subprocess.DEVNULL,
            check=True,
        )
        wait_until(
            lambda: {"thinking", "working", "idle"} <= {each["state"] for each in spy.json("cmd/state")}
        )
        assert "reading a file…" in [each.get("label") for each in spy.json("cmd/state")]
