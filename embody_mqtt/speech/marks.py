"""Ticks, crosses and the boxes of a checklist, which say yes or no of the words beside them."""

import re

TICK, CROSS, DONE, TO_DO = "✓", "✗", "☑", "☐"
# A tick that is known to carry meaning, as in a list. It leaves the segmenter as a plain one.
SURE_TICK = "✔"
# A cross, unless it turns out to stand before a number.
CROSS_OR_TIMES = "✕"
MARKS = TICK + CROSS + DONE + TO_DO + SURE_TICK

_FORMS = str.maketrans(
    dict.fromkeys("✔✅🗸", TICK) | dict.fromkeys("✘❌❎☒", CROSS) | {"✖": CROSS_OR_TIMES, "\ufe0f": ""}
)
_TIMES = re.compile(rf"(?<=\d){CROSS_OR_TIMES}|{CROSS_OR_TIMES}(?=\d)")
_REPEATED = re.compile(rf"([{MARKS}])\1+")
_MARK = re.compile(f"([{MARKS}])")


def unified(word: str) -> str:
    """With one form for each mark."""
    word = _TIMES.sub("×", word.translate(_FORMS))
    return word if word == CROSS_OR_TIMES else _REPEATED.sub(r"\1", word.replace(CROSS_OR_TIMES, CROSS))


def apart(word: str) -> list[str]:
    """Each mark as a word of its own, so that it hides no stop."""
    return [each.strip() for each in _MARK.split(word) if each.strip()]


def marks_in(words: list[str]) -> list[str]:
    return [word[0] for word in words if word[0] in MARKS]


def without_decoration(words: list[str]) -> list[str]:
    """A sentence's only mark is decoration if it is a tick, as in "Done ✓", and follows no colon."""
    if marks_in(words) != [TICK]:
        return words
    at = next(at for at, word in enumerate(words) if word[0] == TICK)
    if not at:
        return words[1:]
    before, punctuation = words[at - 1], words[at][1:]
    if before.endswith(":"):
        return words
    return [*words[: at - 1], before.rstrip(",;") + punctuation if punctuation else before, *words[at + 1 :]]
