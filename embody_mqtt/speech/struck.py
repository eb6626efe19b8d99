"""Leaves out the words that are struck through."""

import re

# "3~~4" is a range, and Korean draws a word out with tildes.
_OPEN = re.compile(r"(?<![\d~가-힣])~~(?=[^\s~])|<(?:del|s|strike)>")
_CLOSE = re.compile(r"(?<=[^~])~~|</(?:del|s|strike)>")
# `plain` drops it, and keeps the numbers on its two sides apart.
_GAP = "\0"


class Strike:
    """For one line. Its words are held while a strike is open, since one that never closes is none."""

    def __init__(self) -> None:
        # How many words were held when it opened, and what stood before it in its word.
        self._start: tuple[int, str] | None = None

    @property
    def is_open(self) -> bool:
        return self._start is not None

    def rest_of(self, word: str, held: list[str]) -> str:
        """What is left of the word. If it closes a strike, the struck words are taken out of `held`."""
        if self._start:
            if not (closed := _CLOSE.search(word)):
                return word
            (count, before), self._start = self._start, None
            del held[count:]
            word = before + _GAP + word[closed.end() :]
        while opened := _OPEN.search(word):
            if not (closed := _CLOSE.search(word, opened.end())):
                self._start = len(held), word[: opened.start()]
                break
            word = word[: opened.start()] + _GAP + word[closed.end() :]
        return word
