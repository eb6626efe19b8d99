"""Rings for timers in one room.

A round is a tone, which needs no voice, and then what is up. `GAP_SECONDS` of silence follow, in which the
wake word and "stop" can be heard. A timer's first tone cuts into speech, which then goes on from the start of
its sentence. Later rounds wait for silence, and none begins while the room listens. Only the keeper ends a
ringing.
"""

from collections import deque
from collections.abc import Callable
from math import inf
from time import monotonic
from typing import Protocol

from embody_mqtt.bus.loop import Loop
from embody_mqtt.conversation.timers.telling import telling
from embody_mqtt.protocol.timers import Timer
from embody_mqtt.speech import spoken_sentences
from embody_mqtt.speech.speech_queue import SpeechQueue, Utterance
from embody_mqtt.voice.speaking.player import Player

GAP_SECONDS = 5
# A missed timer is found at the start, while the voice loads. After this long it gets the tone alone.
VOICE_WAIT_SECONDS = 30
# More than these take turns, so that a gap comes soon.
_TIMERS_A_ROUND = 3
_TICK_SECONDS = 0.05


class Room(Protocol):
    @property
    def has_voice(self) -> bool: ...
    @property
    def is_listening(self) -> bool: ...
    def sound_ring(self) -> None: ...


class Ringer:
    """For the loop's own thread. It ticks only while something rings."""

    def __init__(self, loop: Loop, room: Room, player: Player, queue: SpeechQueue, language: str) -> None:
        self._room, self._player, self._queue, self._language = room, player, queue, language
        self._timers: list[Timer] = []
        self._on_told: Callable[[Timer], object] = lambda _: None
        self._came_at: dict[str, float] = {}
        self._rung_at: dict[str, float] = {}
        self._words = Utterance(is_cancelled=True)
        self._in_round: list[Timer] = []
        self._busy_at = -inf
        self._tick = loop.alarm(self._review)

    def ring(self, timers: list[Timer], on_told: Callable[[Timer], object]) -> None:
        self._timers, self._on_told = timers, on_told
        self._came_at = {each.id: self._came_at.get(each.id, monotonic()) for each in timers}
        self._rung_at = {id_: at for id_, at in self._rung_at.items() if id_ in self._came_at}
        is_over = self._in_round and not any(each.id in self._came_at for each in self._in_round)
        if is_over or not timers:
            self.hush()
        self._review()

    def hush(self) -> None:
        """Ends this round, and not the ringing."""
        self._in_round = []
        self._player.stop_ring()
        if self._has_words():
            words = self._words
            self._queue.cancel(lambda each: each is words)

    def _has_words(self) -> bool:
        return self._queue.has(lambda each: each is self._words)

    def _review(self) -> None:
        if not self._timers:
            self._tick.cancel()
            return
        self._tick.after(_TICK_SECONDS)
        now, player = monotonic(), self._player
        if not player.has_sink or self._room.is_listening:
            self._busy_at = now
            self.hush()
            return
        if player.is_ringing or player.is_speaking or not player.is_quiet:
            self._busy_at = now
        elif self._in_round and not self._has_words():
            self._end_round()
        ready = [each for each in self._timers if self._is_ready(each, now)]
        is_new = any(each.id not in self._rung_at and not each.missed for each in ready)
        if (is_new and not player.is_ringing) or (ready and now >= self._busy_at + GAP_SECONDS):
            self._begin_round(ready, now)
        elif is_new:
            # The tone that sounds is theirs too.
            self._rung_at = dict.fromkeys((each.id for each in ready), -inf) | self._rung_at

    def _is_ready(self, timer: Timer, now: float) -> bool:
        if not timer.missed:
            return True
        has_waited = now >= self._came_at[timer.id] + VOICE_WAIT_SECONDS
        return not self._in_round and (self._room.has_voice or has_waited)

    def _begin_round(self, ready: list[Timer], now: float) -> None:
        self._busy_at = now
        self._rung_at = dict.fromkeys((each.id for each in ready), -inf) | self._rung_at
        self._room.sound_ring()
        # A slow voice does not hold up the tone.
        if self._has_words():
            return
        self._in_round = sorted(ready, key=lambda each: self._rung_at[each.id])[:_TIMERS_A_ROUND]
        self._rung_at |= {each.id: now for each in self._in_round}
        told = dict.fromkeys(telling(each, self._language) for each in self._in_round)
        lines = deque(
            sentence for text in told for sentence in spoken_sentences(text, language=self._language)
        )
        self._words = Utterance(lines, is_announcement=True, is_urgent=True)
        if self._room.has_voice:
            self._queue.add(self._words)

    def _end_round(self) -> None:
        ended, self._in_round = self._in_round, []
        for timer in ended:
            if timer.missed and not self._words.is_cancelled:
                self._timers = [each for each in self._timers if each.id != timer.id]
                self._on_told(timer)
