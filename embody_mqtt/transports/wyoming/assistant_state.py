"""What the face and the LEDs show of a turn in Assist, apart from what the agent reports itself."""

from math import inf
from time import monotonic

from embody_mqtt.bus.loop import Loop
from embody_mqtt.bus.membership import Membership
from embody_mqtt.protocol.vocabulary import State

# Home Assistant takes a moment to bring a transcript to the agent, and an answer to the voice. It may also
# do neither, and says nothing of that.
_HAND_OVER_SECONDS = 1.5


class TurnState:
    """For the loop's own thread. It reports as `presence`, since the port is not told who speaks."""

    def __init__(self, loop: Loop, presence: Membership) -> None:
        self._presence = presence
        self._recordings = self._spoken_calls = 0
        self._heard_until = self._thinks_until = self._speaks_until = -inf
        self._change = loop.alarm(self._show)

    @property
    def awaits_speech(self) -> bool:
        """What the voice is given now is the answer to something that was heard."""
        return bool(self._spoken_calls) or monotonic() < self._thinks_until

    def begin_listening(self) -> None:
        self._recordings += 1
        # The wake word ends a satellite's speech.
        self._speaks_until = -inf
        self._show()

    def end_listening(self, *, has_words: bool) -> None:
        self._recordings -= 1
        if has_words:
            self._heard_until = self._thinks_until = monotonic() + _HAND_OVER_SECONDS
        self._show()

    def begin_call(self) -> bool:
        """Whether the sentence was just heard, so that speech will follow. If so, call `end_call`."""
        was_heard, self._heard_until = monotonic() < self._heard_until, -inf
        self._spoken_calls += was_heard
        self._show()
        return was_heard

    def end_call(self, *, has_words: bool) -> None:
        self._spoken_calls -= 1
        now = monotonic()
        self._thinks_until = now + _HAND_OVER_SECONDS if has_words and now >= self._speaks_until else -inf
        self._show()

    def speak(self, seconds: float) -> None:
        self._speaks_until, self._thinks_until = max(self._speaks_until, monotonic()) + seconds, -inf
        self._show()

    def _show(self) -> None:
        now = monotonic()
        states = (
            (State.LISTENING, self._recordings),
            (State.SPEAKING, now < self._speaks_until),
            (State.THINKING, self._spoken_calls or now < self._thinks_until),
        )
        self._presence.update(state=next((state for state, is_true in states if is_true), None))
        self._change.at(min((at for at in (self._speaks_until, self._thinks_until) if at > now), default=inf))
