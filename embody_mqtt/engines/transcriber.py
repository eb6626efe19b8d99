"""Shares one recogniser among the rooms: whoever has finished speaking goes first."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

from embody_mqtt.audio.samples import Samples
from embody_mqtt.bus.loop import guarded
from embody_mqtt.engines.stt import Recogniser

# A service can answer several rooms at once. A model on this machine would only be slower for each.
_REMOTE_WORKERS = 4


@dataclass(eq=False)
class Job:
    """One transcription. Its room may change `is_final` and `is_wanted` while it waits."""

    samples: Samples
    # Otherwise it is an early guess, made in a pause that may or may not end the turn.
    is_final: bool = True
    # Talk in the room, which is seldom meant for us.
    is_overheard: bool = False
    is_wanted: bool = True
    text: str | None = None
    error: str | None = None

    @property
    def is_done(self) -> bool:
        return self.text is not None or self.error is not None


class _Entry(NamedTuple):
    room: object
    job: Job
    when_done: Callable[[], object]


class Transcriber:
    """Every method is for any thread, and none blocks."""

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        self._waiting: list[_Entry] = []
        self._changed = threading.Condition()
        self._is_closed = False

    def __enter__(self) -> Self:
        for _ in range(1 if self._recogniser.is_local else _REMOTE_WORKERS):
            threading.Thread(target=self._work, name="embody-transcriber", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._is_closed = True
            self._waiting.clear()
            self._changed.notify_all()

    def submit(self, room: object, job: Job, when_done: Callable[[], object]) -> None:
        """Fills in its text or its error, then calls back. It replaces the room's waiting guess."""
        with self._changed:
            self._drop(lambda each: each.room is room and not each.job.is_final)
            self._waiting.append(_Entry(room, job, when_done))
            self._changed.notify()

    def forget(self, room: object) -> None:
        with self._changed:
            self._drop(lambda each: each.room is room)

    def _drop(self, which: Callable[[_Entry], bool]) -> None:
        for entry in filter(which, self._waiting):
            entry.job.is_wanted = False
        self._waiting = [each for each in self._waiting if each.job.is_wanted]

    def _work(self) -> None:
        while not self._is_closed:
            # In a call of its own, so that an idle worker holds on to no room.
            self._run_next()

    def _run_next(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._is_closed)
            if self._is_closed:
                return
            entry = min(self._waiting, key=lambda each: (not each.job.is_final, each.job.is_overheard))
            self._waiting = [each for each in self._waiting if each is not entry]
        job = entry.job
        if not job.is_wanted:
            return
        try:
            job.text = self._recogniser.transcribe(job.samples)
        except Exception as error:
            # Whatever the cause, a recording with no outcome would leave the persona listening for ever.
            job.error = f"the transcription failed: {error}"
        guarded(entry.when_done)
