"""`embody hook` and its installers. The events follow the agents' documentation; neither agent is run."""

import json
import os
import signal
import socket
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from embody_mqtt.brains.hook_events import commands_for
from embody_mqtt.cli import command_name
from embody_mqtt.install.coding_agents import CLAUDE, CODEX, plan_hooks, plan_no_hooks
from embody_mqtt.install.steps import InstallError
from embody_mqtt.persona.merge import merge
from embody_mqtt.persona.overrides import Overrides
from tests.peers.brokers import free_port
from tests.peers.embody import PROGRAM, embody
from tests.peers.members import member
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

SECRET = "hunter2"


@pytest.fixture(autouse=True)
def _private_agents(tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))


def event(name, **fields):
    return {"session_id": "one", "cwd": f"/home/{SECRET}", "hook_event_name": name, **fields}


def shown(*events, seconds_later=0):
    holder = Overrides(8)
    for each in events:
        for command in commands_for(each, {"Grep": "rummaging…"}):
            holder.apply(command, 0)
    return merge({}, holder.in_force(seconds_later), "Assistant", {})


def carry_out(plan):
    for step in plan.steps:
        step.apply()


PROMPT = event("UserPromptSubmit", prompt=SECRET)
BASH = event("PreToolUse", tool_name="Bash", tool_input={"command": SECRET})
ASKS = event("PermissionRequest", tool_name="Bash")
CHILD = event("PreToolUse", tool_name="Read", agent_id="child")


@pytest.mark.parametrize(
    ("events", "state"),
    [
        ([event("SessionStart", source="startup")], "idle"),
        ([PROMPT], "thinking"),
        ([BASH, ASKS], "waiting"),
        ([BASH, ASKS, event("PostToolUse")], "thinking"),
        ([event("PreToolUse", tool_name="AskUserQuestion")], "waiting"),
        ([event("Notification", notification_type="elicitation_dialog")], "waiting"),
        ([BASH, event("Notification", notification_type="auth_success")], "working"),
        ([BASH, event("Notification", notification_type="idle_prompt")], "idle"),
        ([BASH, event("PostToolUseFailure")], "thinking"),
        ([BASH, event("PostToolUseFailure", is_interrupt=True)], "idle"),
        ([BASH, event("Interrupt")], "idle"),
        ([PROMPT, event("StopFailure")], "error"),
        ([PROMPT, event("SessionEnd")], "away"),
        ([event("PreCompact"), event("PostCompact", trigger="manual")], "idle"),
        # None of these may look like rest.
        ([event("PreCompact"), event("PostCompact"), event("SessionStart", source="compact")], "thinking"),
        ([BASH, BASH, event("PostToolUse")], "thinking"),
        ([BASH, event("Stop", session_id="two"), event("SessionEnd", session_id="two")], "working"),
        ([PROMPT, CHILD, event("SubagentStop", agent_id="child")], "thinking"),
        ([PROMPT, event("SubagentStop")], "thinking"),
        ([CHILD, event("Stop")], "working"),
        ([ASKS, CHILD], "waiting"),
    ],
)
def test_a_session_is_mirrored_and_then_expires(events, state):
    assert shown(*events).state == state
    assert shown(*events, seconds_later=301).state == "away"


@pytest.mark.parametrize(
    ("tool", "label"),
    [
        ("Bash", "running a command…"),
        ("apply_patch", "editing code…"),
        ("Grep", "rummaging…"),
        ("mcp__github__create_issue", "using github create issue…"),
    ],
)
def test_tools_have_friendly_labels(tool, label):
    snapshot = shown(event("PreToolUse", tool_name=tool))
    assert (snapshot.tool, snapshot.label) == (tool, label)


FIELDS = ["session_id", "agent_id", "tool_name", "notification_type", "last_assistant_message", "type"]
ODD = st.none() | st.integers() | st.lists(st.text()) | st.text(st.characters(exclude_categories=()))


