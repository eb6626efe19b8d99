"""Says a caller's text in the persona's voice, sentence by sentence."""

import threading
from collections.abc import Callable, Iterable, Iterator
from time import monotonic
from typing import Self

import numpy as np
from wyoming.audio import AudioChunk, AudioStart, AudioStop

from embody_mqtt.audio.clips import clips
from embody_mqtt.audio.samples import Samples
from embody_mqtt.engines.tts.shared import SharedTts
from embody_mqtt.errors import EngineError
from embody_mqtt.member import Member
from embody_mqtt.speech import Segmenter
from embody_mqtt.speech.verbal import verbalize
from embody_mqtt.transports.wyoming.connection import Connection

# One rate for a whole answer, though another engine may take over within it. It is Piper's own.
RATE = 22_050
_LOAD_SECONDS = 30
_TICK_SECONDS = 0.02
# Home Assistant cannot convert a file with no sound in it.
_NOTHING_SECONDS = 0.1


class Voice:
    """Make it before the member starts. `say` is for any thread."""

    def __init__(self, member: Member, tts: SharedTts, report: Callable[[str], object]) -> None:
        self._member, self._tts, self._report = member, tts, report
        self._language = member.config.voice.language
        self._has_tried_loading = threading.Event()
        member.when_members_change.append(self._inherit)

    def __enter__(self) -> Self:
        self._tts.join(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._tts.leave(self)

    def describe(self) -> str:
        return self._tts.describe()

    def on_voices_changed(self) -> None:
        self._has_tried_loading.set()

    def on_voice_problem(self, problem: str) -> None:
        self._report(problem)

    def say(self, connection: Connection, pieces: Iterable[str], on_sent: Callable[[float], object]) -> None:
        """`on_sent` is told the seconds of each clip. Raises EngineError."""
        self._await_engine(connection)
        has_begun = False
        for sentence in self._sentences(pieces):
            for samples in self._sound_of(sentence, connection):
                if not has_begun:
                    connection.send(AudioStart(RATE, 2, 1))
                    has_begun = True
                connection.send(_chunk(samples))
                on_sent(len(samples) / RATE)
        if not has_begun:
            connection.send(AudioStart(RATE, 2, 1))
            connection.send(_chunk(np.zeros(round(RATE * _NOTHING_SECONDS), np.float32)))
        connection.send(AudioStop())

    def _await_engine(self, connection: Connection) -> None:
        deadline = monotonic() + _LOAD_SECONDS
        while not (self._tts.is_ready or self._has_tried_loading.is_set()):
            if monotonic() > deadline:
                raise EngineError("the voice is still loading")
            connection.wait(_TICK_SECONDS)

    def _sentences(self, pieces: Iterable[str]) -> Iterator[str]:
        segmenter = Segmenter(self._language)
        for piece in pieces:
            yield from segmenter.feed(piece)
        yield from segmenter.finish()

    def _sound_of(self, sentence: str, connection: Connection) -> Iterator[Samples]:
        # To raise through the engines would count against the one that is speaking.
        ended: list[OSError] = []

        def is_wanted() -> bool:
            try:
                connection.wait(0)
            except OSError as error:
                ended.append(error)
            return not ended

        for clip in clips(self._tts.speak(verbalize(sentence, self._language), is_wanted), RATE):
            yield clip.samples
        if ended:
            raise ended[0]

    def _inherit(self) -> None:
        """The agent's voice is kept when it leaves, so that the persona sounds the same."""
        if voice := self._member.roster.agent_voice():
            self._tts.inherit(voice)


def _chunk(samples: Samples) -> AudioChunk:
    return AudioChunk(RATE, 2, 1, (samples * 32767).astype("<i2").tobytes())
