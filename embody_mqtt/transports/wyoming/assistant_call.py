"""One sentence from Assist, which waits for one answer."""

from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass
from typing import NamedTuple

from embody_mqtt.conversation.turn_notes import Transcribed
from embody_mqtt.protocol.node import Dropped
from embody_mqtt.speech.reading import joined
from embody_mqtt.transports.wyoming.satellites import Satellite

_QUESTION_MARKS = ("?", "？", "؟")


@dataclass
class Heard:
    """What came of one recording. It is filled in as that becomes known."""

    text: str = ""
    times: Transcribed | None = None
    # Why there is no text, and the words that were set aside. None if the caller hung up.
    dropped: tuple[Dropped, str] | None = None


class Answer(NamedTuple):
    # Speakable, as in a room.
    text: str
    keeps_listening: bool = False
    is_error: bool = False

    @classmethod
    def of(cls, sentences: list[str], *, is_error: bool = False) -> "Answer":
        """One that ends in a question keeps the satellite listening."""
        text = joined(sentences)
        return cls(text, text.rstrip("\"'”’»)").endswith(_QUESTION_MARKS) and not is_error, is_error)


def settle(future: Future[Answer], answer: Answer) -> bool:
    """False if it has an answer already, or the caller has hung up on another thread."""
    try:
        future.set_result(answer)
    except InvalidStateError:
        return False
    return True


@dataclass(eq=False)
class Call:
    future: Future[Answer]
    satellite: Satellite
    # None if the sentence was typed, or another recogniser heard it.
    times: Transcribed | None = None

    def give(self, answer: Answer) -> bool:
        """Late answers that were held go first, unless silence is wanted. False if nobody gets it."""
        held = [each for each in self.satellite.held if each not in answer.text] if answer.text else []
        if not settle(self.future, answer._replace(text=joined([*held, answer.text]))):
            return False
        if answer.text:
            self.satellite.held.clear()
        return True
