"""Harms a house in a seeded order, and checks after each round that nothing is stuck, doubled or lost."""

import random
import time
from collections import Counter, defaultdict
from typing import NamedTuple

from tests.faults.asks import WAYS, Asks
from tests.faults.house import PATIENCE, House
from tests.faults.timers import Timers
from tests.peers.waiting import wait_until

_TARGETS = ("worker", "thinker", "hub", "desk", "hall", "tab", "broker", "director")


class Plan(NamedTuple):
    """One round. It depends on the seed and the number alone, so that it can be run again by itself."""

    number: int
    harm: str
    targets: list[str]
    way: str
    has_short_timer: bool
    delay: float
    # Some freezes outlast every lease.
    is_long: bool
    broker_memory: str

    @classmethod
    def of(cls, seed, number):
        dice = random.Random(f"{seed}/{number}")
        return cls(
            number,
            harm=dice.choices(("crash", "restart", "freeze"), (9, 7, 4))[0],
            targets=dice.sample(_TARGETS, dice.choice((1, 1, 2))),
            way=dice.choice(WAYS),
            has_short_timer=dice.random() < 1 / 3,
            delay=round(dice.uniform(0, 0.2), 3),
            is_long=dice.random() < 1 / 3,
            broker_memory=dice.choice(("persistent", "empty", "stale")),
        )


class Tally:
    def __init__(self):
        self.counts, self.seconds, self.failures = Counter(), defaultdict(list), []


class Storm:
    """A check that fails raises AssertionError. After that, the house is in no known state."""

    def __init__(self, folder, scale, tally):
        self._house, self._scale, self._tally = House(folder, scale), scale, tally

    def __enter__(self):
        house = self._house
        try:
            house.build()
            self._asks = Asks(house, self._scale, self._tally.counts)
            self._until_shown()
            house.wait_whole()
            self._timers = Timers(house, self._tally.counts)
        except BaseException as error:
            house.__exit__(type(error), error, error.__traceback__)
            raise
        return self

    def __exit__(self, *error):
        self._tally.counts["agent steps delayed by 50 ms"] += len(self._house.lines["delayed"])
        self._house.__exit__(*error)

    def round(self, plan):
        house, seconds = self._house, self._tally.seconds
        victims = {house.director() if name == "director" else name for name in plan.targets}
        ringing = {"timer", "speaking"} if plan.has_short_timer else set()
        self._timers.begin(plan.number, is_short=plan.has_short_timer)
        self._asks.begin(plan.way, plan.number)
        time.sleep(plan.delay)
        for name in sorted(victims):
            house.harm(name, plan.harm)
        seconds["freeze" if plan.harm == "freeze" else "crash"].append(self._until_shown("lost", *ringing))

        if plan.harm == "freeze" and plan.is_long:
            time.sleep(32 * self._scale)
        for name in sorted(victims, key=lambda name: (name == "tab", name)):
            house.heal(name, plan.harm, plan.broker_memory)
        house.wait_up()
        seconds["recovery"].append(self._until_shown(*ringing))
        house.wait_whole()
        self._asks.check(plan.number)
        self._timers.check(victims, plan.harm)
        self._until_shown()
        assert "listening" not in house.spy.all("state"), "a retained command took effect"
        house.trim()
        self._tally.counts["rounds"] += 1

    def finish(self):
        """Waits for the asks that are still open."""
        self._asks.finish()

    def _until_shown(self, *also):
        """Seconds until every body that is up shows the truth, or one of these looks."""
        house, began = self._house, time.monotonic()
        down = house.down
        truth = "working" if "worker" not in down else "thinking" if "thinker" not in down else "away"
        # With the broker gone nobody can know the truth, and a body that still claimed to would be lying.
        looks = {"lost", *{"timer"}.intersection(also)} if "broker" in down else {truth, *also}
        if "away" in looks:
            # At rest, the desk's LEDs count a timer down.
            looks.add("timer")

        def is_shown():
            time.sleep(0.03)
            shown = house.shown()
            return set(shown.values()) <= looks and ("hub" not in down or shown.get("tab", "lost") == "lost")

        wait_until(is_shown, PATIENCE, lambda: f"the bodies show {house.shown()}, not {looks}")
        return time.monotonic() - began
