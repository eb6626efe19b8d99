"""Takes a model's reasoning out of a stream of text, wherever the stream is cut into pieces."""

import re
from collections.abc import Iterable, Iterator

_NAMES = ("think", "thinking", "thought", "reasoning")
_TAGS = [f"<{slash}{name}>" for name in _NAMES for slash in ("", "/")]
_TAG = re.compile("|".join(_TAGS), re.IGNORECASE | re.ASCII)


def without_reasoning(pieces: Iterable[str]) -> Iterator[str]:
    """Yields for every piece, if only "", so that the caller can give up during a long thought.

    A block that never closes is reasoning to its end. A tag after a backtick is quoted, and stays.
    """
    held = closing = last = ""
    has_spoken = has_thought = False

    def said(text: str) -> str:
        nonlocal last, has_spoken
        if closing:
            return ""
        if has_thought and not has_spoken:
            text = text.lstrip()
        last, has_spoken = text[-1:] or last, has_spoken or bool(text.strip())
        return text

    for piece in pieces:
        text, held = _split_before_unfinished_tag(held + piece)
        words, position = "", 0
        for found in _TAG.finditer(text):
            words += said(text[position : found.start()])
            tag, position = found[0].lower(), found.end()
            if closing:
                closing = "" if tag == closing else closing
            elif last == "`":
                words += said(found[0])
            elif not tag.startswith("</"):
                closing, has_thought = f"</{tag[1:]}", True
        yield words + said(text[position:])
    if rest := said(held):
        yield rest


def _split_before_unfinished_tag(text: str) -> tuple[str, str]:
    before, bracket, after = text.rpartition("<")
    end = (bracket + after).lower()
    if bracket and any(tag.startswith(end) and tag != end for tag in _TAGS):
        return before, bracket + after
    return text, ""
