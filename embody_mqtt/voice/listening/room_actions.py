"""Carries out a `TurnTracker`'s decisions in a room: on its speaker, its recogniser and the bus."""

from collections.abc import Callable
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Protocol

from embody_mqtt.audio.samples import Samples
from embody_mqtt.bus.loop import Action
from embody_mqtt.conversation.lines import line
from embody_mqtt.conversation.route import Route
from embody_mqtt.conversation.turn_notes import Transcribed
from embody_mqtt.engines.transcriber import Job
from embody_mqtt.node.node import Node
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.messages import Event
from embody_mqtt.protocol.node import Caption, Dropped, PushToTalk
from embody_mqtt.voice.listening.actions import Ending, Verdict
from embody_mqtt.voice.listening.sender import TranscriptSender
from embody_mqtt.voice.listening.wake_claims import WakeClaims

if TYPE_CHECKING:
    from embody_mqtt.voice.listening.follow_up import FollowUp
    from embody_mqtt.voice.listening.front_end import FrontEnd
    from embody_mqtt.voice.speaking import Speaker


class Ears(Protocol):
    """The room's `Listener`."""

    follow_up: "FollowUp"
    is_speaking: bool

    @property
    def front_end(self) -> "FrontEnd | None": ...
    @property
    def awaits_more(self) -> bool: ...
    def post(self, action: Action) -> None: ...


class RoomActions:
    """The `TurnActions`, for the listener's own thread. `transcribe` gives a job to the recogniser."""

    def __init__(
        self,
        node: Node,
        ears: Ears,
        speaker: "Speaker | None",
        route: Route,
        transcribe: Callable[[Job], object],
    ) -> None:
        self._node, self._ears, self._speaker, self._transcribe = node, ears, speaker, transcribe
        self._on_member = node.member.loop.call
        self._line = partial(line, node.config.voice.language)
        self._claims = WakeClaims(node)
        self.sender = TranscriptSender(node, self.complain, route, speaker.announce if speaker else None)
        self.registrations = [*self._claims.registrations, *self.sender.registrations]
        # Transcripts for which neither an answer nor a busy agent shows yet.
        self.undelivered = 0
        # The last words went out while their speaker might still go on.
        self._may_go_on = False

    def complain(self, problem: str, line_key: str | None = None) -> None:
        """For any thread."""
        self._node.report_problem(topics.node_command(self._node.id, PushToTalk.name), problem)
        if self._speaker and line_key:
            self._speaker.announce(self._line(line_key))

    def settle_if_finished(self) -> None:
        if self._may_go_on and not self._ears.awaits_more:
            self._may_go_on = False
            self._on_member(self.sender.settle)

    def speech_chance(self, samples: Samples) -> float:
        front_end = self._ears.front_end
        return front_end.speech.chance(samples) if front_end else 0

    def transcribe(self, job: Job) -> None:
        self._transcribe(job)

    def claim(self, spoken_at: float, loudness: float, verdict: Verdict) -> None:
        def tell(has_won: bool) -> None:
            self._ears.post(lambda: verdict(has_won, monotonic()))

        self._on_member(partial(self._claims.claim, spoken_at, loudness, tell))

    def wake(self) -> None:
        event = Event.of({"event_type": "wake", "node": self._node.id})
        self._node.member.publish(topics.EVENT, event.encode())

    def acknowledge(self) -> None:
        wakeword = self._node.config.wakeword
        if self._speaker and wakeword.acknowledge:
            self._speaker.announce(wakeword.acknowledgement or self._line("woken"))

    def interrupt(self) -> None:
        self._ears.follow_up.cancel()
        if self._speaker:
            # Also between two sentences, or the next would be spoken into the recording.
            self._speaker.interrupt()

    def chime(self) -> None:
        if self._speaker and self._node.config.voice_input.chime and (front_end := self._ears.front_end):
            front_end.note_chime(monotonic())
            self._speaker.chime()

    def may_join(self) -> bool:
        return self.sender.may_join and not self._ears.is_speaking

    def withdraw(self) -> None:
        # The answer to the early half may be about to sound.
        self.interrupt()
        self._on_member(self.sender.withdraw)

    def deliver(self, text: str, *, joins: bool, ending: Ending) -> None:
        def handed_over() -> None:
            self.undelivered -= 1

        self.undelivered += 1
        self._may_go_on = self._ears.awaits_more
        self._node.publish(topics.HEARD, Caption(text=text))
        self._on_member(
            partial(
                self.sender.deliver,
                text,
                partial(self._ears.post, handed_over),
                joins=joins,
                may_go_on=self._may_go_on,
                times=Transcribed(ending.closed_at - ending.speech_ended, monotonic() - ending.closed_at),
            )
        )

    def drop(self, reason: Dropped, text: str = "") -> None:
        self._on_member(partial(self.sender.notes.drop, self._node.id, reason, text))

    def fail(self, problem: str, *, aloud: bool) -> None:
        self.complain(problem, "failed" if aloud else None)
