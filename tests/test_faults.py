"""A short storm. `python -m benchmarks.faults` runs a long one, and times it."""

import pytest

from tests.faults.storm import Storm


@pytest.mark.slow
@pytest.mark.timeout(400)
def test_nothing_is_stuck_run_twice_or_replayed(tmp_path):
    with Storm(tmp_path, seed=3, scale=0.2) as storm:
        for _ in range(10):
            storm.round()
        outcomes, faults = storm.verdict()
    assert outcomes.total() == 10 and not any(faults.values())
