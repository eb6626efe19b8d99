"""How messages become turns, and how the file keeps them. No broker: test_history_relay.py has one."""

import shutil
import stat
from pathlib import Path
from types import SimpleNamespace

import pytest

from embody_mqtt.config import Config
from embody_mqtt.conversation.history import Turn, clear_history, history_path, read_history
from embody_mqtt.conversation.history.book import CHARACTERS, Book
from embody_mqtt.conversation.history.doings import Doings
from embody_mqtt.conversation.history.saver import Saver
from embody_mqtt.conversation.history.scribe import GAP, SILENT_SECONDS, Scribe
from embody_mqtt.conversation.history.turn import CUT_OFF, LOST, UNTAKEN
from embody_mqtt.errors import ConfigError
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.aside import AnyReply
from embody_mqtt.protocol.commands import Answer, Ask, Choose, Hear, Show, Stop
from embody_mqtt.protocol.messages import KeptAnswer, OpenAsk, Question
from embody_mqtt.protocol.node import Dropped, TurnNote
from embody_mqtt.protocol.report import Report

SAMPLE = Path(__file__).parent / "data" / "formats" / "history-1.jsonl"


@pytest.fixture
def bus():
    made = SimpleNamespace(now=100, book=Book(200))
    made.scribe = Scribe(made.book, lambda node: node and node.title(), lambda: made.now, lambda: 1e9)
    made.ask = lambda text, kind=Ask, **fields: made.scribe.ask(kind(text=text, **fields))
    made.reply = lambda id_, text="", seq=1, **fields: made.scribe.reply(
        AnyReply(id=id_, text=text, seq=seq, **fields)
    )
    made.note = lambda **fields: made.scribe.note("hall", TurnNote(**fields))
    made.turns = lambda: [(turn.text, turn.answer, turn.state) for turn in made.book.kept()]
    return made


def done(number, **fields):
    return Turn(**{"id": f"t{number}", "at": 0, "text": f"words {number}.", "state": "done", **fields})


@pytest.mark.parametrize("ask_id", ["a", None])
def test_a_hear_that_becomes_an_ask_is_one_turn(bus, ask_id):
    bus.ask("hi", Hear, id=ask_id)
    bus.ask("hi", id=ask_id)
    for seq, text in [(0, ""), (1, "Hel"), (1, "Hel")]:
        bus.reply("a", text, seq)
    bus.reply("a", "lo", 2, final=True)
    bus.reply("a", "late", 3, final=True)
    assert bus.turns() == [("hi", "Hello", "done")]


def test_an_everyday_answer_finds_its_words_and_leaves_a_waiting_ask_alone(bus):
    bus.ask("typed", node="hall")
    bus.scribe.hear("hall", "what time is it")
    bus.reply("b", "Noon.", final=True, aside=True, node="hall")
    assert bus.turns() == [("typed", "", "waiting"), ("what time is it", "Noon.", "done")]
    assert [(turn.spoken, turn.room) for turn in bus.book.kept()] == [(False, "Hall"), (True, "Hall")]


@pytest.mark.parametrize("order", ["note first", "ask first", "no note"])
def test_a_withdrawn_half_and_its_whole_are_one_turn(bus, order):
    bus.scribe.hear("hall", "Tell me a")
    bus.ask("Tell me a", id="half", node="hall")
    bus.reply("half", "A what?")
    bus.scribe.stop(Stop(id="half"))
    bus.scribe.hear("hall", "Tell me the news")
    if order == "note first":
        bus.note(id="whole", text="Tell me the news", replaces="half")
    bus.ask("Tell me the news\n\n(a hint)", id="whole", node="hall")
    if order == "ask first":
        bus.note(id="whole", text="Tell me the news", replaces="half")
    bus.reply("half", seq=2, final=True, stopped=True)
    bus.reply("whole", "None.", final=True)
    assert bus.turns() == [("Tell me the news", "None.", "done")]


def test_a_stopped_turn_is_not_the_half_of_an_unrelated_one(bus):
    for ask_id, text in [("a", "Tell me a story"), ("b", "Lights off")]:
        bus.scribe.hear("hall", text)
        bus.ask(text, id=ask_id, node="hall")
        bus.scribe.stop(Stop(id=ask_id))
        bus.reply(ask_id, final=True, stopped=True)
    assert bus.turns() == [("Tell me a story", "", "stopped"), ("Lights off", "", "stopped")]


def test_notes_merge_and_a_transcript_alone_makes_no_turn(bus):
    bus.scribe.hear("porch", "only a caption")
    bus.note(id="a", text="hi", timings={"transcription": 0.2})
    bus.ask("hi", id="a", node="hall")
    bus.reply("a", "Hello", final=True)
    bus.note(id="a", timings={"first_sound": 0.1})
    bus.note(id="unknown", timings={"first_sound": 0.1})
    bus.note(text="um", dropped=Dropped.FILLER)
    bus.now += 100
    bus.scribe.end_overdue()
    assert bus.turns() == [("hi", "Hello", "done"), ("um", "", "dropped")]
    spoken, dropped = bus.book.kept()
    assert spoken.timings == {"transcription": 0.2, "first_sound": 0.1} and spoken.spoken
    assert dropped.reason == Dropped.FILLER


