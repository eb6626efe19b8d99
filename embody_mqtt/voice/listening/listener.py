"""Joins a room's sound and the bus to the decisions of its `TurnTracker`.

A block moves one way: source, `Capture`, `FrontEnd`, `TurnTracker`. `RoomActions` does the rest.
"""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from math import inf
from time import monotonic
from typing import TYPE_CHECKING, Any, Self

from embody_mqtt.audio.samples import Block
from embody_mqtt.audio.transport import AudioSource
from embody_mqtt.bus.loop import Action, Loop, guarded
from embody_mqtt.bus.registration import Registration
from embody_mqtt.conversation.route import Route
from embody_mqtt.engines.hearing import Hearing
from embody_mqtt.engines.transcriber import Job
from embody_mqtt.engines.turn import choose_detector
from embody_mqtt.errors import AudioError
from embody_mqtt.node.node import Node
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Stop
from embody_mqtt.protocol.node import WATCH_SECONDS, Caption, Dropped, PushToTalk, Settings, Watch
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.voice.listening.capture import Capture
from embody_mqtt.voice.listening.follow_up import FollowUp
from embody_mqtt.voice.listening.front_end import FrontEnd
from embody_mqtt.voice.listening.meter import LevelMeter
from embody_mqtt.voice.listening.plan import plan_wake
from embody_mqtt.voice.listening.room_actions import RoomActions
from embody_mqtt.voice.listening.turns import TurnTracker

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
        self._plan = plan_wake(node.config, hearing.recogniser)
        self._loop = Loop("embody-listener")
        self._actions = RoomActions(node, self, speaker, self._route, self._transcribe)
        self._capture = Capture(
            self._loop,
            source,
            hearing,
            may_cancel=speaker is not None and self._options.echo_cancellation,
            on_block=lambda front_end, block: self._do(partial(self._hear, front_end, block)),
            on_change=lambda problem: self._do(partial(self._on_capture, problem)),
            complain=self._actions.complain,
        )
        judge = partial(hearing.turn_model.judge, when_done=partial(self.post, self._review))
        self._turns = TurnTracker(
            node.config,
            self._actions,
            choose_detector(node.config, judge),
            overhears=self._plan.by_transcript,
            hurries=hearing.recogniser.is_local,
        )
        self._meter = LevelMeter()
        self._is_connected = self.is_speaking = self._is_muted = self._is_holding = False
        self._shown: bool | None = None
        self._watched_until = self._heard_until = -inf
        self._tick = self._loop.alarm(partial(self._do, self._review))
        self.follow_up = FollowUp(
            node.member, self._loop, lambda seconds: self._do(partial(self._invite, seconds))
        )
        self._handlers = ExitStack()
        self._subscribe()

    def __enter__(self) -> Self:
        self._loop.call(self._capture.start)
        self._loop.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._handlers.close()
        self.post(self._turns.drop_everything)
        self._loop.call(self._close)
        self._loop.stop()

    def describe(self) -> str:
        try:
            return f"{self._hearing.recogniser.name}, on {self._source.describe()}; {self._plan.description}"
        except AudioError as error:
            return f"not listening: {error}"

    def toggle(self) -> None:
        """From any thread: start a recording that ends with the request, or end the one that runs."""
        self.post(lambda: self._turns.toggle(monotonic()) if self._can_record() else None)

    # The `Ears` of its actions.

    @property
    def front_end(self) -> FrontEnd | None:
        return self._capture.front_end

    @property
    def awaits_more(self) -> bool:
        return self._turns.awaits_more

    def post(self, action: Action) -> None:
        self._loop.call(partial(self._do, action))

    # On other threads.

    def _subscribe(self) -> None:
        node, member, gate = self._node, self._node.member, self._turns.gate

        def on_said(topic: str, said: Caption) -> None:
            room = topics.node_of(topic)
            is_own = room in (node.id, member.roster.speaker_for(node.id))
            self.post(partial(gate.note_said, room, said.text, monotonic(), is_own=is_own))

        def on_settings(topic: str, settings: Settings) -> None:
            self.post(
                partial(gate.note_speaking, topics.node_of(topic), bool(settings.speaking), monotonic())
            )

        def on_button(button: PushToTalk) -> None:
            if button.action == "start" and not node.settings.listening:
                self._actions.sender.silence_stand_in()
            self.post(partial(self._on_button, button))

        def follow(followers: list[Any], follower: Callable[..., object]) -> Registration:
            followers.append(follower)
            return member.until_removed(partial(followers.remove, follower))

        for registration in (
            member.on_message(topics.node(topics.ANY, topics.SAID), Caption, on_said),
            member.on_message(topics.node(topics.ANY, topics.SETTINGS), Settings, on_settings, stored=True),
            member.on_command(Stop, lambda stop: self.post(partial(self._on_stop, stop))),
            member.on_node_command(node.id, PushToTalk, on_button),
            member.on_node_command(node.id, Watch, lambda _: self.post(self._watch)),
            follow(member.when_connected, partial(self.post, partial(self._on_connection, True))),
            follow(member.when_lost, partial(self.post, partial(self._on_connection, False))),
            follow(node.when_changed, lambda settings: self.post(partial(self._on_settings, settings))),
            *self._actions.registrations,
        ):
            self._handlers.enter_context(registration)
        self._loop.call(lambda: self._on_settings(node.settings))
        if speaker := self._speaker:
            speaker.when_sounding.append(self._capture.note_played)
            speaker.when_done.append(self._on_spoken)
            self._handlers.callback(speaker.when_sounding.remove, self._capture.note_played)
            self._handlers.callback(speaker.when_done.remove, self._on_spoken)

    def _on_spoken(self, sentence: str) -> None:
        if self._actions.sender.is_in_conversation:
            self.follow_up.after(sentence)

    # On the listener's own thread.

    def _do(self, action: Action) -> None:
        """Then bring the source, the speaker and the persona's state in line with the decisions."""
        guarded(action)
        self._actions.settle_if_finished()
        if not (front_end := self._capture.front_end):
            return
        is_recording = self._turns.is_recording
        is_waiting = front_end.wake is not None or self._plan.by_transcript
        may_barge_in = self._options.barge_in and self.is_speaking and front_end.removes_echo
        is_in_turn = is_recording or self._turns.awaits_more
        is_needed = is_in_turn or is_waiting or may_barge_in or monotonic() < self._watched_until
        self._capture.want(is_needed and not self._why_deaf(), is_recording=is_recording)
        if self._speaker and is_recording != self._is_holding:
            self._is_holding = is_recording
            self._speaker.hold(is_recording)
        if is_in_turn or not self._is_connected:
            self._tick.after(_TICK_SECONDS if is_in_turn else _RINGING_SECONDS)
        is_listening = self._turns.is_listening or self._actions.undelivered > 0
        if is_listening != self._shown:
            self._shown = is_listening
            self._node.set(listening=is_listening)

    def _hear(self, front_end: FrontEnd, block: Block) -> None:
        self._heard_until = block.at
        heard = front_end.process(block, self._node.gain[Ability.MIC_GAIN], is_speaking=self.is_speaking)
        is_shown = block.at < self._watched_until or self._turns.is_recording
        if is_shown and (level := self._meter.add(heard.uncancelled)):
            self._node.publish(topics.LEVEL, level)
        may_barge_in = self._options.barge_in and self.is_speaking and heard.is_free_of_echo
        self._turns.hear(heard.block, may_barge_in=may_barge_in)
        if heard.is_wake_word:
            self._turns.hear_wake_word(block.at, over_own_voice=heard.is_sounding)

    def _transcribe(self, job: Job) -> None:
        self._hearing.transcriber.submit(self, job, partial(self.post, self._review))

    def _review(self) -> None:
        self._turns.review(max(self._heard_until, monotonic() - _LATE_SOUND_SECONDS))

    def _why_deaf(self) -> str | None:
        if self._is_muted:
            return "the microphone is muted"
        has_use = self._is_connected or self._route.is_ringing(self._node.id)
        return self._capture.problem or (None if has_use else "the broker is not connected")

    def _can_record(self) -> bool:
        if problem := self._why_deaf():
            self._actions.complain(problem)
            self._actions.drop(Dropped.MUTED if self._is_muted else Dropped.NO_MICROPHONE)
            self._actions.interrupt()
        return not problem

    def _on_button(self, button: PushToTalk) -> None:
        if button.action == "stop":
            self._turns.release(monotonic())
        elif self._can_record():
            self._turns.press(button.ttl, monotonic())

    def _invite(self, seconds: float) -> None:
        if not self._why_deaf():
            self._turns.follow_up(monotonic(), seconds)

    def _on_stop(self, stop: Stop) -> None:
        if stop.node in (None, self._node.id) and not stop.id:
            self.follow_up.cancel()
            self._turns.stop()

    def _watch(self) -> None:
        self._watched_until = monotonic() + WATCH_SECONDS

    def _on_settings(self, settings: Settings) -> None:
        self.is_speaking, self._is_muted = bool(settings.speaking), bool(settings.mute)
        if settings.mute:
            self._turns.drop_everything(Dropped.MUTED)

    def _on_connection(self, is_connected: bool) -> None:
        self._is_connected = is_connected
        if not is_connected:
            self._turns.drop_everything()

    def _on_capture(self, problem: str | None) -> None:
        if self._plan.is_refused and self._shown is None:
            self._actions.complain(self._plan.description)
        if problem:
            self._actions.complain(problem)
            self._turns.drop_everything(Dropped.NO_MICROPHONE)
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
