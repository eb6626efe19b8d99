"""Joins the queue, the engines and the player, and tells the bus what sounds."""

import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Self

from embody_mqtt.audio.clips import STEP_SECONDS, clips
from embody_mqtt.audio.samples import Samples
from embody_mqtt.audio.transport import AudioSink
from embody_mqtt.bus.loop import guarded
from embody_mqtt.conversation.approvals import ApprovalLines
from embody_mqtt.conversation.progress import ProgressLines
from embody_mqtt.engines.tts.shared import SharedTts
from embody_mqtt.errors import AudioError, EngineError
from embody_mqtt.node.node import Node
from embody_mqtt.node.speech_selector import SpeechSelector
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Say
from embody_mqtt.protocol.node import Caption, Level
from embody_mqtt.protocol.timers import Timer
from embody_mqtt.protocol.vocabulary import ALL_NODES, Ability
from embody_mqtt.speech import spoken_sentences
from embody_mqtt.speech.speech_queue import SpeechQueue, Utterance
from embody_mqtt.speech.verbal import verbalize
from embody_mqtt.voice.speaking.chime import chime, ring_tone
from embody_mqtt.voice.speaking.player import Player, Sentence
from embody_mqtt.voice.speaking.ringer import Ringer

# How long a room keeps its speech for a sink that was lost: time to reload a page, and to touch it.
GRACE_SECONDS = 8
_CLOSE_SECONDS = 2


