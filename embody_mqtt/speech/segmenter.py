"""Gathers words into sentences, each as soon as its end is certain."""

import re

from embody_mqtt.speech import marks
from embody_mqtt.speech.blocks import Block, announcement
from embody_mqtt.speech.plain import is_arrow, is_sayable, is_sign
from embody_mqtt.speech.stops import (
    CLOSERS,
    OPENERS,
    PAUSES,
    STOPS,
    WIDE_MARKS,
    Verdict,
    ends_clause,
    ends_sentence,
)
from embody_mqtt.speech.words import Break, Token, Words

# A sentence this long ends at its next clause, and one of twice the length at its next word.
_LONG = 200
_NUMBER_START = re.compile(r"[-−–+±~(]*[$€£¥₩₹.]?\d")
_NUMBER_END = re.compile(r"\d[%°)]?$")
_VARIABLE = re.compile(r"[b-zB-HJ-Z][.,;:!?]?")
_OPERATORS = {"*": "×", "**": "^", "-": "-", "/": "/"}
# After these, a dash before a number is its sign.
_BEFORE_AMOUNT = frozenset(("to", "at", "of", "from", "is", "was", "about", "around", "auf", "bei", "à"))


def _joined(words: list[str]) -> str:
    spaced = (word if word.rstrip(CLOSERS).endswith((*WIDE_MARKS,)) else f"{word} " for word in words)
    return "".join(spaced).strip()


def _between(before: str, mark: str, following: str) -> str:
    """What is kept of a mark that stands alone, and may be a sign or mere decoration."""
    follows_number, leads_number = _NUMBER_END.search(before), _NUMBER_START.match(following)
    if mark == marks.CROSS_OR_TIMES:
        return "×" if leads_number else marks.CROSS
    if is_arrow(mark[0]):
        return mark if follows_number or leads_number or (before and following) else ""
    if mark in ("-", "/") and (follows_number or leads_number):
        return mark
    if mark in _OPERATORS and before and following:
        are_variables = _VARIABLE.fullmatch(following) and len(before) == 1
        return _OPERATORS[mark] if follows_number or leads_number or are_variables else ""
    return mark if leads_number and (follows_number or mark in ("#", "@")) else ""


class Segmenter:
    """`feed` and `finish` give the same sentences however the text is cut."""

    def __init__(self, language: str = "en") -> None:
        self._language = re.split("[-_]", language)[0].lower()
        self._source = Words(self._language)
        self._words: list[str] = []
        # The sentence's last word, even if it has left with a clause.
        self._before = ""
        # A lone mark, whose meaning the next word tells.
        self._mark = ""
        self._length = 0
        # After a cross, a tick is no decoration.
        self._has_cross = False
        self._has_clause_left = False
        self._verdict: Verdict | None = None
        self._ready: list[str] = []

    def feed(self, text: str) -> list[str]:
        return self._gather(list(self._source.feed(text)))

    def finish(self) -> list[str]:
        return self._gather(list(self._source.finish()))

    def take_clause(self) -> list[str]:
        """The whole clauses of the unfinished sentence, for a voice that has nothing else to say yet."""
        # Only the whole sentence tells what a tick or a cross means, and one may follow a colon.
        if marks.marks_in(self._words):
            return []
        coming = self._mark or self._source.unfinished
        may_lead_to_mark = self._before.endswith(":") and not is_sayable(coming)
        for cut in range(len(self._words) - may_lead_to_mark, 0, -1):
            if ends_clause(self._words, cut, coming):
                if not is_sayable(clause := _joined(self._words[:cut])):
                    break
                del self._words[:cut]
                self._has_clause_left = True
                return [clause]
        return []

    def take_ended(self) -> list[str]:
        """The sentence that lacks only the space after its stop, for when the text has paused."""
        word = self._source.unfinished
        last = word.rstrip("*_") or self._before
        if re.search(r"(?<!\d)\d{1,3}\.$", word or last):
            return []
        # After a pause, a quotation that ends in a full stop is not taken to go on.
        if last.rstrip(CLOSERS).endswith((".", "。")):
            last = last.rstrip(CLOSERS)
        if not last or ends_sentence(last, self._before, self._language) is not True:
            return []
        sentences = self.feed(" " if word else "")
        return sentences + self._gather([Break.LINE] if self._verdict else [])

    def _gather(self, tokens: list[Token]) -> list[str]:
        for token in tokens:
            if isinstance(token, Block):
                self._ready.append(announcement(token, self._language))
            elif isinstance(token, str):
                for word in marks.apart(token):
                    self._read(word)
            else:
                self._settle_mark("")
                if token is Break.ROW:
                    self._words.clear()
                self._end()
        ready, self._ready = self._ready, []
        return ready

    def _read(self, word: str) -> None:
        if not self._before:
            # The bracket that closes a sentence with a wide stop may come after its end.
            word = word.lstrip("」』）”")
        if word and word in marks.MARKS:
            self._settle_mark("")
            self._add(word)
        elif is_sayable(word) or any(is_sign(each) and not is_arrow(each) for each in word):
            self._add(self._settle_mark(word))
        elif (stop := word.lstrip(OPENERS + CLOSERS + "-")).endswith((*STOPS, *PAUSES)):
            self._settle_mark("")
            if self._words:
                self._verdict, last = None, self._words.pop()
                self._before = self._words[-1] if self._words else ""
                self._add(last.rstrip(",;:") + stop)
        elif word.strip(OPENERS + CLOSERS):
            self._settle_mark(word)
            self._mark = word

    def _settle_mark(self, following: str) -> str:
        """Returns the following word, with the mark if that is its minus."""
        mark, self._mark = self._mark, ""
        if mark == "-" and following[:1].isdigit() and self._before in _BEFORE_AMOUNT:
            return mark + following
        if mark and (kept := _between(self._before, mark, following)):
            self._add(kept)
        return following

    def _add(self, word: str) -> None:
        if self._verdict and self._verdict(word.lstrip(OPENERS) or word):
            self._end()
        verdict = ends_sentence(word, self._before, self._language)
        self._words.append(word)
        self._before = word
        self._length += len(word) + 1
        self._verdict = verdict if callable(verdict) else None
        is_pause = word.endswith(PAUSES) and not word[-2:-1].isdigit()
        if verdict is True or self._length > (_LONG if is_pause else 2 * _LONG):
            self._end()

    def _end(self) -> None:
        self._has_cross |= marks.CROSS in marks.marks_in(self._words)
        words = self._words if self._has_cross else marks.without_decoration(self._words)
        # A mark may be all that is left after an early clause.
        if is_sayable(sentence := _joined(words)) or (self._has_clause_left and marks.marks_in(words)):
            self._ready.append(sentence.replace(marks.SURE_TICK, marks.TICK))
        self._words, self._before, self._length, self._verdict = [], "", 0, None
        self._has_clause_left = False
