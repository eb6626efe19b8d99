"""Knows what every room is saying, so that the persona never wakes or answers itself."""

from collections import deque
from dataclasses import dataclass
from difflib import SequenceMatcher

from embody_mqtt.speech.transcript import letters_of, mentions
from embody_mqtt.speech.verbal import verbalize

# How long sound hangs in a room and in a sound card.
TAIL_SECONDS = 0.25
_ECHO_SHARE = 0.7
_SHORTEST_RUN = 3
_SLOWEST_CHARACTERS_A_SECOND = 4
# A sentence is published just before it sounds, and so before the one ahead of it has ended.
_LEAD_SECONDS = 2


@dataclass
class _Sentence:
    node: str
    text: str
    # As the engine was given it.
    words: str
    began: float
    ended: float
    is_own: bool

    @property
    def latest_end(self) -> float:
        """For a node that dies in the middle of it."""
        return (
            self.began + _LEAD_SECONDS + max(len(self.text), len(self.words)) / _SLOWEST_CHARACTERS_A_SECOND
        )


def _repeats(text: str, sounding: str) -> bool:
    heard, said = letters_of(text), letters_of(sounding)
    if not heard or not said:
        return False
    # Scattered letters match anything, so only runs count, and only those that lie close together.
    _, at, size = SequenceMatcher(None, heard, said, autojunk=False).find_longest_match()
    near = said[max(0, at - len(heard)) : at + size + len(heard)]
    runs = SequenceMatcher(None, heard, near, autojunk=False).get_matching_blocks()
    shared = sum(run.size for run in runs if run.size >= min(_SHORTEST_RUN, len(heard)))
    return shared >= _ECHO_SHARE * len(heard)


class EchoGate:
    """Only words that were sounding at the time count, so "continue" may answer "Shall I continue?"."""

    def __init__(self, language: str = "en") -> None:
        self._language = language
        self._sentences: deque[_Sentence] = deque(maxlen=200)
        self._speaking: set[str] = set()

    def note_said(self, node: str, text: str, now: float, *, is_own: bool = False) -> None:
        """It `is_own` if that node is where this room's answers come from."""
        self._end(node, now + _LEAD_SECONDS)
        sentence = _Sentence(node, text, verbalize(text, self._language), now, now, is_own)
        sentence.ended = sentence.latest_end
        self._sentences.append(sentence)

    def note_speaking(self, node: str, is_speaking: bool, now: float) -> None:
        if is_speaking and node not in self._speaking:
            self._speaking.add(node)
            # After a stall, the sentence that was published before it goes on.
            last = next((each for each in reversed(self._sentences) if each.node == node), None)
            if last and now < last.latest_end and last.ended < last.latest_end:
                last.ended = last.latest_end
        elif not is_speaking and node in self._speaking:
            self._speaking.remove(node)
            self._end(node, now)

    def is_own_voice_sounding(self, now: float) -> bool:
        return any(each.is_own for each in self._sounding(now, now))

    def has_sounded(self, began: float, ended: float) -> bool:
        return bool(self._sounding(began, ended))

    def said_phrase(self, phrase: str, began: float, ended: float) -> bool:
        return mentions(" ".join(each.text for each in self._sounding(began, ended)), phrase)

    def is_echo(self, text: str, began: float, ended: float) -> bool:
        """A recogniser may write "$5" or "five dollars", so both forms are compared."""
        sounding = self._sounding(began, ended)
        if not sounding:
            return False
        written, spoken = " ".join(each.text for each in sounding), " ".join(each.words for each in sounding)
        return _repeats(text, written) or _repeats(verbalize(text, self._language), spoken)

    def _end(self, node: str, at: float) -> None:
        for sentence in self._sentences:
            if sentence.node == node:
                sentence.ended = min(sentence.ended, at)

    def _sounding(self, began: float, ended: float) -> list[_Sentence]:
        return [each for each in self._sentences if each.began <= ended and began < each.ended + TAIL_SECONDS]
