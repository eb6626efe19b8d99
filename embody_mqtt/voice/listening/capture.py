"""Whether a room can hear, which takes a source and the models, and whether its microphone is open."""

from collections.abc import Callable
from functools import partial
from time import monotonic

from embody_mqtt.audio.samples import Block, Samples
from embody_mqtt.audio.transport import AudioSource
from embody_mqtt.bus.loop import Loop
from embody_mqtt.engines.hearing import Hearing
from embody_mqtt.errors import EngineError
from embody_mqtt.voice.listening.front_end import FrontEnd

_RELOAD_SECONDS = 60


class Capture:
    """For the loop's own thread, where it also calls back.

    `on_change` is first called when the room can hear, so a machine with no microphone stays quiet about it.
    """

    def __init__(
        self,
        loop: Loop,
        source: AudioSource,
        hearing: Hearing,
        *,
        may_cancel: bool,
        on_block: Callable[[FrontEnd, Block], object],
        on_change: Callable[[str | None], object],
        complain: Callable[[str], object],
    ) -> None:
        self._loop, self._source, self._hearing, self._may_cancel = loop, source, hearing, may_cancel
        self._on_block, self._on_change, self._complain = on_block, on_change, complain
        # From the first time that the room can hear, until it leaves.
        self.front_end: FrontEnd | None = None
        self._source_problem: str | None = "there is no microphone yet"
        self._model_problem: str | None = "the recogniser has not loaded yet"
        self._is_open = self._is_closed = self._has_asked_for_models = False

    @property
    def problem(self) -> str | None:
        """Why the room cannot hear."""
        return self._source_problem or self._model_problem

    def start(self) -> None:
        self._source.start(
            lambda block: self._loop.call(partial(self._pass_on, block)),
            lambda problem: self._loop.call(partial(self._on_source, problem)),
        )

    def want(self, is_wanted: bool, *, is_recording: bool) -> None:
        if self._is_closed:
            return
        was_open, self._is_open = self._is_open, is_wanted and not self.problem
        if self._is_open and not was_open and self.front_end:
            self.front_end.restart()
        self._source.want(self._is_open, is_recording=self._is_open and is_recording)

    def close(self) -> None:
        self._is_open, self._is_closed, self.front_end = False, True, None
        self._source.close()

    def note_played(self, samples: Samples, rate: int) -> None:
        """From any thread."""
        if self._is_open and (front_end := self.front_end):
            self._loop.call(partial(front_end.note_played, samples.flatten(), rate, monotonic()))

    def _pass_on(self, block: Block) -> None:
        if self._is_open and self.front_end:
            self._on_block(self.front_end, block)

    def _on_source(self, problem: str | None) -> None:
        self._source_problem = problem
        if self.front_end:
            self._on_change(problem)
        elif not problem and not self._has_asked_for_models:
            # A machine with no microphone downloads and loads nothing.
            self._has_asked_for_models = True
            self._load()

    def _load(self) -> None:
        self._hearing.load(lambda problem: self._loop.call(partial(self._on_loaded, problem)))

    def _on_loaded(self, problem: str | None) -> None:
        if self._is_closed:
            return
        try:
            self.front_end = None if problem else self._make_front_end()
        except ImportError as error:
            problem = str(error)
        self._model_problem = problem and f"cannot listen: {problem}"
        if self._model_problem:
            self._complain(self._model_problem)
            self._loop.alarm(self._load).after(_RELOAD_SECONDS)
        else:
            self._on_change(self._source_problem)

    def _make_front_end(self) -> FrontEnd:
        try:
            wake = self._hearing.wake_detector()
        except (EngineError, ImportError) as error:
            wake = None
            self._complain(f"the wake word is off: {error}")
        return FrontEnd(self._source, self._hearing.speech_detector(), wake, may_cancel=self._may_cancel)
