"""The real `embody chat`, on a pty and in a pipe, against Mosquitto and an agent that the test works."""

import json
import os
import pty
import re
import subprocess
import sys
import termios
import threading
from base64 import b64decode
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from types import SimpleNamespace

import pytest
from rich.console import Console

from embody_mqtt.chat import files, history
from embody_mqtt.chat.markdown import draw, split_finished
from embody_mqtt.engines.stt.audio_file import read_audio
from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol.vocabulary import State
from tests.peers.brokers import Broker
from tests.peers.embody import PROGRAM, Running, refusal
from tests.peers.members import agent
from tests.peers.sound import SoundServer
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

pytestmark = pytest.mark.xdist_group("chat")

SAMPLE = Path(__file__).parent / "data" / "chat" / "history-v1.json"
SPEECH = SAMPLE.parents[1] / "commands" / "what's the weather like in New York.wav"
PATIENCE = 60
# prompt_toolkit turns on bracketed paste when it begins to read.
READING = "\x1b[?2004h"
ADDED = '''
def shout(chat, argument):
    """Ask in capitals."""
    chat.tell(f"{len(chat.ask(argument.upper()))} characters")
'''


class Terminal:
    def __init__(self, master, process):
        self.master, self.process, self.raw, self.seen = master, process, b"", 0
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with suppress(OSError):
            while data := os.read(self.master, 65536):
                self.raw += data

    def expect(self, text):
        """Waits for the text, after whatever was last expected."""

        def find():
            return self.raw.find(text.encode(), self.seen) + 1

        self.seen = wait_until(find, PATIENCE, lambda: f"no {text!r} in {self.raw[self.seen :]}")

    def press(self, keys):
        os.write(self.master, keys.encode())

    def enter(self, line):
        self.expect(READING)
        self.press(line + "\r")


@contextmanager
def on_terminal(url, folder, *arguments, env=None):
    master, slave = pty.openpty()
    termios.tcsetwinsize(slave, (30, 200))
    own = {"EMBODY_MQTT_URL": url, "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "XDG_CONFIG_HOME": folder}
    # pytest's workers inherit a width, which would overrule this terminal's.
    left_out = ("EMBODY_", "COLUMNS", "LINES")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(left_out)}
    argv = ["setsid", "--ctty", PROGRAM, "chat", *arguments]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
    with subprocess.Popen(argv, env=inherited | own | (env or {}), cwd=folder, **streams) as process:
        os.close(slave)
        try:
            yield Terminal(master, process)
        finally:
            process.kill()
    os.close(master)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("chat")
    with ExitStack() as stack:
        broker = stack.enter_context(Broker.mosquitto(folder))
        spy, brain = stack.enter_context(Spy(broker.port)), stack.enter_context(agent(broker))
        yield SimpleNamespace(folder=folder, url=broker.url, spy=spy, **vars(brain))


@pytest.fixture(scope="module")
def terminal(world):
    (world.folder / "added.py").write_text(ADDED)
    package = world.folder / "added-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: added\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        "[embody_mqtt.chat_commands]\nshout = added:shout\nbroken = added:missing\nclear = added:shout\n"
    )
    with on_terminal(world.url, world.folder, env={"PYTHONPATH": world.folder}) as running:
        yield running


def next_ask(world):
    """The ask as it was on the wire, and its reply."""
    _, reply = world.started.get(timeout=PATIENCE)
    return world.spy.wait_json("cmd/ask", id=reply.ask.id), reply


def answer(world, text):
    ask, reply = next_ask(world)
    world.call(partial(reply.finish, text))
    return ask


def test_an_answer_streams_as_markdown_with_the_activity(world, terminal):
    terminal.enter("ello\x01h\x05\x1b\rthere")
    ask, reply = next_ask(world)
    assert (ask["text"], ask["speak"]) == ("hello\nthere", False)
    world.call(lambda: world.member.update(state=State.WORKING, tool="web", label="[red]searching"))
    terminal.expect("[red]searching")
    world.call(partial(reply.write, "Some **bold** words"))
    terminal.expect("\x1b[1mbold\x1b[0m")
    world.call(lambda: world.member.update(state=State.IDLE, tool=None, label=None))
    world.call(partial(reply.finish, "\n\n\x1b]0;title\x07 [/b] List<String> <http://a.test/%1B%5B2J>"))
    terminal.expect("[/b] List<String>")
    assert b"\x1b]0" not in terminal.raw and b"\x1b[2J" not in terminal.raw


