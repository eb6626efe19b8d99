"""Joins the queue, the engines and the player, and tells the bus what sounds."""

import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np

from embody_mqtt.audio.clips import STEP_SECONDS, Clip, clips
from embody_mqtt.audio.samples import Samples
from embody_mqtt.bus.loop import guarded
from embody_mqtt.engines.tts.fallback import FallbackTts
from embody_mqtt.errors import AudioError, EngineError
from embody_mqtt.node.node import Node
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Say
from embody_mqtt.protocol.node import Caption, Level
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.speech import spoken_sentences
from embody_mqtt.transports.sound_card.devices import find_device
from embody_mqtt.voice.speaking.player import Cue, Player
from embody_mqtt.voice.speaking.selector import SpeechSelector
from embody_mqtt.voice.speaking.speech_queue import SpeechQueue, Utterance

# The next sentence is made when this much sound is left: time for a slow engine, yet little paid for in vain.
_AHEAD_SECONDS = 3
_TICK_SECONDS = 0.05
_CLOSE_SECONDS = 2


class Speaker:
    """Make it before the member starts. Every method is for any thread, and none blocks."""

    def __init__(self, node: Node) -> None:
        self._node = node
        # Each block as it is handed to the device, with its rate. Called from the audio callback.
        self.when_sounding: list[Callable[[Samples, int], object]] = []
        # The last sentence of a reply or question that has been said to its end.
        self.when_done: list[Callable[[str], object]] = []
        self._queue = SpeechQueue()
        self._tts = FallbackTts(node.config.voice, self._report, self._offer)
        self._player = Player(node.config.audio.device, lambda: node.gain[Ability.VOLUME], self)
        self._was_cut = threading.Event()
        self._offering = threading.Lock()
        self._is_offered = self._is_closed = self._had_device = False
        self._loader, *self._workers = (
            threading.Thread(target=job, name="speaker", daemon=True)
            for job in (self._tts.keep_loaded, self._player.run, self._make_sound)
        )
        SpeechSelector(node, self._queue, self._cancel)
        node.member.when_members_change.append(self._inherit_voice)

    def __enter__(self) -> Self:
        for worker in self._workers:
            worker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closed = True
        self._offer()
        for part in (self._queue, self._tts, self._player):
            part.close()
        for worker in self._workers:
            worker.join(_CLOSE_SECONDS)

    @property
    def is_speaking(self) -> bool:
        return self._player.is_speaking

    def describe(self) -> str:
        """The engine and voice, or why it cannot speak."""
        try:
            find_device("output", self._node.config.audio.device)
        except (AudioError, ImportError) as error:
            return f"not speaking: {error}"
        return self._player.problem or self._tts.describe()

    def interrupt(self) -> None:
        """Silence now, and drop all that waits."""
        self._cancel(lambda _: True)

    def hold(self, is_held: bool) -> None:
        """While held, only what is urgent begins."""
        self._queue.hold(is_held)

    def announce(self, text: str) -> None:
        """Say this here, next, even in night mode."""
        if self._is_offered:
            self._queue.add(Utterance(deque(spoken_sentences(text)), is_announcement=True, is_urgent=True))

    def on_device(self) -> None:
        self._offer()
        if self._player.problem:
            self.interrupt()
            if self._had_device:
                self._report(self._player.problem)
        elif not self._had_device:
            # A machine with no speaker downloads and loads nothing.
            self._had_device = True
            self._loader.start()

    def on_speaking(self, is_speaking: bool) -> None:
        self._node.set(speaking=is_speaking)

    def on_cut(self) -> None:
        self._node.publish(topics.LEVEL, Level(stop=True))

    def on_block(self, samples: Samples, rate: int) -> None:
        for follower in self.when_sounding:
            guarded(follower, samples, rate)

    def _offer(self) -> None:
        with self._offering:
            can_speak = self._player.is_ready and self._tts.is_ready and not self._is_closed
            if can_speak != self._is_offered:
                self._is_offered = can_speak
                self._node.offer(Ability.SPEAK, can_speak)
                self._node.set(speaking=False if can_speak else None)

    def _report(self, problem: str) -> None:
        self._node.report_problem(topics.node(self._node.id, topics.SAID), problem)

    def _inherit_voice(self) -> None:
        """It is kept when the agent leaves, so that the persona sounds the same."""
        reports = sorted(self._node.member.roster.live.values(), key=lambda report: -report.rank)
        if voice := next((each.voice for each in reports if each.voice and each.voice.provider), None):
            self._tts.inherit(voice)

    def _cancel(self, which: Callable[[Utterance], bool]) -> None:
        self._queue.remove(which)
        self._player.drop_cancelled()
        self._was_cut.set()

    def _make_sound(self) -> None:
        while taken := self._queue.take():
            utterance, line = taken
            if line is None:
                self._player.play(Cue(utterance, np.zeros(0, np.float32), partial(self._end, utterance)))
            else:
                guarded(self._make_line, utterance, line)
            while self._player.seconds_ahead > _AHEAD_SECONDS and not self._is_closed:
                self._was_cut.wait(_TICK_SECONDS)
                self._was_cut.clear()

    def _make_line(self, utterance: Utterance, line: str) -> None:
        self._player.prepare()
        pieces = self._tts.speak(line, lambda: not utterance.is_cancelled)
        try:
            for number, clip in enumerate(clips(pieces, self._player.rate)):
                show = partial(self._show, utterance, None if number else line, clip)
                self._player.play(Cue(utterance, clip.samples, show))
        except EngineError as error:
            self._node.report_problem(topics.command(Say.name), f"a sentence was not said: {error}")

    def _show(self, utterance: Utterance, line: str | None, clip: Clip, delay: float) -> None:
        if line:
            self._node.publish(topics.SAID, Caption(text=line))
        if utterance.mood:
            self._node.member.loop.run(partial(self._node.member.feel, utterance.mood))
            utterance.mood = None
        level = {"mouth": clip.mouth, "step": STEP_SECONDS, "delay": round(max(delay, -1), 3)}
        self._node.publish(
            topics.LEVEL, Level.of(level | ({"visemes": clip.visemes} if clip.visemes else {}))
        )

    def _end(self, utterance: Utterance, _delay: float) -> None:
        self._queue.forget(utterance)
        if utterance.last_line and not utterance.is_announcement:
            for follower in self.when_done:
                guarded(follower, utterance.last_line)
