"""Takes a model's reasoning out of a stream of text, wherever the stream is cut into pieces."""

import re
from collections.abc import Iterable, Iterator

_NAMES = ("think", "thinking", "thought", "reasoning")
_TAGS = [f"<{slash}{name}>" for name in _NAMES for slash in ("", "/")]
_TAG = re.compile("|".join(_TAGS), re.IGNORECASE | re.ASCII)


class ReasoningFilter:
    """A block that never closes is reasoning to its end. A tag after a backtick is quoted, and stays."""

    def __init__(self) -> None:
        self._held = self._closing = self._last = ""
        self._has_spoken = self._has_thought = False

    def feed(self, piece: str) -> str:
        text, self._held = _split_before_unfinished_tag(self._held + piece)
        words, position = "", 0
        for found in _TAG.finditer(text):
            words += self._said(text[position : found.start()])
            tag, position = found[0].lower(), found.end()
            if self._closing:
                self._closing = "" if tag == self._closing else self._closing
            elif self._last == "`":
                words += self._said(found[0])
            elif not tag.startswith("</"):
                self._closing, self._has_thought = f"</{tag[1:]}", True
        return words + self._said(text[position:])

    def finish(self) -> str:
        """What looked like the start of a tag."""
        if rest := self._said(self._held):
            self._held = ""
        return rest

    def _said(self, text: str) -> str:
        if self._closing:
            return ""
        if self._has_thought and not self._has_spoken:
            text = text.lstrip()
        self._last, self._has_spoken = text[-1:] or self._last, self._has_spoken or bool(text.strip())
        return text


def without_reasoning(pieces: Iterable[str]) -> Iterator[str]:
    """Yields for every piece, if only "", so that the caller can give up during a long thought."""
    reasoning = ReasoningFilter()
    for piece in pieces:
        yield reasoning.feed(piece)
    if rest := reasoning.finish():
        yield rest


def _split_before_unfinished_tag(text: str) -> tuple[str, str]:
    before, bracket, after = text.rpartition("<")
    end = (bracket + after).lower()
    if bracket and any(tag.startswith(end) and tag != end for tag in _TAGS):
        return before, bracket + after
    return text, ""
