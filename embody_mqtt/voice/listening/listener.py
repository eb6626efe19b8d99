"""Joins the microphone, the models and the bus to the decisions in `attention`."""

from functools import partial
from math import inf
from time import monotonic
from typing import TYPE_CHECKING, Self

import numpy as np

from embody_mqtt.audio.canceller import Canceller
from embody_mqtt.audio.samples import Block, Samples
from embody_mqtt.bus.loop import Action, Loop, guarded
from embody_mqtt.engines.stt import Recogniser
from embody_mqtt.engines.vad import SpeechDetector
from embody_mqtt.engines.wake import WakeDetector
from embody_mqtt.errors import AudioError, EngineError
from embody_mqtt.node.node import Node
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Stop
from embody_mqtt.protocol.messages import Event, QuestionKind
from embody_mqtt.protocol.node import WATCH_SECONDS, Caption, Level, PushToTalk, Settings, Watch
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.transports.sound_card.devices import find_device
from embody_mqtt.transports.sound_card.microphone import Microphone
from embody_mqtt.voice.listening.gate import TAIL_SECONDS
from embody_mqtt.voice.listening.plan import plan_wake
from embody_mqtt.voice.listening.recording import Attempt
from embody_mqtt.voice.listening.sender import TranscriptSender
from embody_mqtt.voice.listening.turns import TurnTracker, Verdict

if TYPE_CHECKING:
    from embody_mqtt.voice.speaking import Speaker

_TICK_SECONDS = 0.05
_RELOAD_SECONDS = 60
_LOOK_AGAIN_SECONDS = 5
_BLOCKS_A_LEVEL = 2
_LINES = {
    "en": {
        "woken": "Yes?",
        "failed": "Sorry, I could not make that out.",
        "unanswered": "Sorry, my agent is not answering.",
        "approval": "I cannot take an approval by voice.",
    },
    "ko": {
        "woken": "네?",
        "failed": "죄송해요, 알아듣지 못했어요.",
        "unanswered": "죄송해요, 에이전트가 응답하지 않아요.",
        "approval": "음성으로는 승인할 수 없어요.",
    },
}


