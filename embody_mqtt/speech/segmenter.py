"""Gathers words into sentences, each as soon as its end is certain."""

import re
from collections.abc import Callable

from embody_mqtt.speech.words import WIDE_STOPS, Break, Words, is_sayable

# A sentence this long ends at its next clause, and one of twice the length at its next word.
_LONG = 200
_CLOSERS = "\"'”’»)」』）"
_OPENERS = "\"'“‘«(¿¡"
_STOPS = (*".!?…।॥؟۔։።", *WIDE_STOPS)
_PAUSES = (*",;:—–،，、；",)
_UNSPACED = (*WIDE_STOPS, *"，、；")

_TITLE = re.compile(r"(Mrs?|Ms|Dr|Prof|Mt|Gen|Capt|Lt|Sgt|Rev|Sra|Mme|[eE]\.g|[iI]\.e|vs|cf|z\.B|bzw)\.")
_INITIALS = re.compile(r"([A-Z]\.)+|St\.|Ph\.D\.")
_SHORTENED = re.compile(
    r"(etc|approx|ca|inc|ltd|co|corp|jr|sr|ave|rd|dept|est|fig|vol|pp?|min|max|sec|hrs?|ft|lbs?|oz|tsp|tbsp"
    r"|jan|feb|mar|apr|ju[nl]|aug|sept?|oct|nov|dec|mon|tues?|wed|thu(rs)?|fri|al|[a-z](\.[a-z])+)\.",
    re.IGNORECASE,
)
_OPENS_SENTENCE = re.compile(
    r"(The|Th(is|at|ey|en|ere|ese)|It|I|We|You|He|She|An?|But|And|So|If|In|Wh(at|en|ich|y)|How|Do|Is)(?![\w.])"
)
_JOINS_CLAUSES = frozenset(("and", "but", "because", "so", "which", "while", "although", "unless"))
_WORDS_BEFORE_JOIN = 4

# Given the next word, whether the sentence ended before it.
_Verdict = Callable[[str], object]


def _ends_sentence(word: str, is_first: bool) -> bool | _Verdict:
    bare = word.rstrip(_CLOSERS).lstrip(_OPENERS)
    if not bare.endswith(_STOPS) or _TITLE.fullmatch(bare):
        return False
    if _INITIALS.fullmatch(bare):
        return _OPENS_SENTENCE.match
    if bare == "No." and not is_first:
        return lambda following: not following[0].isdigit()
    is_quoted_cry = word[-1] in _CLOSERS and bare[-1] in "!?"
    if is_quoted_cry or bare.endswith(("..", "…")) or _SHORTENED.fullmatch(bare):
        return lambda following: not (following[0].islower() or following[0].isdigit())
    return True


def _joined(words: list[str]) -> str:
    return "".join(word if word.endswith(_UNSPACED) else f"{word} " for word in words).strip()


class Segmenter:
    """`feed` and `finish` give the same sentences however the text is cut."""

    def __init__(self, language: str = "en") -> None:
        self._source = Words()
        self._words: list[str] = []
        self._length = 0
        self._verdict: _Verdict | None = None
        self._ready: list[str] = []

    def feed(self, text: str) -> list[str]:
        for word in self._source.feed(text):
            if isinstance(word, str):
                self._add(word)
            else:
                if word is Break.ROW:
                    self._words.clear()
                self._end()
        ready, self._ready = self._ready, []
        return ready

    def finish(self) -> list[str]:
        return self.feed("\n")

    def take_clause(self) -> list[str]:
        """The whole clauses of the unfinished sentence, for a voice that has nothing else to say yet."""
        for cut in range(len(self._words), 0, -1):
            is_join = _WORDS_BEFORE_JOIN <= cut < len(self._words) and self._words[cut] in _JOINS_CLAUSES
            if is_join or self._words[cut - 1].rstrip(_CLOSERS).endswith(_PAUSES):
                clause, self._words = _joined(self._words[:cut]), self._words[cut:]
                return [clause] if is_sayable(clause) else []
        return []

    def take_ended(self) -> list[str]:
        """The sentence that lacks only the space after its stop, for when the text has paused."""
        word = self._source.unfinished
        is_number = re.search(r"(?<!\d)\d{1,3}\.$", word)
        if not is_number and _ends_sentence(word.rstrip("*_"), not self._words) is True:
            return self.feed(" ")
        return []

    def _add(self, word: str) -> None:
        if not self._words:
            # The bracket that closes a sentence with a wide stop comes after its end.
            word = word.lstrip("」』）”")
        is_arithmetic = word in ("-", "/") and self._words and self._words[-1][-1].isdigit()
        if not (is_arithmetic or is_sayable(word) or any(each in word for each in "&+=%×÷<>≤≥≠≈−°$€£¥₩—–")):
            word = word.lstrip(_OPENERS + _CLOSERS + "-")
            if not (self._words and word.endswith((*_STOPS, *_PAUSES))):
                return
            word = self._words.pop().rstrip(",;:") + word
        elif self._verdict and self._verdict(word.lstrip(_OPENERS) or word):
            self._end()
        verdict = _ends_sentence(word, not self._words)
        self._words.append(word)
        self._length += len(word) + 1
        self._verdict = verdict if callable(verdict) else None
        if verdict is True or self._length > (_LONG if word.endswith(_PAUSES) else 2 * _LONG):
            self._end()

    def _end(self) -> None:
        if is_sayable(sentence := _joined(self._words)):
            self._ready.append(sentence)
        self._words, self._length, self._verdict = [], 0, None
