"""What is said of a whole text, and of replies as their pieces come."""

from typing import NamedTuple

from embody_mqtt.protocol import limits
from embody_mqtt.protocol.messages import Reply
from embody_mqtt.speech.reasoning import without_reasoning
from embody_mqtt.speech.segmenter import Segmenter

_OPEN, _CLOSE = "<<<VOICE", "VOICE>>>"
_BLOCK_SENTENCES = 5
_REMEMBERED = 64


def spoken_sentences(text: str, *, block: bool = False, language: str = "en") -> list[str]:
    """With `block`, a text that has a voice block is treated as a reply would be."""
    if block and _OPEN in text:
        return _block_sentences(text, language)
    segmenter = Segmenter(language)
    return segmenter.feed(text) + segmenter.finish()


def joined(sentences: list[str]) -> str:
    """One with no stop, such as an item of a list, ends its line, so that a voice pauses there."""
    return "".join(each + ("\n" if each[-1:].isalnum() else " ") for each in sentences).rstrip()


def _block_sentences(text: str, language: str) -> list[str]:
    _, opened, rest = "".join(without_reasoning([text])).rpartition(_OPEN)
    inside, closed, after = rest.partition(_CLOSE)
    is_last = opened and closed and not after.strip()
    return spoken_sentences(inside, language=language)[:_BLOCK_SENTENCES] if is_last else []


class Reading(NamedTuple):
    sentences: list[str]
    # What was being said of an earlier reply, or of this one, must end now.
    cuts_off: bool = False


class ReplyReader:
    """Follows one reply at a time: the one that last began to speak."""

    def __init__(self, *, block: bool, language: str = "en") -> None:
        self._is_block, self._language = block, language
        # The reply that is being followed, until its final piece.
        self.open_id: str | None = None
        self._dropped: list[str] = []
        self._segmenter, self._tail, self._has_spoken = Segmenter(self._language), "", False

    def read(self, reply: Reply) -> Reading | None:
        """None for a piece that changes nothing."""
        if reply.id in self._dropped:
            if reply.final or not (reply.seq or reply.text):
                self._dropped.remove(reply.id)
            return None
        is_new = reply.id != self.open_id
        if reply.stopped and not is_new:
            self.open_id = None
            return Reading([], cuts_off=True)
        if reply.stopped or (is_new and not (reply.speak and (reply.text or reply.error))):
            return None
        if is_new:
            self.drop()
            self._segmenter, self._tail, self._has_spoken = Segmenter(self._language), "", False
        self.open_id = None if reply.final else reply.id
        error = spoken_sentences(reply.error, language=self._language) if reply.error else []
        return Reading(self._sentences(reply) + error, cuts_off=is_new)

    def drop(self) -> None:
        """Ignore the rest of the open reply."""
        if self.open_id:
            self._dropped = [*self._dropped[-_REMEMBERED:], self.open_id]
        self.open_id = None

    def take_ended(self) -> list[str]:
        return self._segmenter.take_ended() if self.open_id else []

    def take_rest(self) -> list[str]:
        return self._segmenter.finish() if self.open_id else []

    def _sentences(self, reply: Reply) -> list[str]:
        if self._is_block:
            self._tail = (self._tail + reply.text)[-limits.TEXT_BYTES :]
            return _block_sentences(self._tail, self._language) if reply.final else []
        sentences = self._segmenter.feed(reply.text) + (self._segmenter.finish() if reply.final else [])
        if not self._has_spoken:
            sentences = sentences or self._segmenter.take_clause()
            self._has_spoken = bool(sentences)
        return sentences
