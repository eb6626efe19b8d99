"""Opens the microphone again when the persona has spoken, so that an answer needs no wake word."""

from collections.abc import Callable
from functools import partial

from embody_mqtt.bus.loop import Loop
from embody_mqtt.member import Member
from embody_mqtt.protocol.messages import QuestionKind
from embody_mqtt.voice.listening.gate import TAIL_SECONDS


class FollowUp:
    """For the listener's thread, which `loop` runs. `listen` gets the seconds to wait for speech."""

    def __init__(self, member: Member, loop: Loop, listen: Callable[[float], object]) -> None:
        self._member, self._options, self._loop = member, member.config.voice_input, loop
        self._seconds = 0.0
        self._alarm = loop.alarm(lambda: listen(self._seconds))

    def after(self, sentence: str) -> None:
        """For the member's thread: this was the last sentence of a reply."""
        snapshot = self._member.snapshot
        has_choices = snapshot and snapshot.question and snapshot.question.kind is QuestionKind.CHOICE
        is_question = has_choices or sentence.rstrip("\"'”’») ").endswith(("?", "？", "؟"))
        for_an_answer = self._options.wait_seconds if is_question and self._options.follow_up else 0
        if seconds := max(for_an_answer, self._options.keep_listening):
            self._loop.call(partial(self._plan, seconds))

    def cancel(self) -> None:
        self._alarm.cancel()

    def _plan(self, seconds: float) -> None:
        self._seconds = seconds
        self._alarm.after(TAIL_SECONDS)