def test_no_turn_stays_open_and_a_late_answer_is_not_lost(bus):
    for ask_id in "abc":
        bus.ask(ask_id, id=ask_id)
    bus.reply("b", "One")
    bus.reply("c", "One")
    bus.now += SILENT_SECONDS
    bus.scribe.end_overdue()
    assert [turn.error for turn in bus.book.kept()] == [UNTAKEN, LOST, LOST]
    bus.scribe.recover("a", KeptAnswer(text="Kept"))
    bus.reply("b", "three", 3, final=True)
    bus.reply("c", "three", 3, final=True, kept="One two three")
    assert bus.turns() == [
        ("a", "Kept", "done"),
        ("b", f"One{GAP}three", "done"),
        ("c", "One two three", "done"),
    ]


def test_what_was_cleared_does_not_come_back(bus):
    bus.ask("secret", id="a")
    bus.book.clear()
    bus.reply("a", "secret", final=True)
    bus.note(id="a", text="secret")
    bus.ask("secret", id="a")
    assert bus.turns() == []


def test_only_an_answer_that_could_count_is_written_down(bus):
    doings = Doings(bus.book, bus.scribe, {})
    bus.ask("go", id="a")
    for kind, choices in [("notice", ["deny"]), ("approval", ["approve", "deny"])]:
        question = Question(id=kind, kind=kind, text="rm x", choices=choices)
        doings.report("agent", Report(kind="agent", asks=[OpenAsk(id="a")], question=question))
        doings.answer(Choose(id=kind, choice="approve"))
        doings.answer(Answer(id="notice", choice="approve"))
    doings.deny(question)
    doings.report("agent", None)
    assert [each.answer for each in bus.book.kept()[0].questions] == [None, "deny"]


def two_busy_agents(bus):
    doings, approvals = Doings(bus.book, bus.scribe, {}), {}
    for name in "ab":
        bus.ask("go", id=name, node=f"room-{name}")
        approvals[name] = Question(id=name, kind="approval", text="rm x", choices=["approve", "deny"])
        doings.report(name, Report(kind="agent", asks=[OpenAsk(id=name)], question=approvals[name]))
    return doings, approvals


def test_a_denial_is_of_the_approval_that_shows(bus):
    doings, approvals = two_busy_agents(bus)
    doings.deny(approvals["a"])
    doings.answer(Answer(id="b", choice="approve"))
    for name in approvals:
        doings.report(name, None)
    assert [turn.questions[0].answer for turn in bus.book.kept()] == ["deny", "approve"]


@pytest.mark.parametrize(
    ("fields", "counts"),
    [
        ({"member": "b", "node": "room-a"}, [0, 1]),
        ({"member": "idle"}, [0, 0]),
        ({"node": "room-b"}, [0, 1]),
        ({}, [0, 0]),
    ],
)
def test_what_is_shown_belongs_to_the_turn_of_whoever_shows_it(bus, fields, counts):
    two_busy_agents(bus)[0].show(Show(content="x", **fields))
    assert [len(turn.shown) for turn in bus.book.kept()] == counts


@pytest.mark.parametrize(
    ("answer", "written"),
    [
        ("Long.\n<<<VOICE\nShort.\nVOICE>>>", "Long."),
        ("Long.\n<<<VO", "Long."),
        ("<<<VOICE\nShort.\nVOICE>>>", "Short."),
    ],
)
def test_the_voice_block_is_not_written(answer, written):
    assert done(0, answer=answer, state="answering").written().answer == written


def test_the_history_is_bounded_and_drops_do_not_crowd_out_talk(bus):
    book = Book(20)
    book.load([*map(done, range(30)), *(done(number, state="dropped") for number in range(30, 130))])
    assert [turn.id for turn in book.kept()] == [f"t{n}" for n in (*range(20, 30), *range(120, 130))]
    for number in range(10):
        for seq in range(1, 12):
            bus.reply(f"r{number}", "x" * 30_000, seq, final=seq == 11)
    assert sum(turn.characters for turn in bus.book.kept()) <= CHARACTERS
    assert bus.book.kept()[-1].answer == "x" * limits.REPLY_CHARACTERS + GAP


def test_the_stored_format_opens_even_after_a_power_cut():
    path = history_path(Config())
    path.parent.mkdir(parents=True)
    shutil.copy(SAMPLE, path)
    with path.open("ab") as file:
        file.write(b'\0\0\xff\n{"id":"torn","at":1,"te')
    typed, spoken, echo = read_history(Config())
    assert (typed.answer, typed.error, typed.questions[0].answer) == ("Starting", CUT_OFF, "Downloads")
    assert (spoken.room, spoken.timings["end_of_turn"], echo.state) == ("Kitchen", 0.3, "dropped")
    saver = Saver(path)
    contents = saver.load()
    saver.save([*contents.turns, done(1)], contents.sent)
    assert [turn.state for turn in read_history(Config())] == ["answering", "done", "dropped", "done"]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    saver.close()


def test_the_file_is_mostly_appended_to_and_old_turns_leave_it(tmp_path):
    path, book, rewrites, before = tmp_path / "history", Book(50), 0, "none"
    saver, second = Saver(path), Saver(path)
    for number in range(100):
        book.add(done(number))
        saver.save(book.kept(), [])
        second.save([done("other")], [])
        rewrites += not path.read_text().startswith(before)
        before = path.read_text()
    assert rewrites <= 10 and "words 43." not in before and "other" not in before
    saver.save([], [])
    assert "words" not in path.read_text()
    saver.close()


def test_a_later_version_is_left_alone_until_it_is_cleared():
    path = history_path(Config())
    path.parent.mkdir(parents=True)
    path.write_text('{"version": 2}\nsomething new\n')
    for use in (lambda: read_history(Config()), Saver(path).cleared_at):
        with pytest.raises(ConfigError, match="version 2"):
            use()
    clear_history(Config())
    assert read_history(Config()) == []
