"""Decides what a recording's words are: a request, a call, or nothing to act on. It changes nothing."""

from enum import Enum, auto
from typing import NamedTuple

from embody_mqtt.protocol.node import Dropped
from embody_mqtt.speech.transcript import after_phrase, is_filler, words_of
from embody_mqtt.voice.listening.gate import EchoGate
from embody_mqtt.voice.listening.recording import Cause, Recording

_SILENCED_SECONDS = 0.6


class Kind(Enum):
    REQUEST = auto()
    # The wake phrase, with or without a request after it.
    CALL = auto()
    # Whisper at times writes the phrase and leaves out all that follows.
    CUT_SHORT = auto()
    # A request after which only another room's voice was heard.
    ECHO_FOLLOWED = auto()
    NOT_FOR_US = auto()


class Meaning(NamedTuple):
    kind: Kind | Dropped
    # Without the wake phrase.
    text: str = ""


def meaning_of(text: str, recording: Recording, phrase: str, gate: EchoGate) -> Meaning:
    command = after_phrase(text, phrase, was_heard=recording.holds_phrase)
    if recording.cause is Cause.WAKE and command is None:
        command = text if recording.goes_past_phrase else ""
    if not command and recording.goes_past_phrase and recording.holds_phrase:
        return Meaning(Kind.CUT_SHORT)
    if recording.sent:
        # The early half has been withdrawn, so something must take its place, even after a cough.
        whole = text if command is None else command
        span = recording.paused_at, recording.speech_ended
        if any(gate.is_echo(each, *span) for each in (whole[len(recording.sent) :], whole)):
            return Meaning(Kind.ECHO_FOLLOWED, recording.sent)
        return Meaning(Kind.REQUEST, recording.sent if is_filler(whole) else whole)
    if recording.cause is Cause.OVERHEARD and command is None:
        return Meaning(Kind.NOT_FOR_US)
    if command is None and is_filler(text):
        return Meaning(Dropped.FILLER, text) if words_of(text) else Meaning(Dropped.NOT_UNDERSTOOD)
    if gate.is_echo(command or text, *_span_of(recording)):
        return Meaning(Dropped.ECHO, command or text)
    return Meaning(Kind.REQUEST, text) if command is None else Meaning(Kind.CALL, command)


def _span_of(recording: Recording) -> tuple[float, float]:
    """Words that go on after our speaker was cut off are no echo of it, even if it had just said them."""
    began, ended = recording.speech_began, recording.speech_ended
    silenced_at = recording.began + _SILENCED_SECONDS
    if recording.cause in (Cause.WAKE, Cause.BUTTON) and ended > silenced_at:
        return max(began, silenced_at), ended
    return began, ended