def test_ctrl_c_stops_the_turn_and_never_quits(world, terminal):
    terminal.enter("a long job")
    _, reply = next_ask(world)
    terminal.press("\x03")
    terminal.expect("Stopped.")
    wait_until(lambda: reply.is_closed)
    terminal.expect(READING)
    terminal.press("half a thought\x03")
    terminal.expect("To leave")
    terminal.enter("still here")
    assert answer(world, "Yes.")["text"] == "still here"


def test_only_a_word_typed_after_the_question_approves(world, terminal):
    given = SimpleQueue()
    # One early word is read along with the message, and one waits in the terminal.
    terminal.enter("tidy up\rapprove")
    _, reply = next_ask(world)
    terminal.press("approve\r")
    world.call(lambda: world.questions.approval("rm -r [bold]old", given.put, 300))
    terminal.expect("rm -r [bold]old")
    terminal.enter("y")
    terminal.expect("whole")
    assert given.empty()
    terminal.press("\x15approve\r")
    assert given.get(timeout=PATIENCE) == "approve"
    terminal.expect("You answered: approve")
    for typed, meant in (("2", "blue"), ("neither one", "neither one")):
        world.call(lambda: world.questions.choice("Which?", ["red", "blue"], given.put, 300))
        terminal.expect("2. blue")
        terminal.enter(typed)
        assert given.get(timeout=PATIENCE) == meant
    world.call(lambda: world.questions.approval("rm -r new", given.put, 300))
    terminal.expect("rm -r new")
    terminal.expect(READING)
    world.spy.send("cmd/deny", "deny")
    terminal.expect("answered elsewhere")
    world.call(partial(reply.finish, "Left alone."))
    terminal.expect("Left alone.")
    assert given.get(timeout=PATIENCE) == "deny"


def test_a_history_is_loaded_saved_and_cleared(world, terminal):
    past = json.loads(SAMPLE.read_text())["messages"]
    terminal.enter(f"/load_history {SAMPLE}")
    world.spy.wait_json("cmd/conversation", messages=past)
    terminal.enter("/save_history 'my chat.json'")
    terminal.expect("Saved 2")
    assert (world.folder / "my chat.json").read_text() == SAMPLE.read_text()
    terminal.enter("and mine?")
    answer(world, "Unknown.")
    terminal.enter("/save_history")
    terminal.expect("Saved 4")
    terminal.enter("/clear")
    world.spy.wait_json("cmd/conversation", messages=[])
    terminal.enter("/save_history my chat.json")
    terminal.expect("exists already")
    assert history.load(world.folder / "my chat.json")[-1].content == "Unknown."


def test_files_go_with_the_next_message_only(world, terminal):
    for name, content in {"short.md": b"milk", "long.log": b"x" * 40_000, "cat.png": b"\x89PNG"}.items():
        (world.folder / name).write_bytes(content)
    for line in ("/textual_file short.md", "/textual_file long.log", "/image cat.png", "look"):
        terminal.enter(line)
    ask, reply = next_ask(world)
    terminal.expect("does not fit a prompt of 32 KiB")
    assert ask["text"] == 'look\n\n<file name="short.md">\nmilk\n</file>'
    sent = [(each["media_type"], b64decode(each["data"])) for each in ask["attachments"]]
    assert sent == [("text/plain", b"x" * 40_000), ("image/png", b"\x89PNG")]
    world.call(partial(reply.fail, "this brain takes no attachments"))
    terminal.expect("takes no attachments")
    terminal.enter("/etc/hosts is what?")
    assert answer(world, "A file.")["attachments"] == []