class Speaker:
    """Make it before the member starts. It starts and closes the sink.

    Its public methods are for any thread, and none blocks. The player runs on the member's own thread.
    """

    def __init__(self, node: Node, tts: SharedTts, sink: AudioSink) -> None:
        self._node, self._tts, self._sink, self._loop = node, tts, sink, node.member.loop
        # Each block as it is handed to the device, with its rate. Called from the audio callback.
        self.when_sounding: list[Callable[[Samples, int], object]] = []
        # The last sentence of a reply or question that has been said to its end.
        self.when_done: list[Callable[[str], object]] = []
        self._player = Player(self._loop, sink, self)
        self._queue = SpeechQueue(
            on_cancel=partial(self._loop.run, self._player.drop_cancelled),
            on_change=partial(self._loop.run, self._review_debt),
        )
        self._language = node.config.voice.language
        self._ringer = Ringer(self._loop, self, self._player, self._queue, self._language)
        self._is_held = False
        self._has_room = threading.Event()
        self._maker = threading.Thread(target=self._make_sound, name="speaker", daemon=True)
        self._closing = threading.Lock()
        # A sink that was lost counts as expected until the grace is over.
        self._is_sink_expected = self._is_offered = self._is_closed = self._is_making = False
        self._problem: str | None = None
        self._rate = 0
        self._gain: float | None = None
        self._grace = self._loop.alarm(self._give_up)
        self._selector = SpeechSelector(node.member, self._queue, self._is_ours, node.report_problem, node.id)
        ApprovalLines(node.member, self._queue, self._is_ours)
        self._progress: ProgressLines | None = None
        if node.config.voice.progress:
            self._progress = ProgressLines(node.member, self._queue, self._is_ours, self._is_busy)
        node.member.on(topics.member(topics.ANY), lambda *_: self._review_debt())
        node.member.when_members_change += [self._inherit_voice, self._review_debt]
        node.when_changed.append(lambda _: self._pass_gain_on())

    def __enter__(self) -> Self:
        self._maker.start()
        self._sink.start(self._on_sink_change, self._on_sound)
        return self

    def __exit__(self, *_: object) -> None:
        with self._closing:
            self._is_closed = True
            self._tts.leave(self)
        self._queue.close()
        self._loop.run(self._offer)
        self._has_room.set()
        self._sink.close()
        self._maker.join(_CLOSE_SECONDS)

    @property
    def is_speaking(self) -> bool:
        return self._player.is_speaking

    @property
    def has_begun_reply(self) -> bool:
        """The newest reply has begun to sound. Each ask makes it false again."""
        return self._selector.has_begun_reply

    @property
    def can_ring(self) -> bool:
        return self._player.has_sink and not self._is_closed

    @property
    def has_voice(self) -> bool:
        return self._is_offered

    @property
    def is_listening(self) -> bool:
        return self._is_held or bool(self._node.settings.listening)

    def describe(self) -> str:
        """The engine and voice, or why it cannot speak."""
        try:
            self._sink.describe()
        except AudioError as error:
            return f"not speaking: {error}"
        return self._tts.describe()

    def interrupt(self) -> None:
        """Silence now, and drop all that waits. A timer rings again after its gap."""
        self._queue.cancel(lambda _: True)
        self._loop.run(self._ringer.hush)

    def hold(self, is_held: bool) -> None:
        """While held, only what is urgent begins."""
        self._is_held = is_held
        self._queue.hold(is_held)

    def announce(self, text: str) -> None:
        """Say this here, next, even in night mode."""
        if self._is_offered:
            lines = deque(spoken_sentences(text, language=self._language))
            self._queue.add(Utterance(lines, is_announcement=True, is_urgent=True))

    def chime(self) -> None:
        """A short tone, at once. It is not speech, and changes no state."""
        self._loop.run(self._chime)

    def ring(self, timers: list[Timer], on_told: Callable[[Timer], object]) -> None:
        """Ring for just these from here on, even in night mode. `on_told` gets a missed one that was told."""
        self._loop.call(partial(self._ringer.ring, timers, on_told))

    def sound_ring(self) -> None:
        """For the ringer."""
        self._pass_gain_on()
        self._player.play_ring(ring_tone(self._rate))

    def on_voices_changed(self) -> None:
        self._loop.run(self._offer)

    def on_voice_problem(self, problem: str) -> None:
        self._report(problem)

    def on_speaking(self, is_speaking: bool) -> None:
        self._review_debt()
        if self._progress:
            self._progress.start_gap()
        self._node.set(speaking=is_speaking if self._is_offered else None)

    def on_cut(self) -> None:
        self._node.publish(topics.LEVEL, Level(stop=True))

    def on_clip(self, sentence: Sentence, number: int, delay: float) -> None:
        utterance, clip = sentence.utterance, sentence.clips[number]
        utterance.has_sounded = True
        left = sentence.seconds_from(number)
        if sentence.text and not number:
            self._node.publish(topics.SAID, Caption(text=sentence.text, seconds=left))
        if utterance.mood:
            self._node.member.feel(utterance.mood)
            utterance.mood = None
        level = {"mouth": clip.mouth, "step": STEP_SECONDS, "delay": round(max(delay, -1), 3)}
        known = {name: value for name, value in (("visemes", clip.visemes), ("left", left)) if value}
        self._node.publish(topics.LEVEL, Level.of(level | known))

    def on_end(self, utterance: Utterance) -> None:
        self._queue.forget(utterance)
        if utterance.last_line and not (utterance.is_announcement or utterance.is_remark):
            for follower in self.when_done:
                guarded(follower, utterance.last_line)

    def _chime(self) -> None:
        if self._rate:
            self._pass_gain_on()
            self._player.play_tone(chime(self._rate))

    def _on_sound(self, samples: Samples, rate: int) -> None:
        for follower in self.when_sounding:
            guarded(follower, samples, rate)

    def _on_sink_change(self, problem: str | None) -> None:
        if problem:
            self._player.has_sink = False
        self._loop.call(partial(self._on_lost, problem) if problem else self._on_found)

    def _on_found(self) -> None:
        with self._closing:
            if self._is_closed:
                return
            self._tts.join(self)
        self._grace.cancel()
        self._is_sink_expected, self._problem, self._rate = True, None, self._sink.rate
        self._pass_gain_on()
        self._offer()
        self._player.resume()

    def _on_lost(self, problem: str) -> None:
        self._player.pause()
        if self._is_sink_expected and not self._problem:
            self._grace.after(GRACE_SECONDS)
        self._problem = problem

    def _give_up(self) -> None:
        self._is_sink_expected = False
        self._offer()
        self.interrupt()
        if self._problem and not self._is_closed:
            self._report(self._problem)

    def _offer(self) -> None:
        can_speak = self._is_sink_expected and self._tts.is_ready and not self._is_closed
        if can_speak != self._is_offered:
            self._is_offered = can_speak
            self._node.offer(Ability.SPEAK, can_speak)
            self.on_speaking(self.is_speaking)

    def _is_ours(self, node: str | None) -> bool:
        roster = self._node.member.roster
        return self._is_offered and (node == ALL_NODES or roster.speaker_for(node) == self._node.id)

    def _is_busy(self) -> bool:
        has_speech = (
            self._is_making or not self._player.is_quiet or self._queue.has(lambda each: bool(each.lines))
        )
        return has_speech or bool(self._node.settings.listening)

    def _review_debt(self) -> None:
        """The debt begins with the ask, so that it is known before the agent reports that it has finished."""
        asks = (ask for report in self._node.member.roster.live.values() for ask in report.asks)
        is_awaited = any(ask.speak and self._is_ours(ask.node) for ask in asks)
        self._node.owe_speech(is_awaited or self._queue.has(self._is_owed))

    def _is_owed(self, utterance: Utterance) -> bool:
        if utterance.is_open:
            return utterance.holds_floor
        # Nobody waits for an announcement until it has begun.
        is_expected = utterance.has_sounded or not utterance.is_announcement
        return is_expected and not (utterance.is_made and self._player.is_quiet)

    def _pass_gain_on(self) -> None:
        if (gain := self._node.gain[Ability.VOLUME]) != self._gain:
            self._gain = gain
            self._sink.set_gain(gain)

    def _report(self, problem: str) -> None:
        self._node.report_problem(topics.node(self._node.id, topics.SAID), problem)

    def _inherit_voice(self) -> None:
        """It is kept when the agent leaves, so that the persona sounds the same."""
        if voice := self._node.member.roster.agent_voice():
            self._tts.inherit(voice)

    def _make_sound(self) -> None:
        while taken := self._queue.take():
            sentence = Sentence(*taken, self._rate)
            if sentence.text is None:
                self._loop.call(partial(self._player.add, sentence))
            else:
                self._is_making = True
                guarded(self._make_sentence, sentence, sentence.text)
                self._loop.call(partial(self._end_sentence, sentence))
            self._has_room.clear()
            self._loop.call(partial(self._player.when_there_is_room, self._has_room.set))
            if not self._is_closed:
                self._has_room.wait()

    def _end_sentence(self, sentence: Sentence) -> None:
        sentence.is_whole, self._is_making = True, False

    def _make_sentence(self, sentence: Sentence, text: str) -> None:
        self._sink.prepare()
        self._loop.call(self._pass_gain_on)
        rate, words = sentence.rate, verbalize(text, self._language)
        try:
            for clip in clips(self._tts.speak(words, lambda: not sentence.utterance.is_cancelled), rate):
                self._loop.call(partial(self._player.add, sentence, clip, rate))
        except EngineError as error:
            self._node.report_problem(topics.command(Say.name), f"a sentence was not said: {error}")
