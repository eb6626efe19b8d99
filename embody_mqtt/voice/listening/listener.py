"""Joins a room's sound and the bus to the decisions of its `TurnTracker`.

A block moves one way: source, `Capture`, `FrontEnd`, `TurnTracker`. The words leave by `TranscriptSender`.
"""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from math import inf
from time import monotonic
from typing import TYPE_CHECKING, Any, Self

from embody_mqtt.audio.samples import Block, Samples
from embody_mqtt.audio.transport import AudioSource
from embody_mqtt.bus.loop import Action, Loop, guarded
from embody_mqtt.bus.registration import Registration
from embody_mqtt.conversation.lines import line
from embody_mqtt.conversation.route import Route
from embody_mqtt.engines.hearing import Hearing
from embody_mqtt.engines.transcriber import Job
from embody_mqtt.engines.turn import choose_detector
from embody_mqtt.errors import AudioError
from embody_mqtt.node.node import Node
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Stop
from embody_mqtt.protocol.messages import Event, QuestionKind
from embody_mqtt.protocol.node import WATCH_SECONDS, Caption, PushToTalk, Settings, Watch
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.voice.listening.capture import Capture
from embody_mqtt.voice.listening.front_end import FrontEnd
from embody_mqtt.voice.listening.gate import TAIL_SECONDS
from embody_mqtt.voice.listening.meter import LevelMeter
from embody_mqtt.voice.listening.plan import plan_wake
from embody_mqtt.voice.listening.sender import TranscriptSender
from embody_mqtt.voice.listening.turns import TurnTracker, Verdict
from embody_mqtt.voice.listening.wake_claims import WakeClaims

if TYPE_CHECKING:
    from embody_mqtt.voice.speaking import Speaker

_TICK_SECONDS = 0.05
# How long a recording waits for sound that is still on its way, before the clock ends it.
_LATE_SOUND_SECONDS = 0.5
# With no broker, this often it looks whether a timer rings, which someone must be able to stop.
_RINGING_SECONDS = 0.25


