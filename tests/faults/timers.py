"""Timers during a storm. One runs through all of it, and others end in the middle of a harm."""

import json
from datetime import datetime

from tests.faults.house import PATIENCE, ROOM
from tests.peers.waiting import wait_until

_KEEPERS = ("hub", "desk")
_DRIFT_SECONDS = 1


class Timers:
    def __init__(self, house, counts):
        self._house, self._counts = house, counts
        # The timers that must be listed, each with its end.
        self._ends = {}
        self._start("standing", 24 * 3600)

    def begin(self, number, *, is_short):
        self._id, self._is_short = f"timer-{number}", is_short
        self._sounds = self._house.sounds()
        self._start(self._id, 0.6 if is_short else 3600)

    def check(self, victims, harm):
        """Once the house is whole again. It ends this round's timer."""
        spy = self._house.spy
        self._wait_listed()
        if self._is_short:
            self._wait_rung(0 if "tab" in victims and harm != "freeze" else self._sounds)
            spy.send("cmd/stop", {"node": ROOM})
        else:
            spy.send("cmd/timer", {"action": "cancel", "id": self._id})
        del self._ends[self._id]
        self._wait_listed()
        events = [each for each in spy.json("event") if each.get("event_type") == "timer_finished"]
        times = sum(each["id"] == self._id for each in events)
        self._counts["timers that rang" if self._is_short else "timers that ran on"] += 1
        if not self._is_short:
            assert not times, "a timer ended early"
        elif "broker" in victims:
            # An event is not retained, and the spy may come back to the broker after it.
            assert times <= 1, f"doubled: a timer was announced {times} times"
            self._counts["timers announced while the watcher was cut off"] += not times
        else:
            assert times == 1, f"a timer was announced {times} times"
        late = [each for each in events if each["id"] != self._id]
        assert not late, f"doubled: a timer was announced after its end: {late}"

    def _start(self, timer_id, seconds):
        house = self._house
        house.spy.send("cmd/timer", {"id": timer_id, "seconds": seconds, "node": ROOM})
        timer = wait_until(
            lambda: next((each for each in self._listed() if each["id"] == timer_id), None),
            PATIENCE,
            lambda: f"lost: {timer_id} did not start",
        )
        self._ends[timer_id] = _end_of(timer)
        wait_until(
            lambda: any(f'"{timer_id}"' in house.programs[name].stored("timers") for name in _KEEPERS),
            PATIENCE,
            lambda: f"lost: {timer_id} was not saved",
        )

    def _listed(self):
        return json.loads(self._house.spy.latest("timers") or "[]")

    def _wait_listed(self):
        def is_right():
            listed = self._listed()
            return sorted(each["id"] for each in listed) == sorted(self._ends) and all(
                abs(_end_of(each) - self._ends[each["id"]]) < _DRIFT_SECONDS
                for each in listed
                if each["state"] != "ringing"
            )

        wait_until(is_right, PATIENCE, lambda: f"the timers are {self._listed()}, not {self._ends}")

    def _wait_rung(self, sounds):
        def rings():
            return any((each["state"], each["rings_in"]) == ("ringing", ROOM) for each in self._listed())

        wait_until(rings, PATIENCE, lambda: f"lost: no timer rings in the tab's room: {self._listed()}")
        wait_until(lambda: self._house.sounds() > sounds, PATIENCE, lambda: "lost: the tab played no ring")


def _end_of(timer):
    return datetime.fromisoformat(timer["ends"]).timestamp()
