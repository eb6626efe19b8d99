import json
import signal

import pytest

from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.recording.demo import SESSION
from embody_mqtt.recording.format import RecordingError, read_moments
from tests.peers.embody import Running, Serving, embody, refusal
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

HEADER = '{"format": "embody-mqtt-recording", "version": 1}'


def line(t, topic="snapshot", **payload):
    return json.dumps({"t": t, "topic": topic, "payload": payload})


def write(folder, *lines):
    path = folder / "session.jsonl"
    path.write_text("\n".join(lines))
    return path


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        ([], "is empty"),
        ([line(0, state="idle")], "line 1: not the header"),
        (["[]"], "line 1: not the header"),
        ([HEADER.replace("1", "2")], "line 1: format version 2 is newer"),
        ([HEADER, "", '{"t": 0, "top'], "line 3: not JSON"),
        ([HEADER, line(0, state="dancing")], "line 2: state: "),
        ([HEADER, line(float("nan"), state="idle")], "line 2: t: "),
        ([HEADER, line(1e300, state="idle")], "line 2: t: "),
        ([HEADER, line(2, state="idle"), line(1, state="idle")], "line 3: t is earlier"),
        ([HEADER, "[" * 100_000], "line 2: JSON may be nested"),
    ],
)
def test_a_bad_file_is_refused_by_line(tmp_path, lines, complaint):
    with pytest.raises(RecordingError, match=complaint):
        read_moments(write(tmp_path, *lines))


def test_a_file_from_a_windows_editor_reads_the_same(tmp_path):
    path = write(tmp_path, f"\ufeff{HEADER}\r", "\r", line(1, state="thinking", later_field=1) + "\r", "")
    assert read_moments(path) == [(1, Snapshot(state="thinking"))]


def test_a_killed_recorder_leaves_a_file_that_replays(mosquitto, tmp_path):
    path = tmp_path / "session.jsonl"
    with Spy(mosquitto.port) as spy, Serving(url=mosquitto.url):
        with Running("record", path, url=mosquitto.url) as recorder:
            recorder.wait_for("writing")
            wait_until(lambda: '"away"' in path.read_text())
            spy.send("cmd/state", {"state": "working", "tool": "terminal", "label": "빌드 중…"})
            wait_until(lambda: "빌드 중…" in path.read_text())
            spy.send("cmd/state", "away")
            wait_until(lambda: path.read_text().count('"state":"away"') == 2)
            recorder.stop(signal.SIGKILL)
        recorded = path.read_text()
        assert "--force" in refusal("record", path, url=mosquitto.url)
        assert path.read_text() == recorded

        spy.forget()
        assert embody("replay", path, "--speed", 0.2, url=mosquitto.url).returncode == 0
        spy.wait_json("snapshot", state="working", tool="terminal", label="빌드 중…")


def test_a_replay_gives_no_command_but_the_mood_and_ends_at_rest(mosquitto, tmp_path):
    path = write(
        tmp_path,
        HEADER,
        line(0, state="sleeping", sleep=True),
        line(1, "cmd/ask", text="unlock the door"),
        line(2, state="speaking", mood="happy"),
        line(6, state="working", mood="happy", tool="terminal"),
    )
    with Spy(mosquitto.port) as spy, Serving(url=mosquitto.url):
        assert embody("replay", path, "--speed", 2, url=mosquitto.url).returncode == 0
        spy.wait_json("snapshot", state="speaking", mood="happy")
        spy.wait("state", "away")
        wait_until(lambda: [each["mood"] for each in spy.json("cmd/mood")] == ["happy", "neutral"])
        assert {topic for topic, _ in spy.messages if "cmd/" in topic} == {"cmd/mood"}
        assert spy.changes("sleep") == ["OFF"]


def test_the_demo_is_a_lively_session():
    moments = read_moments(SESSION)
    snapshots = [moment.snapshot for moment in moments if moment.snapshot]
    assert 20 <= moments[-1].t - moments[0].t <= 30
    assert len({each.tool for each in snapshots}) > 3 and len({each.mood for each in snapshots}) > 3