class Listener:
    """Sound and decisions have one thread, and the recogniser another. Raises EngineError."""

    def __init__(self, node: Node, recogniser: Recogniser, speaker: "Speaker | None") -> None:
        self._node, self._recogniser, self._speaker = node, recogniser, speaker
        self._options = node.config.voice_input
        self._lines = _LINES.get(node.config.voice.language[:2], _LINES["en"])
        self._plan = plan_wake(node.config, recogniser)
        self._loop, self._worker = Loop("embody-listener"), Loop("embody-recogniser")
        self._turns = TurnTracker(
            node.config, self, overhears=self._plan.by_transcript, hurries=recogniser.is_local
        )
        self._microphone = Microphone(
            self._loop, self._options.mic_source, self._on_block, self._on_microphone
        )
        self._sender = TranscriptSender(node, self._complain)
        self._wake_detector: WakeDetector | None = None
        self._canceller: Canceller | None = None
        self._is_connected = self._is_closed = self._is_speaking = False
        self._shown: bool | None = None
        self._undelivered = 0
        self._watched_until = self._sounded_at = -inf
        self._unreported: list[Samples] = []
        self._tick = self._loop.alarm(lambda: self._do(lambda: self._turns.review(monotonic())))
        self._follow_up = self._loop.alarm(lambda: self._do(self._open_follow_up))
        self._subscribe()

    def __enter__(self) -> Self:
        self._worker.call(self._load)
        self._loop.start()
        self._worker.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closed = True
        self._post(self._turns.drop_everything)
        self._loop.stop()
        self._worker.stop()

    def describe(self) -> str:
        try:
            device = self._options.mic_source or find_device("input", None)["name"]
            find_device("input", self._options.mic_source)
        except AudioError as error:
            return f"not listening: {error}"
        return f"{self._recogniser.name}, on the microphone {device!r}; {self._plan.description}"

    def toggle(self) -> None:
        """From any thread: start a recording that ends at the closing silence, or end the one that runs."""
        self._post(lambda: self._turns.toggle(monotonic()) if self._can_record() else None)

    # What `TurnTracker` asks of its body.

    def speech_chance(self, samples: Samples) -> float:
        return self._speech_detector.chance(samples)

    def transcribe(self, attempt: Attempt) -> None:
        self._worker.call(partial(self._transcribe, attempt))

    def claim(self, spoken_at: float, loudness: float, verdict: Verdict) -> None:
        def tell(has_won: bool) -> None:
            self._post(lambda: verdict(has_won, monotonic()))

        self._node.member.loop.call(partial(self._sender.claim, spoken_at, loudness, tell))

    def wake(self) -> None:
        event = Event.of({"event_type": "wake", "node": self._node.id})
        self._node.member.publish(topics.EVENT, event.encode())

    def acknowledge(self) -> None:
        wakeword = self._node.config.wakeword
        if self._speaker and wakeword.acknowledge:
            self._speaker.announce(wakeword.acknowledgement or self._lines["woken"])

    def interrupt(self) -> None:
        self._follow_up.cancel()
        if self._speaker:
            # Also between two sentences, or the next would be spoken into the recording.
            self._speaker.interrupt()

    def deliver(self, text: str) -> None:
        def handed_over() -> None:
            self._undelivered -= 1

        self._undelivered += 1
        self._node.publish(topics.HEARD, Caption(text=text))
        self._node.member.loop.call(partial(self._sender.deliver, text, partial(self._post, handed_over)))

    def fail(self, problem: str, *, aloud: bool) -> None:
        self._complain(problem, "failed" if aloud else None)

    # On other threads.

    def _subscribe(self) -> None:
        node, member, gate = self._node, self._node.member, self._turns.gate

        def on_said(topic: str, said: Caption) -> None:
            self._post(partial(gate.note_said, topics.node_of(topic), said.text, monotonic()))

        def on_settings(topic: str, settings: Settings) -> None:
            self._post(
                partial(gate.note_speaking, topics.node_of(topic), bool(settings.speaking), monotonic())
            )

        def on_button(button: PushToTalk) -> None:
            if button.action == "start" and not node.settings.listening:
                self._sender.silence_stand_in()
            self._post(partial(self._on_button, button))

        member.on_message(topics.node(topics.ANY, topics.SAID), Caption, on_said)
        member.on_message(topics.node(topics.ANY, topics.SETTINGS), Settings, on_settings, stored=True)
        member.on_command(Stop, lambda stop: self._post(partial(self._on_stop, stop)))
        member.when_connected.append(partial(self._post, partial(self._on_connection, True)))
        member.when_lost.append(partial(self._post, partial(self._on_connection, False)))
        node.on_command(PushToTalk, on_button)
        node.on_command(Watch, lambda _: self._post(self._watch))
        node.when_changed.append(lambda settings: self._post(partial(self._on_settings, settings)))
        self._post(partial(self._on_settings, node.settings))
        if self._speaker:
            self._speaker.when_sounding.append(self._on_sounding)
            self._speaker.when_done.append(self._on_spoken)

    def _load(self) -> None:
        try:
            find_device("input", self._options.mic_source)
        except AudioError:
            # A machine with no microphone downloads and loads nothing.
            self._worker.alarm(self._load).after(_LOOK_AGAIN_SECONDS)
            return
        try:
            self._speech_detector = SpeechDetector()
            if self._speaker and self._options.echo_cancellation:
                self._canceller = Canceller()
            self._recogniser.load()
        except (EngineError, ImportError) as error:
            self._complain(f"cannot listen: {error}")
            self._worker.alarm(self._load).after(_RELOAD_SECONDS)
            return
        try:
            if self._plan.model:
                self._wake_detector = WakeDetector(self._plan.model, self._node.config.wakeword.cutoff)
        except (EngineError, ImportError) as error:
            self._complain(f"the wake word is off: {error}")
        if self._plan.is_refused:
            self._complain(self._plan.description)
        self._post(self._microphone.check)

    def _transcribe(self, attempt: Attempt) -> None:
        if not attempt.is_wanted:
            return
        try:
            attempt.text = self._recogniser.transcribe(attempt.samples)
        except Exception as error:
            # Whatever the cause, a recording with no outcome would leave the persona listening for ever.
            attempt.error = f"the transcription failed: {error}"
        self._post(lambda: self._turns.review(monotonic()))

    def _on_sounding(self, samples: Samples, rate: int) -> None:
        if samples.any():
            self._sounded_at = monotonic()
        if self._canceller and self._microphone.is_open:
            self._loop.call(partial(self._canceller.note_played, samples.flatten(), rate))

    def _on_spoken(self, sentence: str) -> None:
        snapshot = self._node.member.snapshot
        has_choices = snapshot and snapshot.question and snapshot.question.kind is QuestionKind.CHOICE
        is_question = has_choices or sentence.rstrip("\"'”’») ").endswith(("?", "？", "؟"))
        if is_question and self._options.follow_up and self._sender.is_in_conversation:
            self._post(partial(self._follow_up.after, TAIL_SECONDS))

    def _complain(self, problem: str, line: str | None = None) -> None:
        self._node.report_problem(topics.node_command(self._node.id, PushToTalk.name), problem)
        if self._speaker and line:
            self._speaker.announce(self._lines[line])

    def _post(self, action: Action) -> None:
        self._loop.call(partial(self._do, action))

    # On the listener's own thread.

    def _do(self, action: Action) -> None:
        """Then bring the device and the persona's state in line with the decisions."""
        guarded(action)
        is_watched = monotonic() < self._watched_until
        is_waiting = self._wake_detector or self._plan.by_transcript
        may_barge_in = self._options.barge_in and self._canceller and self._is_speaking
        is_needed = bool(self._turns.is_recording or is_watched or is_waiting or may_barge_in)
        was_open = self._microphone.is_open
        self._microphone.want(is_needed and self._is_connected and not self._is_closed)
        if self._microphone.is_open and not was_open:
            self._speech_detector.reset()
            if self._canceller:
                self._canceller.rest()
        if self._speaker:
            self._speaker.hold(self._turns.is_recording)
        if self._turns.is_recording:
            self._tick.after(_TICK_SECONDS)
        is_listening = self._turns.is_listening or self._undelivered > 0
        if is_listening != self._shown and self._microphone.is_present is not None:
            self._shown = is_listening
            self._node.set(listening=is_listening)

    def _on_block(self, block: Block) -> None:
        self._do(partial(self._hear, block))

    def _hear(self, block: Block) -> None:
        samples = np.clip(block.samples * self._node.gain[Ability.MIC_GAIN], -1, 1)
        if block.at < self._watched_until or self._turns.is_recording:
            self._report_level(samples)
        cleaned = self._canceller.clean(samples) if self._canceller else samples
        is_sounding = block.at < self._sounded_at + TAIL_SECONDS
        is_cancelled = bool(self._canceller and self._canceller.is_reliable)
        self._turns.hear(
            Block(block.at, cleaned, may_be_echo=is_sounding and not is_cancelled),
            may_barge_in=self._options.barge_in and self._is_speaking and is_cancelled,
        )
        if self._wake_detector and self._wake_detector.fires(
            cleaned, None if cleaned is samples else samples
        ):
            self._turns.hear_wake_word(block.at, over_own_voice=is_sounding)

    def _report_level(self, samples: Samples) -> None:
        self._unreported.append(samples)
        if len(self._unreported) == _BLOCKS_A_LEVEL:
            sound, self._unreported = np.concatenate(self._unreported), []
            rms, peak = float(np.sqrt(np.mean(np.square(sound)))), float(np.abs(sound).max())
            self._node.publish(topics.LEVEL, Level(rms=round(rms, 4), peak=round(peak, 4)))

    def _on_button(self, button: PushToTalk) -> None:
        if button.action == "stop":
            self._turns.release(monotonic())
        elif self._can_record():
            self._turns.press(button.ttl, monotonic())

    def _can_record(self) -> bool:
        if self._microphone.is_muted:
            self._complain("the microphone is muted")
        elif self._microphone.is_present is None:
            self._complain("there is no microphone, or the recogniser has not loaded yet")
        elif not self._microphone.is_present:
            self._complain("there is no microphone; `embody doctor` says more")
        elif not self._is_connected:
            self._complain("the broker is not connected")
        else:
            return True
        self.interrupt()
        return False

    def _open_follow_up(self) -> None:
        if self._microphone.is_present and not self._microphone.is_muted and self._is_connected:
            self._turns.follow_up(monotonic())

    def _on_stop(self, stop: Stop) -> None:
        if stop.node in (None, self._node.id) and not stop.id:
            self._follow_up.cancel()
            self._turns.dismiss()

    def _watch(self) -> None:
        self._watched_until = monotonic() + WATCH_SECONDS

    def _on_settings(self, settings: Settings) -> None:
        self._is_speaking, self._microphone.is_muted = bool(settings.speaking), bool(settings.mute)
        if settings.mute:
            self._turns.drop_everything()

    def _on_connection(self, is_connected: bool) -> None:
        self._is_connected = is_connected
        if not is_connected:
            self._turns.drop_everything()

    def _on_microphone(self, problem: str | None) -> None:
        if problem:
            self._complain(problem)
            self._turns.drop_everything()
        else:
            self._node.member.loop.call(lambda: self._node.set(mute=bool(self._node.settings.mute)))
        for ability in (Ability.LISTEN, Ability.MUTE):
            self._node.offer(ability, not problem)
        self._post(lambda: None)
