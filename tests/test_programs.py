"""Programs as brains. Scripts stand in for them here, and real_programs.py runs the makers' own.

tests/data/programs holds what the four real programs printed for a scripted model.
"""

import base64
import json
import os
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from embody_mqtt.brains.brain import Request
from embody_mqtt.brains.programs import Program
from embody_mqtt.errors import BrainError
from tests.peers.coding_agents import MODELS, brain
from tests.peers.makers_apis import PREAMBLE
from tests.peers.members import config_for
from tests.peers.scripted_model import REPLY
from tests.peers.waiting import wait_until

RECORDED = Path(__file__).parent / "data" / "programs"
PROGRAM = f"""#!{sys.executable} -IS
# As HermesCLI's launcher: from hermes.main import main
import json, os, subprocess, sys, time
folder, prompt = os.path.dirname(__file__), " ".join(sys.argv).rpartition("Now: ")[2]
print(json.dumps(sys.argv[1:]), file=open(folder + "/calls", "a"))
if "@e400" in prompt:
    print("Error: no credit")
    sys.exit("it broke, with API_KEY=hunter2")
if "@slow" in prompt:
    child = subprocess.Popen(["sh", "-c", "trap '' TERM; sleep 60"])
    print(child.pid, file=open(folder + "/child", "w"), flush=True)
    time.sleep(60)
while "@flood" in prompt:
    print("x" * 9999)
print("\\x1b[33mnotice\\nassistant: \\x1b[0m> hmm\\n" * ("--once" in sys.argv) + {REPLY!r})
"""


@pytest.fixture
def programs(tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    for name in (*MODELS, "paseo", "orca", "hermes", "mine"):
        (folder / name).write_text(PROGRAM)
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}:{os.defpath}")
    return folder


@pytest.fixture
def replay(programs):
    """Asks a program that prints this, a few bytes at a time, and exits with that status."""

    def run(name, printed, status=0, stderr=""):
        (programs / "printed").write_text(printed)
        (programs / name).write_text(
            f"#!/bin/sh\ndd bs=7 <{programs}/printed 2>/dev/null\necho '{stderr}' >&2\nexit {status}"
        )
        seen = SimpleNamespace(text="", error=None, tools=[], open=set())
        progress = SimpleNamespace(
            start_tool=lambda call, tool: (seen.tools.append(tool), seen.open.add(call)),
            end_tool=seen.open.remove,
        )
        program = Program(name, config_for(None, brain={"folder": programs, "target": "t"}))
        try:
            for text in program.answer(Request("hello there", (), (), threading.Event(), progress)):
                seen.text += text
        except BrainError as error:
            seen.error = str(error)
        return seen

    return run


def lines(*events):
    return "\n".join(json.dumps(event, ensure_ascii=False) for event in events)


@pytest.mark.parametrize(
    ("name", "tools"),
    [("claude", ["Read"]), ("codex", ["shell"]), ("gemini", ["read_file"]), ("opencode", [])],
)
def test_a_recorded_turn_gives_its_words_and_tools_but_no_reasoning(replay, name, tools):
    noise = 'A notice.\n[1]\n{"type": [], "message": 7, "item": "x"}\n'
    seen = replay(name, noise + (RECORDED / f"{name}-tool.jsonl").read_text())
    assert (seen.text, seen.error, seen.tools, seen.open) == (f"{PREAMBLE}\n\n{REPLY}", None, tools, set())


@pytest.mark.parametrize("status", [0, 1])
@pytest.mark.parametrize("name", MODELS)
def test_a_recorded_refusal_is_an_error_and_never_an_answer(replay, name, status):
    seen = replay(name, (RECORDED / f"{name}-e400.jsonl").read_text(), status, "a warning")
    assert (
        seen.text == "" and "the scripted model refuses API_KEY=***" in seen.error and "{" not in seen.error
    )


@pytest.mark.parametrize("name", MODELS)
def test_a_program_with_no_events_has_failed(replay, name):
    assert replay(name, "Welcome!").error == f"{name} gave no answer"
    assert replay(name, "", 2, "unknown option").error == f"{name} exited with 2. unknown option"


