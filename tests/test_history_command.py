"""`embody history`, on the file that a real `embody run` keeps."""

import json
import re

from typer.testing import CliRunner

from embody_mqtt.cli.app import make_app
from embody_mqtt.config import Config
from embody_mqtt.conversation.history import Turn, history_path, read_history
from embody_mqtt.conversation.history.file import HistoryFile
from embody_mqtt.conversation.history.turn import LOST
from embody_mqtt.protocol.node import Dropped, TurnNote
from tests.peers.embody import Serving
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until


def history(*arguments, status=0):
    done = CliRunner().invoke(make_app("history"), ["history", *arguments])
    assert done.exit_code == status, done.output
    return done.output


def test_it_prints_turns_times_and_drops_also_after_a_crash(mosquitto):
    times = {"end_of_turn": 0.3, "transcription": 0.25, "first_words": 1, "first_sound": 0.2}
    with Spy(mosquitto.port) as spy, Serving("run", "--only", "face", url=mosquitto.url):
        spy.wait("status", "online", 60)
        spy.send("nodes/den/turn", TurnNote(id="a", text="Will it rain?", timings=times).model_dump())
        spy.send("reply", {"id": "a", "seq": 1, "text": "No.\nIt stays \x1b[2Jdry.", "final": True})
        spy.send("nodes/den/turn", TurnNote(text="Um.", dropped=Dropped.FILLER).model_dump())
        wait_until(lambda: [each.state for each in read_history(Config())] == ["done", "dropped"], 30)
    assert re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", "WHEN", history()).splitlines() == [
        "WHEN  den",
        "  heard    Will it rain?",
        "  answer   No.",
        "           It stays [2Jdry.",
        "  time     0.30 s  end of turn",
        "           0.25 s  transcription",
        "           1.00 s  first words of the answer",
        "           0.20 s  first sound",
        "           1.75 s  in all",
        "",
        "WHEN  den",
        "  heard    Um.",
        "  dropped  it was only a filler, such as um",
    ]
    assert [each["text"] for each in json.loads(history("--json", "--last", "1"))["turns"]] == ["Um."]
    history("--last", "0", status=2)
    history("--clear", "--last", "1", status=2)
    assert len(json.loads(history("--json", "--last", "9"))["turns"]) == 2
    assert "cleared" in history("--clear") and "empty" in history()


def test_it_prints_tools_questions_and_how_a_turn_ended():
    turn = Turn(
        id="a",
        at=0,
        room="Küche",
        text="Tidy up",
        state="failed",
        error="The model is away.",
        tools=["searching…"],
        questions=[{"kind": "choice", "text": "Which?", "answer": "Red"}],
        shown=[{"title": "Plan", "format": "markdown"}],
    )
    HistoryFile(history_path(Config())).rewrite("first", [turn], [])
    heading, *rows = history().splitlines()
    assert heading.endswith("  Küche")
    assert [row.split(maxsplit=1) for row in rows] == [
        ["asked", "Tidy up"],
        ["tools", "searching…"],
        ["question", "Which?"],
        ["replied", "Red"],
        ["shown", "Plan"],
        ["failed", "The model is away."],
    ]


def test_it_warns_of_a_turn_that_may_have_been_done():
    turns = [Turn(id="a", at=0, text="Pay the bill", state="failed", error=LOST)]
    HistoryFile(history_path(Config())).rewrite("first", turns, [])
    assert "warning  It may have been done all the same" in history()
    assert json.loads(history("--json"))["turns"][0]["in_doubt"] is True


def test_it_says_why_there_is_nothing_to_print(tmp_path):
    assert "empty" in history() and json.loads(history("--json"))["turns"] == []
    (tmp_path / "off.yaml").write_text("face: {history: 0}")
    assert "face.history is 0" in history("--config", str(tmp_path / "off.yaml"))