class Listener:
    """Make it before the member starts. It starts and closes the source. Raises EngineError."""

    def __init__(
        self,
        node: Node,
        hearing: Hearing,
        source: AudioSource,
        speaker: "Speaker | None",
        route: Route | None = None,
    ) -> None:
        self._route = route or Route(node.config)
        self._node, self._hearing, self._source, self._speaker = node, hearing, source, speaker
        self._options = node.config.voice_input
        self._line = partial(line, node.config.voice.language)
        self._plan = plan_wake(node.config, hearing.recogniser)
        self._loop = Loop("embody-listener")
        self._capture = Capture(
            self._loop,
            source,
            hearing,
            may_cancel=speaker is not None and self._options.echo_cancellation,
            on_block=lambda front_end, block: self._do(partial(self._hear, front_end, block)),
            on_change=lambda problem: self._do(partial(self._on_capture, problem)),
            complain=self._complain,
        )
        judge = partial(hearing.turn_model.judge, when_done=partial(self._post, self._review))
        self._turns = TurnTracker(
            node.config,
            self,
            choose_detector(node.config, judge),
            overhears=self._plan.by_transcript,
            hurries=hearing.recogniser.is_local,
        )
        self._meter = LevelMeter()
        self._claims, self._sender = (
            WakeClaims(node),
            TranscriptSender(node, self._complain, self._route, speaker.announce if speaker else None),
        )
        self._is_connected = self._is_speaking = self._is_muted = self._is_holding = False
        # The last words went out while their speaker might still go on.
        self._may_go_on = False
        self._shown: bool | None = None
        self._undelivered = 0
        self._follow_up_seconds = 0.0
        self._watched_until = self._heard_until = -inf
        self._tick = self._loop.alarm(partial(self._do, self._review))
        self._follow_up = self._loop.alarm(partial(self._do, self._open_follow_up))
        self._handlers = ExitStack()
        self._subscribe()

    def __enter__(self) -> Self:
        self._loop.call(self._capture.start)
        self._loop.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._handlers.close()
        self._post(self._turns.drop_everything)
        self._loop.call(self._close)
        self._loop.stop()

    def describe(self) -> str:
        try:
            return f"{self._hearing.recogniser.name}, on {self._source.describe()}; {self._plan.description}"
        except AudioError as error:
            return f"not listening: {error}"

    def toggle(self) -> None:
        """From any thread: start a recording that ends with the request, or end the one that runs."""
        self._post(lambda: self._turns.toggle(monotonic()) if self._can_record() else None)

    # The `TurnActions`.

    def speech_chance(self, samples: Samples) -> float:
        front_end = self._capture.front_end
        return front_end.speech.chance(samples) if front_end else 0

    def transcribe(self, job: Job) -> None:
        self._hearing.transcriber.submit(self, job, partial(self._post, self._review))

    def claim(self, spoken_at: float, loudness: float, verdict: Verdict) -> None:
        def tell(has_won: bool) -> None:
            self._post(lambda: verdict(has_won, monotonic()))

        self._node.member.loop.call(partial(self._claims.claim, spoken_at, loudness, tell))

    def wake(self) -> None:
        event = Event.of({"event_type": "wake", "node": self._node.id})
        self._node.member.publish(topics.EVENT, event.encode())

    def acknowledge(self) -> None:
        wakeword = self._node.config.wakeword
        if self._speaker and wakeword.acknowledge:
            self._speaker.announce(wakeword.acknowledgement or self._line("woken"))

    def interrupt(self) -> None:
        self._follow_up.cancel()
        if self._speaker:
            # Also between two sentences, or the next would be spoken into the recording.
            self._speaker.interrupt()

    def chime(self) -> None:
        if self._speaker and self._options.chime and (front_end := self._capture.front_end):
            front_end.note_chime(monotonic())
            self._speaker.chime()

    def may_join(self) -> bool:
        return self._sender.may_join and not self._is_speaking

    def withdraw(self) -> None:
        # The answer to the early half may be about to sound.
        self.interrupt()
        self._node.member.loop.call(self._sender.withdraw)

    def deliver(self, text: str, *, joins: bool) -> None:
        def handed_over() -> None:
            self._undelivered -= 1

        self._undelivered += 1
        self._may_go_on = self._turns.awaits_more
        self._node.publish(topics.HEARD, Caption(text=text))
        self._node.member.loop.call(
            partial(
                self._sender.deliver,
                text,
                partial(self._post, handed_over),
                joins=joins,
                may_go_on=self._may_go_on,
            )
        )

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

        def follow(followers: list[Any], follower: Callable[..., object]) -> Registration:
            followers.append(follower)
            return member.until_removed(partial(followers.remove, follower))

        for registration in (
            member.on_message(topics.node(topics.ANY, topics.SAID), Caption, on_said),
            member.on_message(topics.node(topics.ANY, topics.SETTINGS), Settings, on_settings, stored=True),
            member.on_command(Stop, lambda stop: self._post(partial(self._on_stop, stop))),
            member.on_node_command(node.id, PushToTalk, on_button),
            member.on_node_command(node.id, Watch, lambda _: self._post(self._watch)),
            follow(member.when_connected, partial(self._post, partial(self._on_connection, True))),
            follow(member.when_lost, partial(self._post, partial(self._on_connection, False))),
            follow(node.when_changed, lambda settings: self._post(partial(self._on_settings, settings))),
            *self._claims.registrations,
            *self._sender.registrations,
        ):
            self._handlers.enter_context(registration)
        self._loop.call(lambda: self._on_settings(node.settings))
        if speaker := self._speaker:
            speaker.when_sounding.append(self._capture.note_played)
            speaker.when_done.append(self._on_spoken)
            self._handlers.callback(speaker.when_sounding.remove, self._capture.note_played)
            self._handlers.callback(speaker.when_done.remove, self._on_spoken)

    def _on_spoken(self, sentence: str) -> None:
        snapshot = self._node.member.snapshot
        has_choices = snapshot and snapshot.question and snapshot.question.kind is QuestionKind.CHOICE
        is_question = has_choices or sentence.rstrip("\"'”’») ").endswith(("?", "？", "؟"))
        for_an_answer = self._options.wait_seconds if is_question and self._options.follow_up else 0
        seconds = max(for_an_answer, self._options.keep_listening)
        if seconds and self._sender.is_in_conversation:
            self._post(partial(self._plan_follow_up, seconds))

    def _complain(self, problem: str, line_key: str | None = None) -> None:
        self._node.report_problem(topics.node_command(self._node.id, PushToTalk.name), problem)
        if self._speaker and line_key:
            self._speaker.announce(self._line(line_key))

    def _post(self, action: Action) -> None:
        self._loop.call(partial(self._do, action))

    # On the listener's own thread.

    def _do(self, action: Action) -> None:
        """Then bring the source, the speaker and the persona's state in line with the decisions."""
        guarded(action)
        if self._may_go_on and not self._turns.awaits_more:
            self._may_go_on = False
            self._node.member.loop.call(self._sender.settle)
        if not (front_end := self._capture.front_end):
            return
        is_recording = self._turns.is_recording
        is_waiting = front_end.wake is not None or self._plan.by_transcript
        may_barge_in = self._options.barge_in and self._is_speaking and front_end.removes_echo
        is_in_turn = is_recording or self._turns.awaits_more
        is_needed = is_in_turn or is_waiting or may_barge_in or monotonic() < self._watched_until
        self._capture.want(is_needed and not self._why_deaf(), is_recording=is_recording)
        if self._speaker and is_recording != self._is_holding:
            self._is_holding = is_recording
            self._speaker.hold(is_recording)
        if is_in_turn or not self._is_connected:
            self._tick.after(_TICK_SECONDS if is_in_turn else _RINGING_SECONDS)
        is_listening = self._turns.is_listening or self._undelivered > 0
        if is_listening != self._shown:
            self._shown = is_listening
            self._node.set(listening=is_listening)

    def _hear(self, front_end: FrontEnd, block: Block) -> None:
        self._heard_until = block.at
        heard = front_end.process(block, self._node.gain[Ability.MIC_GAIN], is_speaking=self._is_speaking)
        is_shown = block.at < self._watched_until or self._turns.is_recording
        if is_shown and (level := self._meter.add(heard.uncancelled)):
            self._node.publish(topics.LEVEL, level)
        may_barge_in = self._options.barge_in and self._is_speaking and heard.is_free_of_echo
        self._turns.hear(heard.block, may_barge_in=may_barge_in)
        if heard.is_wake_word:
            self._turns.hear_wake_word(block.at, over_own_voice=heard.is_sounding)

    def _review(self) -> None:
        self._turns.review(max(self._heard_until, monotonic() - _LATE_SOUND_SECONDS))

    def _why_deaf(self) -> str | None:
        if self._is_muted:
            return "the microphone is muted"
        has_use = self._is_connected or self._route.is_ringing(self._node.id)
        return self._capture.problem or (None if has_use else "the broker is not connected")

    def _can_record(self) -> bool:
        if problem := self._why_deaf():
            self._complain(problem)
            self.interrupt()
        return not problem

    def _on_button(self, button: PushToTalk) -> None:
        if button.action == "stop":
            self._turns.release(monotonic())
        elif self._can_record():
            self._turns.press(button.ttl, monotonic())

    def _plan_follow_up(self, seconds: float) -> None:
        self._follow_up_seconds = seconds
        self._follow_up.after(TAIL_SECONDS)

    def _open_follow_up(self) -> None:
        if not self._why_deaf():
            self._turns.follow_up(monotonic(), self._follow_up_seconds)

    def _on_stop(self, stop: Stop) -> None:
        if stop.node in (None, self._node.id) and not stop.id:
            self._follow_up.cancel()
            self._turns.stop()

    def _watch(self) -> None:
        self._watched_until = monotonic() + WATCH_SECONDS

    def _on_settings(self, settings: Settings) -> None:
        self._is_speaking, self._is_muted = bool(settings.speaking), bool(settings.mute)
        if settings.mute:
            self._turns.drop_everything()

    def _on_connection(self, is_connected: bool) -> None:
        self._is_connected = is_connected
        if not is_connected:
            self._turns.drop_everything()

    def _on_capture(self, problem: str | None) -> None:
        if self._plan.is_refused and self._shown is None:
            self._complain(self._plan.description)
        if problem:
            self._complain(problem)
            self._turns.drop_everything()
        else:
            self._node.member.loop.call(lambda: self._node.set(mute=bool(self._node.settings.mute)))
        self._offer(not problem)

    def _offer(self, can_hear: bool) -> None:
        for ability in (Ability.LISTEN, Ability.MUTE):
            self._node.offer(ability, can_hear)

    def _close(self) -> None:
        self._hearing.transcriber.forget(self)
        if self._capture.front_end:
            self._offer(False)
            self._node.set(listening=False)
        self._capture.close()