def test_other_packages_add_commands(world, terminal):
    for line, shown in (("/help", "Ask in capitals."), ("/broken", "/broken failed"), ("/no", "no command")):
        terminal.enter(line)
        terminal.expect(shown)
    terminal.enter("/shout hello")
    assert answer(world, "Ouch.")["text"] == "HELLO"
    terminal.expect("5 characters")


def test_a_pipe_gets_plain_answers_and_ends_at_a_failure(world, tmp_path):
    (tmp_path / "notes.txt").write_text("milk")
    with Running("chat", tmp_path / "notes.txt", "--speak", url=world.url) as chat:
        chat.type("one\n\ntwo\nnever sent")
        ask = answer(world, "**First**\x1b.")
        assert ask["speak"] and "milk" in ask["text"]
        world.call(partial(next_ask(world)[1].fail, "too many requests"))
        chat.wait_for("\n**First**.\nembody: too many requests\n")
        assert chat.process.wait(PATIENCE) == 1 and world.started.empty()


def test_it_says_so_when_nobody_is_there(world):
    assert "is offline" in refusal("chat", url=world.url, env={"EMBODY_PERSONA": "nobody"})


@pytest.mark.slow
@pytest.mark.aloud
def test_speech_is_sent_as_a_message(world):
    with SoundServer() as sound, on_terminal(world.url, world.folder, "--stt", env=sound.env) as terminal:
        terminal.enter("")
        terminal.expect("Listening…")
        sound.say(read_audio(SPEECH))
        assert "weather" in answer(world, "Sunny.")["text"].lower()
        terminal.expect("Sunny.")
        terminal.enter("/exit")
        assert terminal.process.wait(PATIENCE) == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SAMPLE.read_text().replace('"version": 1', '"version": 2'), "newer format version 2"),
        (SAMPLE.read_text().replace("assistant", "system"), "messages.1.role"),
        (SAMPLE.read_text()[:90], "damaged"),
        ("[]", "not a chat history"),
    ],
    ids=["newer", "role", "cut", "other"],
)
def test_a_bad_history_is_refused(tmp_path, content, cause):
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(PayloadError, match=rf"bad\.json: .*{cause}"):
        history.load(tmp_path / "bad.json")


def test_a_long_answer_is_loaded_whole():
    command = history.as_command([history.Said(role="assistant", content="나" * 30_000)])
    assert "".join(each.content for each in command.messages) == "나" * 30_000


@pytest.mark.slow
def test_documents_are_converted(tmp_path):
    from openpyxl import Workbook

    book = Workbook()
    book.active.append(["Rent", "Food"])
    book.save(tmp_path / "costs.xlsx")
    assert b"| Rent | Food |" in files.read_any(tmp_path / "costs.xlsx").content
    assert b"Buy more milk" in files.read_any(SAMPLE.with_name("note.pdf")).content
    (tmp_path / "cut.docx").write_text("not a document")
    with pytest.raises(PayloadError, match="cannot convert it"):
        files.read_any(tmp_path / "cut.docx")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.bin", b"\0\1", "neither UTF-8"),
        ("a.txt", b" ", "no text"),
        ("a.pdf", b"%PDF", "extra `documents`"),
        ("a.png", bytes(2_250_001), "2.25 MB"),
    ],
    ids=["binary", "empty", "no extra", "large"],
)
def test_a_file_that_cannot_be_sent_is_refused_at_once(tmp_path, monkeypatch, name, content, cause):
    monkeypatch.setitem(sys.modules, "markitdown", None)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(PayloadError, match=re.escape(cause)):
        files.check_room([files.read_any(tmp_path / name)])


def test_streaming_splits_no_block():
    blocks = ["# Plan", "1. one\n\n2. two", "```py\na\n\nb\n```", "| a |\n|---|\n| b |", "The end."]
    finished, rest = [], ""
    for character in "\n\n".join(blocks) + "\n":
        done, rest = split_finished(rest + character)
        finished += [done.strip()] if done else []
    assert [*finished, rest.strip()] == blocks


def test_a_link_shows_its_address():
    lines = draw(Console(width=80), "[your bank](http://other.test)")
    assert "your bank (http://other.test)" in "".join(segment.text for segment in lines[0])
