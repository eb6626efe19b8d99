"""The order of transcriptions. The recogniser is a stand-in that waits until the test lets it go on."""

import threading
from queue import SimpleQueue
from types import SimpleNamespace

import pytest

from embody_mqtt.engines.transcriber import Job, Transcriber
from tests.peers.waiting import wait_until


@pytest.fixture
def busy():
    """A transcriber in the middle of a job. `drain` gives the order of those that were submitted since."""
    begun, go_on, done = SimpleQueue(), threading.Event(), []

    def transcribe(name):
        begun.put(name)
        go_on.wait()
        return 1 / 0 if name == "bad" else name

    def submit(room, name, **how):
        job = Job(name, **how)
        transcriber.submit(room, job, lambda: done.append(name))
        return job

    def drain():
        submit("another room", "last", is_final=False, is_overheard=True)
        go_on.set()
        wait_until(lambda: "last" in done)
        return done[1:-1]

    with Transcriber(SimpleNamespace(is_local=True, transcribe=transcribe)) as transcriber:
        submit("first room", "first")
        begun.get(timeout=10)
        yield SimpleNamespace(submit=submit, drain=drain, forget=transcriber.forget)


def test_final_jobs_go_first_and_talk_in_a_room_holds_up_no_request(busy):
    busy.submit("den", "guess", is_final=False)
    busy.submit("lounge", "television", is_overheard=True)
    promoted = busy.submit("attic", "guess that was right", is_final=False)
    busy.submit("hall", "request")
    promoted.is_final = True
    assert busy.drain() == ["guess that was right", "request", "television", "guess"]


def test_a_room_has_at_most_one_early_guess(busy):
    busy.submit("den", "earlier turn")
    busy.submit("hall", "other room", is_final=False)
    guesses = [busy.submit("den", f"guess {number}", is_final=False) for number in range(3)]
    assert busy.drain() == ["earlier turn", "other room", "guess 2"]
    assert [each.is_wanted for each in guesses] == [False, False, True]


def test_what_nobody_wants_is_not_transcribed(busy):
    busy.submit("den", "left")
    busy.submit("hall", "dropped").is_wanted = False
    busy.submit("attic", "kept")
    busy.forget("den")
    assert busy.drain() == ["kept"]


def test_a_failure_is_that_jobs_alone(busy):
    bad, good = busy.submit("den", "bad"), busy.submit("hall", "good")
    assert busy.drain() == ["bad", "good"]
    assert bad.error == "the transcription failed: division by zero" and good.text == "good"


def test_a_slow_service_does_not_make_rooms_queue():
    together, jobs = threading.Barrier(3, timeout=10), [Job(None) for _ in range(3)]
    service = SimpleNamespace(is_local=False, transcribe=lambda _: str(together.wait()))
    with Transcriber(service) as transcriber:
        for room, job in enumerate(jobs):
            transcriber.submit(room, job, lambda: None)
        wait_until(lambda: all(job.text for job in jobs))
