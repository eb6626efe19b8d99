"""The timers' commands and rules, on clocks that the test sets."""

import json
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from embody_mqtt.conversation import lines
from embody_mqtt.conversation.timers.book import RING_SECONDS, Book, Now
from embody_mqtt.conversation.timers.store import Store
from embody_mqtt.conversation.timers.telling import telling
from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.report import Report
from embody_mqtt.protocol.timers import Timer, TimerCommand, TimerKind, encode_timers, parse_timers

BERLIN = ZoneInfo("Europe/Berlin")
# The evening before summer time begins.
EVE = datetime(2027, 3, 27, 22, tzinfo=BERLIN).timestamp()
SAMPLE = Path(__file__).parent / "data" / "formats" / "timers-1.json"


def after(seconds, jump=0):
    return Now(100 + seconds, EVE + seconds + jump)


def do(book, when=0, **fields):
    return book.apply(TimerCommand.of(fields), after(when))


def states(book, now):
    book.advance(now)
    return {each.id: "missed" if each.missed else each.state for each in book.timers(now)}


@pytest.mark.parametrize(
    ("payload", "seconds"),
    [("10m", 600), ("1h30m", 5400), (" 1H 30 min\n", 5400), ("90", 90), ("1.5 hours", 5400), ("2d", 172800)],
)
def test_a_length_is_read_bare_and_in_json(payload, seconds):
    assert TimerCommand.parse(payload.encode()).seconds == seconds
    command = TimerCommand.parse(json.dumps({"seconds": payload, "name": "tea"}).encode())
    assert (command.seconds, command.timer_name) == (seconds, "tea")
    assert TimerCommand.parse(command.encode().encode()) == command


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        ("soon", "such as 90s"),
        ("-5m", "such as 90s"),
        ("10ms", "such as 90s"),
        ("0s", "more than 0"),
        ("32d", "31 days"),
        ("{}", "either"),
        ('{"seconds": true}', "such as 90s"),
        ('{"seconds": NaN}', "finite"),
        ('{"seconds": 5, "at": "07:00"}', "either"),
        ('{"at": "25:00"}', "such as 07:30"),
        ('{"at": "2027-03-28"}', "such as 07:30"),
        ('{"at": "0001-01-01T00:00"}', "has passed"),
        ('{"at": "2027-03-27T21:00"}', "has passed"),
        ('{"at": "9999-12-31T23:59"}', "31 days"),
        ('{"action": "add"}', "how much"),
        ('{"action": "cancel", "name": "tea"}', "no timer tea"),
        (json.dumps({"seconds": 5, "text": "x" * 201}), "200 characters"),
    ],
)
def test_bad_input_is_refused_with_its_cause(payload, cause):
    with pytest.raises(PayloadError, match=cause):
        Book(BERLIN).apply(TimerCommand.parse(payload.encode()), after(0))


def test_pause_add_and_resume_and_then_it_rings_and_gives_up():
    book = Book()
    do(book, seconds=60, name="Tea", id="tea")
    (paused,) = do(book, 20, action="pause", name="tea")
    assert (paused.left, paused.ends) == (40, None)
    assert do(book, 500, action="add", seconds=20)[0].seconds == 80
    assert do(book, 600, action="resume")[0].ends == "2027-03-27T21:11:00.000+00:00"
    assert states(book, after(659.9)) == {"tea": "running"}
    assert states(book, after(660)) == {"tea": "ringing"}
    do(book, 670, action="add", seconds=30)
    assert states(book, after(699)) == {"tea": "running"}
    assert states(book, after(700)) == states(book, after(699 + RING_SECONDS)) == {"tea": "ringing"}
    assert states(book, after(700 + RING_SECONDS)) == {}


def test_a_command_never_guesses_between_timers():
    book = Book()
    for name, node in [("a", "den"), ("b", "hall"), ("c", "hall")]:
        do(book, seconds=60, id=name, node=node)
    do(book, at="07:00", id="up")
    with pytest.raises(PayloadError, match="2 timers fit"):
        do(book, action="cancel", node="hall")
    with pytest.raises(PayloadError, match="time of day"):
        do(book, action="pause", id="up")
    assert [each.id for each in do(book, action="cancel", node="den")] == ["a"]
    assert len(do(book, action="cancel", kind="timer", all=True)) == 2
    do(book, seconds=5, id="up")
    assert [each.seconds for each in book.timers(after(0))] == [5]