@given(st.sampled_from(CLAUDE.events + CODEX.events), st.dictionaries(st.sampled_from(FIELDS), ODD))
def test_odd_fields_give_valid_commands_and_no_private_text(name, odd):
    private = dict.fromkeys(
        ["prompt", "tool_input", "tool_response", "message", "error", *FIELDS[:2]], SECRET
    )
    for command in commands_for(event(name, last_assistant_message=SECRET, **private) | odd, {}):
        assert command.parse(command.encode().encode()) == command
        assert SECRET not in command.encode()


def test_other_commands_may_mention_the_word():
    assert command_name(["hook"]) == command_name(["--config", "a.yaml", "--what", "hook"]) == "hook"
    others = ([], ["say", "hook"], ["--config", "hook", "status"])
    assert list(map(command_name, others)) == [None, "say", "status"]


def test_the_installed_command_moves_the_persona(mosquitto, tmp_path):
    config = tmp_path / "it's $mine.yaml"
    config.write_text(f"mqtt:\n  url: {mosquitto.url}\n")
    assert embody("install", "claude", "--config", config).returncode == 0
    command = json.loads(CLAUDE.file.read_text())["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    # The project in which the hook runs has a module with the name of one that we import.
    (tmp_path / "typer.py").write_text("raise SystemExit(2)")
    reply = f"Great news, all the tests pass! I'm so happy with {SECRET}!"
    notice = {"type": "agent-turn-complete", "thread-id": "one", "last-assistant-message": reply}

    def fire(*arguments, given=""):
        argv = ["sh", "-c", f'{command} "$@"', "sh", *arguments]
        done = subprocess.run(argv, input=given, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
        return True

    with Spy(mosquitto.port) as spy, member(mosquitto.url) as director:
        wait_until(lambda: director.seen)
        # On a loaded machine the hook gives up rather than wait, so it is fired until it gets through.
        large = json.dumps(BASH | {"tool_input": SECRET * 200_000})
        wait_until(lambda: fire(given=large) and spy.all("cmd/state"), 60)
        spy.wait("label", "running a command…")
        wait_until(lambda: fire(json.dumps(notice)) and spy.all("cmd/mood"), 60)
        spy.wait("state", "idle")
        wait_until(lambda: {"happy", "excited"} & set(spy.all("mood")))
        assert SECRET not in str(spy.messages)


def ends_silently(*arguments, url, given=b"", stdin=subprocess.PIPE, is_left_open=False):
    with subprocess.Popen(
        [PROGRAM, *map(str, arguments)],
        env={**os.environ, "EMBODY_MQTT_URL": url},
        stdin=stdin,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        try:
            if is_left_open:
                os.write(process.stdin.fileno(), given)
                process.wait(60)
            output, _ = process.communicate(None if is_left_open else given, timeout=60)
        finally:
            process.send_signal(signal.SIGKILL)
    return (process.returncode, output) == (0, b"")


def test_bad_arguments_input_and_configuration_are_met_with_silence(tmp_path):
    url, valid = f"mqtt://127.0.0.1:{free_port()}", json.dumps(BASH).encode()
    (tmp_path / "broken.yaml").write_text("mqtt: [")
    assert ends_silently("--what", "hook", "--help", "--config", url=url, given=valid)
    assert ends_silently("hook", f"--config={tmp_path}/broken.yaml", url=url, given=valid)
    assert ends_silently("hook", url=url, given=b"\xff\xfe\x00[")
    with open("/dev/zero", "rb") as endless:  # noqa: PTH123
        assert ends_silently("hook", url=url, stdin=endless, given=None)


def test_neither_an_open_input_nor_a_frozen_broker_holds_it():
    with socket.create_server(("127.0.0.1", 0)) as frozen:
        url, valid = f"mqtt://127.0.0.1:{frozen.getsockname()[1]}", json.dumps(BASH).encode()
        frozen.setblocking(False)

        def has_dialled():
            assert ends_silently("hook", url=url, given=valid, is_left_open=True)
            try:
                frozen.accept()[0].close()
            except BlockingIOError:
                return False
            return True

        wait_until(has_dialled, 60)


@pytest.mark.parametrize("agent", [CLAUDE, CODEX])
def test_installing_keeps_the_users_settings(agent, tmp_path):
    theirs = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint 한글 \ud83d"}]}
    settings = {"model": "big", "hooks": {"PreToolUse": [theirs], "Later": []}}
    agent.file.parent.mkdir()
    agent.file.write_text(json.dumps(settings))
    assert not plan_no_hooks(agent).steps

    carry_out(plan_hooks(agent, None))
    assert not plan_hooks(agent, None).steps
    assert agent.file.with_suffix(".json.bak").read_text() == json.dumps(settings)

    carry_out(plan_hooks(agent, tmp_path / "other.yaml"))
    hooks = json.loads(agent.file.read_text())["hooks"]
    kept, ours = hooks["PreToolUse"]
    assert kept == theirs and ours["hooks"][0]["command"].endswith("other.yaml")
    assert set(hooks) == {*agent.events, "Later"}

    carry_out(plan_no_hooks(agent))
    assert json.loads(agent.file.read_text()) == settings


def test_a_dry_run_changes_nothing_and_an_uninstall_leaves_no_hook(tmp_path):
    file = tmp_path / "codex" / "hooks.json"
    assert f"Create {file}" in embody("install", "codex", "--dry-run").stdout
    assert not file.parent.exists()
    carry_out(plan_hooks(CODEX, None))
    assert "Uninstalled" in embody("uninstall", "codex").stdout
    assert json.loads(file.read_text()) == {}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"model": }', "line 2 is not valid JSON"),
        (b"\xff\xfe", "not UTF-8"),
        (b"[]", "one JSON object"),
        (b'{"hooks": []}', "`hooks` must be an object"),
        (b'{"hooks": {"Stop": [{"hooks": "lint"}]}}', "`hooks.Stop` must be a list"),
    ],
)
def test_a_broken_file_is_named_and_left_alone(content, cause):
    CLAUDE.file.parent.mkdir()
    CLAUDE.file.write_bytes(content)
    with pytest.raises(InstallError, match=f"settings.json: .*{cause}"):
        carry_out(plan_hooks(CLAUDE, None))
    assert [each.read_bytes() for each in CLAUDE.file.parent.iterdir()] == [content]


