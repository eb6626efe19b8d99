"""Hands clips to a sink, and follows its position to know what sounds."""

from dataclasses import dataclass, field
from time import monotonic
from typing import Protocol

from embody_mqtt.audio.clips import Clip, loud_length, resampled
from embody_mqtt.audio.transport import AudioSink
from embody_mqtt.bus.loop import Action, Loop, guarded
from embody_mqtt.speech.speech_queue import Utterance

_TICK_SECONDS = 0.01
# A clip is told of this long before it sounds, so that a face has it in time.
_LEAD_SECONDS = 0.06
# The next sentence is made when this much sound is left: time for a slow engine, yet little paid for in vain.
_AHEAD_SECONDS = 3
# A wait for the next sentence that is shorter than this is part of the speech.
_PAUSE_SECONDS = 0.4
# A sentence that stands still for this long has fallen silent. On a busy machine, a tab's position
# and an engine's next clip both come late, and a shorter time would break one sentence into several.
_STALL_SECONDS = 2.5
_STALLED_TICK_SECONDS = 0.1


@dataclass(eq=False)
class Sentence:
    """With no text, it marks the end of its utterance."""

    utterance: Utterance
    text: str | None
    rate: int
    clips: list[Clip] = field(default_factory=list)
    # The sink's position of each clip that it has been given.
    starts: list[int] = field(default_factory=list)
    # How many clips the audience has been told of.
    told: int = 0
    # The sink's position at which its last sound so far ends.
    loud_until: int = 0
    # The engine has given its last clip.
    is_whole: bool = False

    @property
    def unsent(self) -> list[Clip]:
        return self.clips[len(self.starts) :]

    def seconds_from(self, number: int) -> float | None:
        """From the start of that clip to the end. None while the engine may give more."""
        samples = sum(len(clip.samples) for clip in self.clips[number:])
        return round(samples / self.rate, 3) if self.is_whole else None


class Audience(Protocol):
    def on_speaking(self, is_speaking: bool) -> None: ...
    def on_clip(self, sentence: Sentence, number: int, delay: float) -> None: ...
    def on_end(self, utterance: Utterance) -> None: ...
    def on_cut(self) -> None: ...


