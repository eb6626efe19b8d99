"""Decides when to record, and when a turn ends. No I/O: the clock and the senses are passed in."""

from collections import deque
from collections.abc import Callable
from math import inf

import numpy as np

from embody_mqtt.audio.samples import BLOCK_SECONDS, Block, Samples
from embody_mqtt.config import Config
from embody_mqtt.engines.transcriber import Job
from embody_mqtt.engines.turn import USUAL_SILENCE, Silence, TurnDetector
from embody_mqtt.protocol.node import Dropped
from embody_mqtt.speech.transcript import after_phrase, is_filler
from embody_mqtt.voice.listening.actions import Ending, TurnActions
from embody_mqtt.voice.listening.gate import TAIL_SECONDS, EchoGate
from embody_mqtt.voice.listening.meaning import Kind, meaning_of
from embody_mqtt.voice.listening.meter import loudness
from embody_mqtt.voice.listening.recording import Cause, Recording
from embody_mqtt.voice.listening.resumption import Resumption

_PRE_ROLL_SECONDS = 1.5
_PHRASE_SECONDS = 0.8
# The last syllable is still in the sound card when the button comes up.
_RELEASE_SECONDS = 0.12
_MEMORY_SECONDS = 10
_BARGE_IN_BLOCKS = 5
_BARGE_IN_CHANCE = 0.7
_OVERHEARD_BACKLOG = 2


