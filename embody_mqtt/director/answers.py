"""Keeps answers on the broker for a while, for an asker that cannot follow a stream."""

from collections.abc import Callable
from math import inf
from time import monotonic

from embody_mqtt.bus.membership import Membership
from embody_mqtt.protocol import limits, topics
from embody_mqtt.protocol.messages import KeptAnswer, Reply

# How long an answer waits for a director, and the pause between two tries at clearing one.
_PATIENCE_SECONDS = 10


class KeptAnswers:
    """Every member keeps one, so that an answer which ends while nobody directs is not lost."""

    def __init__(self, member: Membership, is_directing: Callable[[], bool], seconds: float) -> None:
        self._member, self._is_directing, self._seconds = member, is_directing, seconds
        # By topic: the final piece, and until when it is worth writing.
        self._unwritten: dict[str, tuple[Reply, float]] = {}
        self._kept_until: dict[str, float] = {}
        self._sweep = member.loop.alarm(self._clear_old_answers)
        member.on_message(topics.REPLY, Reply, self._on_reply)
        member.on_value(topics.answer(topics.ANY), self._on_kept)

    def acknowledge(self, command_id: str, error: str | None = None) -> None:
        """For a command that has an outcome, but no answer."""
        if self._is_directing():
            self._write(topics.answer(command_id), KeptAnswer(text="", error=error))

    def review(self) -> None:
        now, is_directing = monotonic(), self._is_directing()
        for topic, (reply, until) in list(self._unwritten.items()):
            if now >= until:
                del self._unwritten[topic]
            elif is_directing:
                del self._unwritten[topic]
                self._write(topic, self._answer(reply))

    def _on_reply(self, _topic: str, reply: Reply) -> None:
        if reply.final and reply.kept is not None:
            self._unwritten[topics.answer(reply.id)] = reply, monotonic() + _PATIENCE_SECONDS
            self.review()

    def _answer(self, reply: Reply) -> KeptAnswer:
        text, error = reply.kept or "", "stopped" if reply.stopped else reply.error
        spoken = self._spoken(text, block=self._member.config.voice.block)
        return KeptAnswer(text=text, error=error, spoken=spoken, spoken_error=self._spoken(error or ""))

    def _spoken(self, text: str, *, block: bool = False) -> str:
        # Loaded here, since most members never need it, and Hermes must start fast.
        from embody_mqtt.speech.reading import joined, spoken_sentences

        spoken = joined(spoken_sentences(text, block=block, language=self._member.config.voice.language))
        return spoken.encode()[: limits.TEXT_BYTES].decode(errors="ignore")

    def _write(self, topic: str, answer: KeptAnswer) -> None:
        self._member.write(topic, answer.encode(), retain=True)

    def _on_kept(self, topic: str, payload: bytes) -> None:
        if payload:
            self._unwritten.pop(topic, None)
            self._kept_until[topic] = monotonic() + self._seconds
            self._sweep.no_later_than(self._kept_until[topic])
        else:
            self._kept_until.pop(topic, None)

    def _clear_old_answers(self) -> None:
        now = monotonic()
        for topic, until in self._kept_until.items():
            if until <= now:
                # Until the broker shows it gone: the director may be changing just now.
                self._kept_until[topic] = now + _PATIENCE_SECONDS
                if self._is_directing():
                    self._member.write(topic, "", retain=True)
        self._sweep.at(min(self._kept_until.values(), default=inf))