@pytest.mark.parametrize(
    "typed",
    [
        '{"hooks": {"Stop": []}}',
        '{\r\n\t"hooks": {},\r\n\t"limit": 1e3\r\n}',
        '\ufeff{"hooks": {"Stop": [{"matcher": "x", "hooks": []}], "PreToolUse": []}}',
        "",
    ],
)
def test_an_uninstall_gives_back_every_byte(typed, tmp_path):
    CLAUDE.file.parent.mkdir()
    CLAUDE.file.write_bytes(typed.encode())
    carry_out(plan_hooks(CLAUDE, None))
    carry_out(plan_hooks(CLAUDE, tmp_path / "other.yaml"))
    carry_out(plan_no_hooks(CLAUDE))
    assert CLAUDE.file.read_bytes() == typed.encode()


def test_an_uninstall_keeps_an_empty_list_and_a_later_edit():
    CLAUDE.file.parent.mkdir()
    CLAUDE.file.write_text('{"hooks": {"Stop": []}}')
    carry_out(plan_hooks(CLAUDE, None))
    CLAUDE.file.write_text(json.dumps(json.loads(CLAUDE.file.read_text()) | {"model": "big"}))
    carry_out(plan_no_hooks(CLAUDE))
    assert json.loads(CLAUDE.file.read_text()) == {"hooks": {"Stop": []}, "model": "big"}