class TurnTracker:
    def __init__(
        self, config: Config, actions: TurnActions, detector: TurnDetector, *, overhears: bool, hurries: bool
    ) -> None:
        """It `overhears` to find the phrase in transcripts, and `hurries` to transcribe at each pause."""
        self.gate = EchoGate(config.voice.language)
        self._options, self._phrase = config.voice_input, config.persona.wake_word
        self._actions, self._overhears, self._hurries = actions, overhears, hurries
        self._detector = detector
        self._plain_silence = Silence(config.voice_input.closing_silence or USUAL_SILENCE)
        self._resumption: Resumption | None = None
        self._recent: deque[Block] = deque(maxlen=round(_MEMORY_SECONDS / BLOCK_SECONDS))
        self._recording: Recording | None = None
        self._transcribing: list[Recording] = []
        self._stuck_until = -inf
        self._talked_over = 0
        # Counts the times that everything was dropped, so that a late verdict changes nothing.
        self._era = 0

    @property
    def is_recording(self) -> bool:
        return self._recording is not None and self._recording.is_addressed

    @property
    def is_listening(self) -> bool:
        return self.is_recording or any(each.is_addressed for each in self._transcribing)

    @property
    def awaits_more(self) -> bool:
        """A recording has ended, but its speaker may go on, so the microphone must stay open."""
        return self._resumption is not None

    def press(self, ttl: float | None, now: float) -> None:
        if ttl and now < self._stuck_until:
            self._stuck_until = now + ttl
            return
        recording = self._recording
        if not recording or recording.cause is not Cause.BUTTON:
            self._actions.interrupt()
            recording = self._start(Cause.BUTTON, now, since=now - TAIL_SECONDS)
            self._actions.chime()
        recording.released_at = now + ttl if ttl else inf

    def release(self, now: float) -> None:
        self._stuck_until = -inf
        if self._recording and self.is_recording:
            self._recording.released_at = min(self._recording.released_at, now + _RELEASE_SECONDS)

    def toggle(self, now: float) -> None:
        if self.is_recording:
            self.release(now)
        else:
            self._actions.interrupt()
            self._start(Cause.ENTER, now, since=now)
            self._actions.chime()

    def follow_up(self, now: float, seconds: float | None = None) -> None:
        if not self.is_listening:
            until = now + seconds if seconds else None
            self._start(Cause.INVITED, now, since=now, wait_until=until).is_optional = True
            self._actions.chime()

    def stop(self) -> None:
        """The user has stopped the persona. What they stopped is not sent again."""
        recording = self._recording
        self.dismiss()
        if recording and recording.has_speech and not self._recording:
            self._actions.drop(Dropped.STOPPED)
        self._resumption = None
        if self._recording and self._recording.sent:
            self._drop_recording()
        for recording in [each for each in self._transcribing if each.sent]:
            recording.discard_job()
            self._transcribing.remove(recording)

    def dismiss(self) -> None:
        """Stop listening, unless a hand asked for it."""
        if (
            self._recording
            and self._recording.cause in (Cause.WAKE, Cause.INVITED)
            and not self._recording.sent
        ):
            self._drop_recording()

    def drop_everything(self, reason: Dropped | None = None) -> None:
        """The reason is told if someone was talking to us."""
        under_way = (self._recording, *self._transcribing)
        if reason and any(each and each.is_addressed and each.has_speech for each in under_way):
            self._actions.drop(reason)
        self._drop_recording()
        for recording in self._transcribing:
            recording.discard_job()
        self._transcribing.clear()
        self._recent.clear()
        self._resumption = None
        self._era += 1

    def hear(self, block: Block, *, may_barge_in: bool = False) -> None:
        self._recent.append(block)
        if self._overhears and not self._recording:
            self._start(Cause.OVERHEARD, block.at, since=block.at)
        if not self._recording and not self._resumption and not may_barge_in:
            return
        chance = self._actions.speech_chance(block.samples)
        if self._recording:
            self._recording.add(block, chance)
        if self._resumption:
            self._resumption.add(block, chance)
        self._talked_over = self._talked_over + 1 if may_barge_in and chance >= _BARGE_IN_CHANCE else 0
        if self._talked_over == _BARGE_IN_BLOCKS and not self.is_recording:
            self._actions.interrupt()
            self._start(Cause.INVITED, block.at, since=block.at - _PHRASE_SECONDS)
        self.review(block.at)

    def hear_wake_word(self, now: float, *, over_own_voice: bool = False) -> None:
        """A model has fired."""
        if self.gate.said_phrase(self._phrase, now - _PHRASE_SECONDS, now):
            self._actions.drop(Dropped.ECHO)
            return

        def on_win(_later: float) -> None:
            self._actions.wake()
            if not self.is_recording:
                self._actions.interrupt()
                # Under our own voice the phrase comes out as other words, which would start the request.
                self._start(Cause.WAKE, now, since=now - _PRE_ROLL_SECONDS).skips_phrase = over_own_voice
                self._actions.chime()

        phrase = [block.samples for block in self._recent if block.at > now - _PHRASE_SECONDS]
        self._claim(now - _PHRASE_SECONDS, np.concatenate(phrase), on_win)

    def review(self, now: float) -> None:
        """Call it as time passes, and when a transcription has ended."""
        if self._resumption:
            self._review_resumption(self._resumption, now)
        if recording := self._recording:
            detector = self._detector_for(recording)
            is_cut_off = recording.is_over(now, self._options.max_seconds)
            is_over = is_cut_off or recording.is_finished(detector, now)
            is_behind = not recording.is_addressed and len(self._transcribing) >= _OVERHEARD_BACKLOG
            is_final = is_over or recording.seems_finished(detector)
            recording.closed_at = min(recording.closed_at, recording.ended) if is_final else inf
            is_due = is_final or (self._hurries and recording.is_worth_a_guess)
            if is_due and recording.has_speech and not recording.job and not is_behind:
                self._transcribe(recording, is_final=is_final)
            if is_final and recording.job:
                # A guess that no speech has followed is the transcript.
                recording.job.is_final = True
            if is_over:
                self._finish(recording, now, may_resume=not is_cut_off)
        while self._transcribing and (job := self._transcribing[0].job) and job.is_done:
            self._understand(self._transcribing.pop(0), job, now)

    def _detector_for(self, recording: Recording) -> TurnDetector:
        """A bare wake phrase, and talk that is not for us, are no requests to wait for the rest of."""
        if recording.is_addressed:
            is_request = recording.cause is not Cause.WAKE or recording.goes_past_phrase
        else:
            is_request = bool(after_phrase(recording.words or "", self._phrase))
        return self._detector if is_request else self._plain_silence

    def _review_resumption(self, resumption: Resumption, now: float) -> None:
        recording = resumption.recording
        is_unsent = recording in self._transcribing
        if is_unsent:
            # Another room's voice can be told from the speaker's only once the first half's words are known.
            may_join = recording.is_addressed and not self.gate.has_sounded(recording.ended, now)
        elif recording.sent:
            may_join = self._actions.may_join()
        else:
            # An "um", or a first word that was too short to make out.
            may_join = recording.is_addressed and is_filler(recording.words or "")
        if self.gate.is_own_voice_sounding(now):
            # The answer is heard, and what the microphone hears from here on may be that.
            self._resumption = None
        elif resumption.has_speech and may_join:
            if is_unsent:
                self._transcribing.remove(recording)
            elif recording.sent:
                self._actions.withdraw()
            self._drop_recording()
            self._recording, self._resumption = resumption.reopen(), None
            recording.closed_at = inf
        elif resumption.is_over(now) and not (resumption.has_speech and is_unsent):
            self._resumption = None

    def _start(self, cause: Cause, now: float, *, since: float, wait_until: float | None = None) -> Recording:
        self._drop_recording()
        if cause is not Cause.OVERHEARD:
            self._resumption = None
        if wait_until is None:
            wait_until = inf if cause is Cause.OVERHEARD else now + self._options.wait_seconds
        self._recording = recording = Recording(cause, now, wait_until=wait_until)
        for block in self._recent:
            if block.at > since:
                recording.add(block, self._actions.speech_chance(block.samples))
        return recording

    def _transcribe(self, recording: Recording, *, is_final: bool) -> None:
        recording.job = Job(recording.samples, is_final, is_overheard=not recording.is_addressed)
        self._actions.transcribe(recording.job)

    def _drop_recording(self) -> None:
        if self._recording:
            self._recording.discard_job()
        self._recording = None

    def _finish(self, recording: Recording, now: float, *, may_resume: bool) -> None:
        self._recording = None
        if recording.cause is Cause.BUTTON and now < recording.released_at < inf:
            # A button that is held past the limit must come up before it counts again.
            self._stuck_until = recording.released_at
        if recording.job:
            self._transcribing.append(recording)
            if may_resume:
                self._resumption = Resumption(recording)
        elif recording.is_addressed and not recording.is_optional:
            self._actions.drop(Dropped.NO_SPEECH)

    def _understand(self, recording: Recording, job: Job, now: float) -> None:
        if job.error:
            if recording.is_addressed:
                self._actions.drop(Dropped.RECOGNISER_FAILED)
            self._actions.fail(job.error, aloud=recording.is_addressed)
            return
        kind, text = meaning_of((job.text or "").strip(), recording, self._phrase, self.gate)
        if isinstance(kind, Dropped):
            self._actions.drop(kind, text)
            self._keep_waiting(recording, now)
        elif kind is Kind.REQUEST:
            self._deliver(recording, text)
        elif kind is Kind.ECHO_FOLLOWED:
            # A voice that carries this far would withdraw the request again and again.
            self._resumption = None
            self._deliver(recording, text)
        elif kind is Kind.CALL:
            self._answer_call(recording, job, text, now)
        elif kind is Kind.CUT_SHORT:
            recording.skips_phrase = True
            self._transcribing.insert(0, recording)
            self._transcribe(recording, is_final=True)

    def _answer_call(self, recording: Recording, job: Job, command: str, now: float) -> None:
        began = recording.speech_began
        if not self._overhears or recording.cause in (Cause.BUTTON, Cause.ENTER):
            self._obey(recording, command, now)
        elif self.gate.said_phrase(self._phrase, began, began + _PHRASE_SECONDS):
            self._actions.drop(Dropped.ECHO)
        else:

            def on_win(later: float) -> None:
                self._actions.wake()
                self._actions.interrupt()
                self._obey(recording, command, later)

            self._claim(began, job.samples, on_win)

    def _obey(self, recording: Recording, command: str, now: float) -> None:
        if not is_filler(command):
            self._deliver(recording, command)
        # Someone who only drew breath after the phrase is not talked over.
        elif not self.is_recording and not self._start(Cause.INVITED, now, since=recording.ended).has_speech:
            if recording.cause is Cause.OVERHEARD:
                self._actions.chime()
            self._actions.acknowledge()

    def _deliver(self, recording: Recording, text: str) -> None:
        joins, recording.sent = recording.sent is not None, text
        self._actions.deliver(text, joins=joins, ending=Ending(recording.speech_ended, recording.closed_at))

    def _keep_waiting(self, recording: Recording, now: float) -> None:
        """A cough does not use up an invitation, and does not lengthen it."""
        is_open = now < recording.wait_until and recording.released_at == inf
        if recording.cause is Cause.INVITED and is_open and not self.is_recording:
            again = self._start(Cause.INVITED, now, since=recording.ended, wait_until=recording.wait_until)
            again.is_optional = True

    def _claim(self, spoken_at: float, samples: Samples, on_win: Callable[[float], object]) -> None:
        era = self._era

        def verdict(has_won: bool, now: float) -> None:
            if era == self._era and has_won:
                on_win(now)
            elif era == self._era:
                self._actions.drop(Dropped.OTHER_ROOM)
                self.dismiss()

        self._actions.claim(spoken_at, loudness(samples), verdict)