class Player:
    """For the loop's own thread. It ticks only while there is something to play.

    A sink can only drop all that it holds, so it is given the sound of one utterance at a time.
    """

    def __init__(self, loop: Loop, sink: AudioSink, audience: Audience) -> None:
        self._sink, self._audience = sink, audience
        self.is_speaking = False
        # Any thread clears this when the sink is lost, as the jump of its position was not heard.
        self.has_sink = False
        # Each stays until the next one sounds, so that it can be said again from its start.
        self._sentences: list[Sentence] = []
        self._in_sink: Utterance | None = None
        self._given = self._played = self._loud_until = 0
        self._tone_until = self._ring_until = 0
        self._moved_at = self._loud_at = 0.0
        self._on_room: Action | None = None
        self._next_tick = loop.alarm(self._tick)

    @property
    def is_quiet(self) -> bool:
        """All the speech that it was given has sounded."""
        return self._played >= self._loud_until and not any(each.unsent for each in self._sentences)

    @property
    def is_ringing(self) -> bool:
        return self._played < self._ring_until

    def add(self, sentence: Sentence, clip: Clip | None = None, rate: int = 0) -> None:
        """The sentence's next clip, with its rate, or an end."""
        if sentence.utterance.is_cancelled:
            return
        if sentence not in self._sentences:
            self._sentences.append(sentence)
        if clip:
            sentence.clips.append(resampled(clip, rate, sentence.rate))
        self._tick()

    def play_tone(self, clip: Clip) -> None:
        """It is no speech, so the audience hears nothing of it. Behind speech it would come too late."""
        if self.has_sink and self.is_quiet:
            self._tick()
            self._tone_until = self._given = self._given + len(clip.samples)
            self._sink.play(clip)
            self._tick()

    def play_ring(self, clip: Clip) -> None:
        """A tone that does not wait. The sentence that it cuts is said from its start, after it."""
        self._tick()
        if not self.has_sink:
            return
        if not self.is_quiet:
            self._sink.flush()
            self._rewind()
        self._ring_until = self._tone_until = self._given = self._given + len(clip.samples)
        self._sink.play(clip)
        self._tick()

    def stop_ring(self) -> None:
        if self.has_sink and self.is_ringing:
            self._sink.flush()
            self._rewind()
            self._tick()

    def when_there_is_room(self, action: Action) -> None:
        self._on_room = action
        self._tick()

    def drop_cancelled(self) -> None:
        self._sentences = [each for each in self._sentences if not each.utterance.is_cancelled]
        if self._in_sink and self._in_sink.is_cancelled:
            self._sink.flush()
            self._fall_silent()
        self._tick()

    def pause(self) -> None:
        """The sink is lost. The sentence that was cut will be said from its start."""
        self.has_sink = False
        self._rewind()

    def resume(self) -> None:
        """The sink can be used, perhaps at another rate."""
        self._sink.flush()
        self.pause()
        self.has_sink = True
        self._tick()

    def _rewind(self) -> None:
        self._sentences = [
            each for each in self._sentences if not each.text or each.unsent or each.loud_until > self._played
        ]
        for each in self._sentences:
            each.starts, each.told, each.loud_until = [], 0, 0
        self._fall_silent()

    def _fall_silent(self) -> None:
        self._in_sink, self._ring_until = None, 0
        self._given = self._played = self._loud_until = self._tone_until = self._sink.played
        if self.is_speaking:
            self._audience.on_cut()
            self._set_speaking(False)

    def _tick(self) -> None:
        played, now = self._sink.played, monotonic()
        if self.has_sink:
            if played != self._played or played >= self._given:
                self._moved_at = now
            if self._played < self._loud_until:
                self._loud_at = now
            has_moved, self._played = played > self._played, played
            self._hand_over()
            is_stalled = now > self._moved_at + _STALL_SECONDS
            if is_stalled or (has_moved and self._tone_until < played < self._loud_until):
                self._set_speaking(not is_stalled)
            self._tell()
            if self.is_quiet and (now > self._loud_at + self._longest_pause() or self._is_all_made()):
                self._set_speaking(False)
            if self.is_speaking or played < self._given:
                self._next_tick.after(_STALLED_TICK_SECONDS if is_stalled else _TICK_SECONDS)
        if self._on_room and self._seconds_ahead() <= _AHEAD_SECONDS:
            action, self._on_room = self._on_room, None
            action()

    def _hand_over(self) -> None:
        for sentence in self._sentences:
            if not sentence.unsent:
                continue
            if sentence.utterance is not self._in_sink and self._played < self._loud_until:
                return
            self._in_sink = sentence.utterance
            if sentence.rate != (rate := self._sink.rate):
                sentence.clips = [resampled(each, sentence.rate, rate) for each in sentence.clips]
                sentence.rate = rate
            for clip in sentence.unsent:
                sentence.starts.append(self._given)
                if loud := loud_length(clip.samples):
                    self._loud_until = sentence.loud_until = self._given + loud
                self._given += len(clip.samples)
                self._sink.play(clip)

    def _tell(self) -> None:
        for sentence in list(self._sentences):
            # The audience may have cancelled it while it was told of the one before.
            if sentence not in self._sentences:
                continue
            while sentence.told < len(sentence.starts):
                delay = (sentence.starts[sentence.told] - self._played) / sentence.rate
                # A sink that stands at the start of a clip may take any time to begin it.
                if delay >= 0 and not (self.is_speaking and 0 < delay < _LEAD_SECONDS):
                    break
                guarded(self._audience.on_clip, sentence, sentence.told, delay)
                sentence.told += 1
            if sentence.unsent or self._played < sentence.loud_until:
                return
            if sentence.text is None:
                if self.is_quiet:
                    self._set_speaking(False)
                self._sentences = [
                    each for each in self._sentences if each.utterance is not sentence.utterance
                ]
                guarded(self._audience.on_end, sentence.utterance)
            elif sentence.told == len(sentence.clips) and sentence is not self._sentences[-1]:
                self._sentences.remove(sentence)

    def _longest_pause(self) -> float:
        is_in_mid_sentence = any(each.clips and not each.is_whole for each in self._sentences)
        return _STALL_SECONDS if is_in_mid_sentence else _PAUSE_SECONDS

    def _is_all_made(self) -> bool:
        return self._in_sink is None or self._in_sink.is_made

    def _seconds_ahead(self) -> float:
        unsent = sum(len(clip.samples) / each.rate for each in self._sentences for clip in each.unsent)
        return unsent + ((self._given - self._played) / self._sink.rate if self.has_sink else 0)

    def _set_speaking(self, is_speaking: bool) -> None:
        if is_speaking != self.is_speaking:
            self.is_speaking = is_speaking
            self._audience.on_speaking(is_speaking)