def test_the_most_and_longest_timers_fit_in_a_report_and_in_the_list():
    book = Book()
    for _ in range(600):
        do(book, seconds=5, id="again")
    for _ in range(limits.TIMERS - 1):
        do(book, seconds=5, name="🍝" * 64, text="🍝" * 200, node="n" * 64)
    with pytest.raises(PayloadError, match="128 timers at most"):
        do(book, seconds=5)
    assert Report.parse(Report(kind="run", timers=book.ledger()).encode().encode()).timers == book.ledger()
    assert parse_timers(encode_timers(book.timers(after(0))).encode()) == book.timers(after(0))


def test_summer_time_moves_no_timer_and_an_alarm_keeps_its_time_of_day():
    book = Book(BERLIN)
    (alarm,), (timer,) = do(book, at="7:00"), do(book, seconds="9h")
    assert (alarm.kind, alarm.seconds, timer.seconds) == ("alarm", 8 * 3600, 9 * 3600)
    assert datetime.fromisoformat(alarm.ends) == datetime(2027, 3, 28, 7, tzinfo=BERLIN)
    # That night has no half past two.
    assert do(book, at="02:30")[0].seconds == 4.5 * 3600


@pytest.mark.parametrize(("jump", "alarm"), [(-86400, "running"), (3590, "ringing"), (86400, "missed")])
def test_a_clock_jump_moves_only_an_alarm(jump, alarm):
    book = Book(BERLIN)
    do(book, seconds=60, id="tea")
    do(book, at="23:00", id="bed")
    assert states(book, after(59, jump)) == {"tea": "running", "bed": alarm}
    assert states(book, after(60, jump))["tea"] == "ringing"


def test_a_cancel_beats_later_changes_and_a_stopped_ring_does_not():
    here, there = Book(), Book()
    do(here, seconds=10, id="a")
    do(here, seconds=10, id="b")
    there.merge(here.ledger(), 0)
    do(there, action="add", seconds=60, all=True)
    do(here, action="cancel", id="a")
    here.advance(after(10 + 1))
    here.finish(*here.ringing)
    here.merge(there.ledger(), 0)
    there.merge(here.ledger(), 0)
    assert states(here, after(20)) == states(there, after(20)) == {"b": "running"}


ACTIONS = st.sampled_from(["start", "cancel", "pause", "resume", "add", "merge"])


@given(st.lists(st.tuples(st.integers(0, 2), ACTIONS, st.sampled_from("ab")), max_size=25))
def test_machines_agree_once_they_have_heard_each_other(steps):
    books = [Book(), Book(), Book()]
    for when, (number, action, id_) in enumerate(steps):
        if action == "merge":
            books[number].merge(books[number - 1].ledger(), 0)
        elif action == "start" or id_ in states(books[number], after(when)):
            do(books[number], when, action=action, id=id_, seconds=100)
    for ledger in [each.ledger() for each in books]:
        for book in books:
            book.merge(ledger, 0)
    assert books[0].ledger() == books[1].ledger() == books[2].ledger()


@pytest.mark.parametrize(
    ("boot", "now", "left"),
    [
        ("3f1d7c52-6a0e-4b98-9c41-2e5b8d7a0f63", Now(5100, 5), 400),
        ("rebooted", Now(30, 1800000200), 300),
        ("rebooted, and does not know the time", Now(30, 5), 470),
    ],
)
def test_the_stored_sample_opens_whole(boot, now, left):
    saved, book = Store(SAMPLE).load(), Book()
    book.merge(saved, saved.shift(now, boot))
    found = {entry.id: (entry, book.left(key, now)) for key, entry in book.entries.items()}
    assert (found["pasta"][0].node, found["pasta"][1], found["tea"][1]) == ("kitchen", left, 95.5)
    assert (found["bins"][0].text, found["bins"][1]) == ("Take the bins out", 1800007200 - now.wall)


@pytest.mark.parametrize("text", ['{"entr', SAMPLE.read_text().replace('"format":1', '"format":2')])
def test_a_file_that_cannot_be_read_is_kept(tmp_path, text, caplog):
    (tmp_path / "timers.json").write_text(text)
    assert Store(tmp_path / "timers.json").load() is None
    assert (tmp_path / "timers.json.bak").read_text() == text and "cannot read the timers" in caplog.text


@pytest.mark.parametrize("language", ["en", "de", "fr", "es", "ko"])
def test_each_language_tells_every_kind_of_timer(language):
    own = yaml.safe_load(lines.FOLDER.joinpath("ringing", f"{language}.yaml").read_text("utf-8"))["lines"]
    told = {
        telling(Timer(id="t", kind=kind, missed=missed, **words), language)
        for kind in TimerKind
        for missed in (False, True)
        for words in ({}, {"name": "{0}"}, {"text": "{name}"})
    }
    assert told == {each.format(name="{0}", text="{name}") for each in own.values()} and len(told) == 14
