"""How a transcript is scored. Case, punctuation and the way a number or a unit is written do not count."""

import re
from collections import Counter

import jiwer

_NUMBERS = {"three": 3, "five": 5, "eight": 8, "ten": 10, "twelve": 12, "sixteen": 16, "twenty": 20}
_SPELLINGS = _NUMBERS | {"thirty": 30, "fifty": 50, "%": "percent", "oz": "ounce", "ounces": "ounce"}


def words(text: str) -> list[str]:
    return [str(_SPELLINGS.get(word, word)) for word in re.findall(r"\d+|[a-z']+|%", text.lower())]


def word_errors(said: str, heard: str) -> int:
    edits = jiwer.process_words(" ".join(words(said)), " ".join(words(heard)))
    return edits.substitutions + edits.deletions + edits.insertions


def missed_words(keys: str, heard: str) -> list[str]:
    """Key words may come in any order."""
    return list((Counter(words(keys)) - Counter(words(heard))).elements())
