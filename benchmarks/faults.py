"""Kills, freezes and restarts every part in a seeded order, and times how soon each body tells the truth."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.measure import Scorecard
from tests.faults.storm import Storm


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument(
        "--scale", type=float, default=0.2, help="of the timers that notice a freeze; 1 is real time"
    )
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Storm(Path(folder), given.seed, given.scale) as storm:
        for _ in range(given.rounds):
            storm.round()
            print(end=".", flush=True)
        outcomes, faults = storm.verdict()
    print(f"\nasks: {dict(outcomes)}")
    card = Scorecard()
    for kind, limit in (("crash", 2), ("freeze", 35 * given.scale), ("recovery", 3)):
        seconds = storm.seconds[kind]
        late = f"{sum(each > limit for each in seconds)} of {len(seconds)} late"
        card.at_most(f"worst seconds after a {kind}", max(seconds, default=0), limit, late)
    for name, count in {**faults, "agent steps delayed by 50 ms": len(storm.lines["delayed"])}.items():
        card.at_most(name, count, 0)
    return card.exit_code


if __name__ == "__main__":
    raise SystemExit(main())
