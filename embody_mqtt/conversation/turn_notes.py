"""Tells the bus where a spoken turn's time went, and what was heard but dropped."""

from dataclasses import dataclass, field
from functools import partial
from math import inf
from time import monotonic

from embody_mqtt.bus.asking import ACKNOWLEDGE_SECONDS
from embody_mqtt.member import Member
from embody_mqtt.protocol import limits, topics
from embody_mqtt.protocol.messages import Reply
from embody_mqtt.protocol.node import Caption, Dropped, TurnNote, TurnStage
from embody_mqtt.speech.transcript import words_of

_TURNS_TIMED = 16
# An answer that has not sounded by then was never said, as in night mode.
_SOUND_SECONDS = 60
# A noisy room must not push the real turns out of the history.
_REPEAT_SECONDS = 10
_OPENING_CHARACTERS = 2000


def _seconds(span: float) -> float:
    return round(min(max(span, 0), limits.TTL_SECONDS), 3)


@dataclass(frozen=True)
class Transcribed:
    """The seconds from the end of the speech to its words, and when those were there."""

    end_of_turn: float
    transcription: float
    at: float = field(default_factory=monotonic)

    @property
    def timings(self) -> dict[str, float]:
        return {
            TurnStage.END_OF_TURN: _seconds(self.end_of_turn),
            TurnStage.TRANSCRIPTION: _seconds(self.transcription),
        }


@dataclass
class _Timed:
    node: str
    # When the stage that runs now began.
    since: float
    is_taken: bool = False
    # The start of the answer.
    opening: str = ""


class TurnNotes:
    """For the member's own thread."""

    def __init__(self, member: Member) -> None:
        self._member = member
        self._timed: dict[str, _Timed] = {}
        self._last_drop: tuple[str, TurnNote] | None = None
        self._dropped_at = -inf
        self.registrations = [
            member.on_message(topics.REPLY, Reply, lambda _, reply: self.hear_reply(reply)),
            member.on_message(topics.node(topics.ANY, topics.SAID), Caption, self._on_said),
        ]

    def begin(
        self, node: str, turn_id: str, text: str, heard: Transcribed | None, replaces: str | None = None
    ) -> None:
        """`turn_id` is that of the reply to come. Text that was not `heard` is not timed."""
        self._timed.pop(replaces or "", None)
        timings = heard.timings if heard else {}
        self._publish(node, TurnNote(id=turn_id, text=text, timings=timings, replaces=replaces))
        if heard:
            self._timed[turn_id] = _Timed(node, heard.at)
            if len(self._timed) > _TURNS_TIMED:
                del self._timed[next(iter(self._timed))]
            self._member.loop.alarm(partial(self._check_taken, turn_id)).after(ACKNOWLEDGE_SECONDS)

    def drop(self, node: str, reason: Dropped, text: str = "") -> None:
        note, now = TurnNote(text=text, dropped=reason), monotonic()
        if (node, note) != self._last_drop or now > self._dropped_at + _REPEAT_SECONDS:
            self._last_drop, self._dropped_at = (node, note), now
            self._publish(node, note)

    def hear_reply(self, reply: Reply) -> None:
        """Give it a reply of our own that may sound before the broker has returned it."""
        if not (timed := self._timed.get(reply.id)):
            return
        timed.is_taken = True
        if not timed.opening and reply.text.strip():
            self._end_stage(reply.id, timed, TurnStage.FIRST_WORDS)
        timed.opening = (timed.opening + reply.text).lstrip()[:_OPENING_CHARACTERS]
        if reply.stopped or (reply.final and not timed.opening):
            del self._timed[reply.id]

    def sound_newest(self) -> None:
        """For a voice that is not told whose answer it says."""
        if answered := [turn_id for turn_id, timed in self._timed.items() if timed.opening]:
            self._sound(answered[-1])

    def _check_taken(self, turn_id: str) -> None:
        if (timed := self._timed.get(turn_id)) and not timed.is_taken:
            self._publish(timed.node, TurnNote(id=turn_id, dropped=Dropped.NO_AGENT))

    def _on_said(self, topic: str, said: Caption) -> None:
        """The room may have no speaker of its own, and an announcement may come before the answer."""
        for turn_id, timed in reversed(self._timed.items()):
            is_its_voice = self._member.roster.speaker_for(timed.node) == topics.node_of(topic)
            if is_its_voice and set(words_of(said.text)[:1]) & set(words_of(timed.opening)):
                self._sound(turn_id)
                return

    def _sound(self, turn_id: str) -> None:
        timed = self._timed.pop(turn_id)
        if monotonic() < timed.since + _SOUND_SECONDS:
            self._end_stage(turn_id, timed, TurnStage.FIRST_SOUND)

    def _end_stage(self, turn_id: str, timed: _Timed, stage: TurnStage) -> None:
        began, timed.since = timed.since, monotonic()
        self._publish(timed.node, TurnNote(id=turn_id, timings={stage: _seconds(timed.since - began)}))

    def _publish(self, node: str, note: TurnNote) -> None:
        self._member.write(topics.node(node, topics.TURN), note.encode())
