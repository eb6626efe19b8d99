"""A body may approve only a command whose meaning it shows."""

from types import SimpleNamespace

import pytest

from embody_mqtt.agent.approvals import display
from embody_mqtt.brains.acp_agent import _command_of
from tests.peers.members import agent
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("rm -rf build", None),
        ("cd 문서 &&\n\trm -r $OLD/*", None),
        ("go test ./...", None),
        ("A=1 API_TOKEN='hunter2' rm -r x", "A=1 API_TOKEN='***' rm -r x"),
        ("curl -H 'Authorization: Bearer hunter2' host", "curl -H 'Authorization: Bearer ***' host"),
        ("git push -f https://me:hunter2@host/x", "git push -f https://me:***@host/x"),
    ],
)
def test_what_may_be_approved(command, shown):
    assert display(command) == (shown or command, True)


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf sk-learn/../../hunter2",
        "rm -rf sk-hunter2",
        "rm -rf KEY=hunter2",
        "rm -rf Bearer hunter2",
        "KEY=hunter2; rm -rf ~/$KEY",
        "KEY=hunter2 printenv KEY",
        "KEY=hunter2 env | cut -d= -f2 | xargs rm",
        "SSH_KEY=/etc/hunter2 deploy",
        # Masked or cut by the agent.
        "API_TOKEN=*** rm x",
        "rm sk-abc...wxyz",
        "echo [REDACTED PRIVATE KEY]",
        "rm -r a b…",
        # Not for the eye.
        "",
        "ls " + "x" * 4096,
        "rm x\rls  ",
        "ls \x1b[8m; rm x",
        "ls \u202e x mr",
        "mv \u05d0 \u05d1",
        "echo \u3164#; rm x",
        "echo \ufe0f#; rm x",
        "ls\u2028rm x",
        "ls" + "\n" * 40 + "rm x",
        "ls" + " " * 900 + "; rm x",
    ],
    ids=lambda command: ascii(command[:30]),
)
def test_what_may_not(command):
    text, is_approvable = display(command)
    assert not is_approvable and text.startswith("An approval is needed") and text.isprintable()
    assert "hunter2" not in text


def test_what_only_looks_masked_may_be_approved_where_the_command_is_known():
    assert display("git diff origin...main", is_verbatim=True).is_approvable


@pytest.mark.parametrize(
    ("given", "title", "command"),
    [
        ({"command": ["rm", "a b"]}, "Tidy up", "rm 'a b'"),
        ({"command": "rm", "args": ["-r", "x"]}, None, "rm -r x"),
        (None, "Edit notes.md", "Edit notes.md"),
        (None, None, ""),
    ],
)
def test_the_command_of_an_acp_request(given, title, command):
    assert _command_of(SimpleNamespace(raw_input=given, title=title)) == command


def test_a_command_that_is_not_shown_can_be_denied_and_never_approved(mosquitto):
    with agent(mosquitto) as ours, Spy(mosquitto.port) as spy:
        given = []
        commands = ("rm -rf sk-learn/../../Documents", "ls \u202e")
        ours.call(lambda: [ours.questions.approval(each, given.append, 60) for each in commands])
        first = spy.question()
        assert (first["kind"], first["answerable"], first["choices"]) == ("notice", False, ["deny"])
        for payload in (f"{first['id']} approve", {"id": first["id"], "text": "approve"}):
            spy.send("cmd/answer", payload)
            spy.send("cmd/choose", payload)
        spy.send("cmd/answer", f"{first['id']} deny")
        wait_until(lambda: spy.question()["id"] != first["id"])
        spy.send("cmd/deny", "deny")
        wait_until(lambda: len(given) == 2)
        assert given == ["deny", "deny"]


def test_an_approval_from_elsewhere_waits_for_a_bodys_own_question_and_can_only_be_denied(mosquitto):
    given = []
    with agent(mosquitto) as ours, Spy(mosquitto.port) as spy:
        ours.call(lambda: ours.questions.approval_elsewhere("In Telegram.", given.append, 60))
        elsewhere = spy.question()["id"]
        ours.call(lambda: ours.questions.choice("Which?", ["tea"], given.append, 60))
        own = wait_until(lambda: (shown := spy.question()["id"]) != elsewhere and shown)
        for answer in (f"{own} tea", f"{elsewhere} approve", f"{elsewhere} deny"):
            spy.send("cmd/answer", answer)
        wait_until(lambda: given == ["tea", "deny"])
