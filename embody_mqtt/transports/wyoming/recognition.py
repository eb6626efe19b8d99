"""Hears one request from a caller, and ends it by the rules of a room."""

from concurrent.futures import Future
from contextlib import closing
from functools import partial
from math import inf
from time import monotonic

import numpy as np
from wyoming.audio import AudioChunk, AudioStop
from wyoming.event import Event

from embody_mqtt.audio.blocks import BlockCutter
from embody_mqtt.audio.samples import BLOCK_SECONDS, Block, Samples
from embody_mqtt.config import Config
from embody_mqtt.conversation.turn_notes import Transcribed
from embody_mqtt.engines.hearing import Hearing
from embody_mqtt.engines.transcriber import Job
from embody_mqtt.engines.turn import choose_detector
from embody_mqtt.errors import EngineError, PayloadError
from embody_mqtt.protocol.node import Dropped
from embody_mqtt.transports.wyoming.assistant_call import Heard
from embody_mqtt.transports.wyoming.connection import Connection
from embody_mqtt.transports.wyoming.events import SoundFormat
from embody_mqtt.voice.listening.actions import Ending, Verdict
from embody_mqtt.voice.listening.turns import TurnTracker

_TICK_SECONDS = 0.1
# A caller that sends no sound for this long has no more.
STALL_SECONDS = 5
# Enough to load a recogniser. Nobody at a satellite would wait for its download.
_LOAD_SECONDS = 30


def transcribe(
    connection: Connection, sound: SoundFormat, config: Config, hearing: Hearing, heard: Heard
) -> None:
    """From after `audio-start`. It fills in `heard`. Raises EngineError and PayloadError."""
    try:
        _await_models(connection, hearing)
        with closing(_Turn(connection, sound, config, hearing, heard)) as turn:
            turn.run()
    except EngineError:
        heard.dropped = Dropped.RECOGNISER_FAILED, ""
        raise


def _await_models(connection: Connection, hearing: Hearing) -> None:
    """Each request tries again what could not be loaded."""
    loaded: Future[str | None] = Future()
    loaded.add_done_callback(connection.wake)
    hearing.load(loaded.set_result)
    deadline = monotonic() + _LOAD_SECONDS
    while not loaded.done():
        if monotonic() > deadline:
            raise EngineError("the recogniser is still loading")
        connection.wait(_TICK_SECONDS)
    if problem := loaded.result():
        raise EngineError(problem)


class _Turn:
    """Its clock is the sound itself, since a caller may send a recording faster than it was spoken."""

    def __init__(
        self, connection: Connection, sound: SoundFormat, config: Config, hearing: Hearing, heard: Heard
    ) -> None:
        self._connection, self._sound, self._hearing = connection, sound, hearing
        self._cutter, self._speech = BlockCutter(sound.rate), hearing.speech_detector()
        detector = choose_detector(config, partial(hearing.turn_model.judge, when_done=connection.wake))
        self._turns = TurnTracker(
            config, self, detector, overhears=False, hurries=hearing.recogniser.is_local
        )
        self._now, self._heard_at = 0.0, monotonic()
        # A chunk may end in the middle of a sample.
        self._odd = b""
        self._heard = heard
        # When each block came, by its time in the sound.
        self._came_at: dict[float, float] = {}

    def run(self) -> None:
        self._turns.follow_up(self._now)
        while not self._heard.text and (self._turns.is_listening or self._turns.awaits_more):
            if self._now == inf:
                self._connection.wait(_TICK_SECONDS)
            elif event := self._connection.poll(_TICK_SECONDS):
                self._take(event)
            if monotonic() > self._heard_at + STALL_SECONDS:
                self._now = inf
            if not self._heard.text:
                self._turns.review(self._now)
        if not self._heard.text and not self._heard.dropped:
            self._heard.dropped = Dropped.NO_SPEECH, ""

    def close(self) -> None:
        self._turns.drop_everything()
        self._hearing.transcriber.forget(self)

    def _take(self, event: Event) -> None:
        if AudioStop.is_type(event.type):
            self._now = inf
        elif AudioChunk.is_type(event.type):
            if SoundFormat.of(event.data) != self._sound:
                raise PayloadError("an audio-chunk must have the format of its audio-start")
            for block in self._cutter.cut(self._samples(event.payload or b""), self._now):
                if not self._heard.text:
                    self._now += BLOCK_SECONDS
                    self._came_at[self._now] = monotonic()
                    self._turns.hear(Block(self._now, block.samples))
                    self._heard_at = monotonic()

    def _samples(self, pcm: bytes) -> Samples:
        width, channels, pcm = self._sound.width, self._sound.channels, self._odd + pcm
        whole = len(pcm) - len(pcm) % (width * channels)
        self._odd = pcm[whole:]
        frames = np.frombuffer(pcm[:whole], f"<i{width}").reshape(-1, channels)
        samples: Samples = (frames.mean(axis=1) / 2 ** (8 * width - 1)).astype(np.float32)
        return samples

    # The `TurnActions`.

    def speech_chance(self, samples: Samples) -> float:
        return self._speech.chance(samples)

    def transcribe(self, job: Job) -> None:
        self._hearing.transcriber.submit(self, job, self._connection.wake)

    def deliver(self, text: str, *, joins: bool, ending: Ending) -> None:
        waited = monotonic() - self._came_at[ending.closed_at]
        self._heard.text, self._heard.times = (
            text,
            Transcribed(ending.closed_at - ending.speech_ended, waited),
        )

    def drop(self, reason: Dropped, text: str = "") -> None:
        self._heard.dropped = reason, text

    def fail(self, problem: str, *, aloud: bool) -> None:
        raise EngineError(problem)

    def may_join(self) -> bool:
        """Home Assistant takes no transcript back."""
        return False

    # The satellite has its own wake word, chime and speaker.

    def claim(self, spoken_at: float, loudness: float, verdict: Verdict) -> None: ...
    def wake(self) -> None: ...
    def acknowledge(self) -> None: ...
    def interrupt(self) -> None: ...
    def chime(self) -> None: ...
    def withdraw(self) -> None: ...