def test_claudes_result_serves_where_nothing_streamed_and_a_subagent_stays_silent(replay):
    child = {"type": "stream_event", "parent_tool_use_id": "1", "event": {"delta": {"text": "psst"}}}
    result = {"type": "result", "subtype": "success", "result": "안녕하세요\u2028é"}
    assert replay("claude", lines(child, result)).text == result["result"]
    assert (
        "error_max_turns" in replay("claude", lines({"type": "result", "subtype": "error_max_turns"})).error
    )


def test_an_error_that_a_program_recovers_from_is_none(replay):
    error, text = {"type": "error", "error": {"name": "Overflow"}}, {"type": "text", "part": {"text": "Hi"}}
    assert replay("opencode", lines(error, text)).error is None
    assert replay("opencode", lines(text, error)).error == "opencode failed. Overflow"


def test_gemini_names_the_folder_to_trust(replay, programs):
    error = replay("gemini", "", 55).error
    assert f"does not trust the folder {programs};" in error and '"Trust folder"' in error


@pytest.mark.parametrize("status", ["completed", "error", "timeout", "permission"])
def test_paseos_status_decides(replay, status):
    seen = replay("paseo", json.dumps({"agentId": "t", "status": status, "message": "Words"}, indent=2))
    assert (seen.text, seen.error) == (
        ("Words", None) if status == "completed" else ("", "paseo failed. Words")
    )


@pytest.mark.parametrize("name", ["paseo", "orca", "hermescli", "command"])
def test_a_plain_program_answers_stops_and_fails(mosquitto, programs, name):
    with brain(mosquitto, name) as spy:
        answer = spy.answer(spy.ask("--help me"))
        assert (answer["text"], answer["error"]) == (REPLY, None) and "thinking" in spy.all("state")
        slow = spy.ask("go @slow")
        wait_until((programs / "child").exists, 60)
        spy.send("cmd/stop", "stop")
        assert spy.answer(slow)["stopped"]
        failed = spy.answer(spy.ask("go @e400"))
        assert "API_KEY=*** Error: no credit" in failed["error"] and "hunter2" not in str(spy.messages)
        assert not failed["text"]
        spy.wait("state", "error")
        assert spy.answer(spy.ask("and again @plain"))["text"] == REPLY
    first = json.loads((programs / "calls").read_text().splitlines()[0])
    assert next(word for word in first if "help me" in word)[0] != "-"


@pytest.mark.parametrize(
    ("name", "asked", "given"),
    [
        ("codex", "review", "[home] review"),
        ("claude", "update", "[home] update"),
        ("claude", "update the docs", "update the docs"),
        ("orca", "yes", "yes"),
        ("command", "review", "review"),
    ],
)
def test_one_word_is_never_a_known_programs_subcommand(mosquitto, programs, name, asked, given):
    with brain(mosquitto, name) as spy:
        spy.answer(spy.ask(asked))
    assert given in json.loads((programs / "calls").read_text())


def test_a_program_takes_an_ask_up_to_the_systems_limit_and_names_it(mosquitto, programs):
    def ask_with(size):
        data = base64.b64encode(b"x" * (size - len("sum\n\na:\n"))).decode()
        return spy.answer(
            spy.ask("sum", attachments=[{"name": "a", "media_type": "text/plain", "data": data}])
        )

    limit = 32 * os.sysconf("SC_PAGE_SIZE") - 1
    with brain(mosquitto, "command") as spy:
        error = ask_with(limit + 1)["error"]
        assert f"{limit:,}" in error and "attachments" in error and not (programs / "calls").exists()
        assert ask_with(limit)["error"] is None


def test_a_program_is_held_to_its_limits_with_its_whole_group(mosquitto, programs):
    with brain(mosquitto, "command", timeout=2) as spy:
        spy.answer(spy.ask("$(touch x); {model}"))
        assert json.loads((programs / "calls").read_text()) == ["$(touch x); {model}"]
        for risky in ("\0--help", "/yolo"):
            spy.answer(spy.ask(risky))
            assert json.loads((programs / "calls").read_text().splitlines()[-1])[0][0] not in "-/"
        assert "brain.timeout" in spy.answer(spy.ask("@slow"))["error"]
        child = Path(f"/proc/{(programs / 'child').read_text().strip()}/stat")
        wait_until(lambda: not child.exists() or " Z " in child.read_text())
        assert "longer than" in spy.answer(spy.ask("@flood"))["error"]
        assert (
            "takes no image/png"
            in spy.answer(spy.ask("x", attachments=[{"media_type": "image/png", "data": ""}]))["error"]
        )
