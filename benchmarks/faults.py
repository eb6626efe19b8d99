"""Kills, freezes and restarts every part in a seeded order, and times how soon each body tells the truth.

A failed check is printed with its seed and round, and that storm goes on in a new house.
`--seed S --first R --rounds 1` runs one round again.
"""

import argparse
import shutil
import tempfile
import time
import traceback
from collections import Counter, deque
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.measure import Scorecard
from tests.faults.storm import Plan, Storm, Tally

_DELAYS = "agent steps delayed by 50 ms"


def run_storm(seed: int, numbers: range, scale: float) -> Tally:
    tally, plans = Tally(), deque(Plan.of(seed, number) for number in numbers)
    while plans:
        folder, plan, stage = Path(tempfile.mkdtemp(prefix="embody-faults-")), plans[0], "before round"
        try:
            with Storm(folder, scale, tally) as storm:
                stage = "round"
                while plans:
                    plan, began = plans[0], time.monotonic()
                    storm.round(plan)
                    plans.popleft()
                    story = f"{plan.harm} of {' and '.join(plan.targets)}, {time.monotonic() - began:.1f} s"
                    print(f"ok seed {seed} round {plan.number}: {story}", flush=True)
                stage = "after round"
                storm.finish()
        except Exception as error:
            tally.failures.append(f"seed {seed} {stage} {plan.number}: {error!r}")
            details = f"{plan}\nThe logs are in {folder}\n{traceback.format_exc()}"
            print(f"FAILED {tally.failures[-1]}\n{details}", flush=True)
            if plans:
                plans.popleft()
        else:
            shutil.rmtree(folder)
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200, help="of all the storms together")
    parser.add_argument("--seed", type=int, default=1, help="of the first storm; the others count up from it")
    parser.add_argument("--first", type=int, default=0, help="the number of each storm's first round")
    parser.add_argument("--jobs", type=int, default=1, help="storms side by side; more than 1 is not timed")
    parser.add_argument(
        "--scale", type=float, default=0.2, help="of the timers that notice a freeze; 1 is real time"
    )
    given = parser.parse_args()
    if not 1 <= given.jobs <= given.rounds:
        parser.error("--jobs must be from 1 to the number of rounds")
    # Spawned, so that each storm claims a range of ports of its own.
    with ProcessPoolExecutor(given.jobs, get_context("spawn")) as pool:
        shares = [len(range(job, given.rounds, given.jobs)) for job in range(given.jobs)]
        storms = [
            pool.submit(run_storm, seed, range(given.first, given.first + share), given.scale)
            for seed, share in enumerate(shares, given.seed)
        ]
        tallies = [storm.result() for storm in storms]
    return report(tallies, given.rounds, given.scale)


def report(tallies: list[Tally], rounds: int, scale: float) -> int:
    counts = sum((tally.counts for tally in tallies), Counter[str]())
    failures = [failure for tally in tallies for failure in tally.failures]
    for line in (*(f"{name}: {count}" for name, count in sorted(counts.items())), *failures):
        print(line)
    card = Scorecard()
    card.at_most("failed checks", len(failures), 0, f"{counts['rounds']} of {rounds} rounds were clean")
    # Storms side by side wait for each other's processor, so their times say little about the product.
    is_timed = len(tallies) == 1
    for kind, limit in (("crash", 2), ("freeze", 35 * scale), ("recovery", 3)):
        seconds = [each for tally in tallies for each in tally.seconds[kind]]
        name, worst = f"worst seconds after a {kind}", max(seconds, default=0)
        late = f"{sum(each > limit for each in seconds)} of {len(seconds)} late"
        if is_timed:
            card.at_most(name, worst, limit, late)
        else:
            print(f"{name}, with {len(tallies)} storms at once: {worst:.3g}, {late}")
    if is_timed:
        card.at_most(_DELAYS, counts[_DELAYS], 0)
    return card.exit_code


if __name__ == "__main__":
    raise SystemExit(main())
