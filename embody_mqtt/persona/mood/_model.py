"""A linear model over words, their stems and word pairs. scripts/train_mood.py makes its weights."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import pairwise
from pathlib import Path

from embody_mqtt.protocol.vocabulary import Mood

WEIGHTS_FILE = Path(__file__).with_name("weights.tsv")
BIAS = "<bias>"
SCALE = 10  # Weights are stored as whole tenths.

Weights = dict[str, tuple[int, ...]]

_TOKEN = re.compile(r"[A-Za-z]+(?:'[A-Za-z]+)?|[!?]|:[()D]")
_STEM_LETTERS = 5


def stem(word: str) -> str:
    return word[:_STEM_LETTERS] + "-"


def features(sentences: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for sentence in sentences:
        tokens = _TOKEN.findall(sentence)
        # A capital inside a sentence marks a name, and the Great Lakes are no cause for joy.
        words = [
            token.lower()
            for place, token in enumerate(tokens)
            if not (place and token.istitle() and len(token) > 2)
        ]
        found.update(words, map(" ".join, pairwise(["^", *words])))
        found.update(stem(word) for word in words if len(word) >= _STEM_LETTERS)
    return found


def scores(found: set[str], weights: Weights) -> dict[Mood, float]:
    """Log odds, up to a constant. Dividing by the length keeps many weak words from adding up to a mood."""
    rows = [weights[feature] for feature in found if feature in weights]
    length = max(len(found), 1) ** 0.5
    return {
        mood: (column[0] + sum(column[1:]) / length) / SCALE
        for mood, column in zip(Mood, zip(weights[BIAS], *rows, strict=True), strict=True)
    }


@cache
def shipped_weights() -> Weights:
    lines = WEIGHTS_FILE.read_text(encoding="utf-8").splitlines()
    header, *rows = (line.split("\t") for line in lines if not line.startswith("#"))
    columns = [header.index(mood) for mood in Mood]
    return {row[0]: tuple(int(row[column]) for column in columns) for row in rows}
