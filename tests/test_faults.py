"""A short storm. `python -m benchmarks.faults` runs a long one, and times it."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from benchmarks import faults
from tests.faults.storm import Plan, Storm, Tally

# The harm, its targets, the way of the ask that is under way, and whether a timer ends meanwhile.
ROUNDS = [
    ("crash", ["hub"], "wyoming", False),
    ("restart", ["hub", "desk"], "face", True),
    ("crash", ["broker"], "mqtt", False),
    ("crash", ["tab", "worker"], "face", True),
    ("freeze", ["director"], "mqtt", False),
    ("restart", ["thinker", "hall"], "wyoming", False),
]


@pytest.mark.slow
@pytest.mark.timeout(400)
def test_nothing_is_stuck_doubled_or_lost(tmp_path):
    tally = Tally()
    with Storm(tmp_path, 0.2, tally) as storm:
        for number, harm in enumerate(ROUNDS):
            storm.round(Plan(number, *harm, delay=0.1, is_long=False, broker_memory="stale"))
        storm.finish()
    assert sum(count for name, count in tally.counts.items() if name.startswith("asks by")) == len(ROUNDS)
    assert tally.counts["timers that rang"] == 2


def test_a_long_run_names_a_failed_round_and_goes_on_in_a_new_house(monkeypatch, tmp_path, capsys):
    houses = []

    def play(plan):
        houses[-1].append(plan)
        if plan.number == 1:
            raise AssertionError("lost")

    def storm(*_):
        houses.append([])
        return nullcontext(SimpleNamespace(round=play, finish=lambda: None))

    monkeypatch.setattr(faults, "Storm", storm)
    monkeypatch.setattr(faults.tempfile, "tempdir", str(tmp_path))
    tally = faults.run_storm(7, range(3), 0.2)
    assert houses == [[Plan.of(7, 0), Plan.of(7, 1)], [Plan.of(7, 2)]]
    assert "FAILED seed 7 round 1: AssertionError('lost" in capsys.readouterr().out
    assert faults.report([tally], 3, 0.2) == 1
