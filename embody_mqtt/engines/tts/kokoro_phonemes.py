"""Writes espeak-ng's phonemes as Kokoro learnt them, and cuts them into stretches that are quick to make."""

import re
import textwrap
from math import ceil

# By the first letter of a voice's name. The Japanese and Chinese voices need phonemes that espeak-ng lacks.
LANGUAGES = {"a": "en-us", "b": "en", "e": "es", "f": "fr", "h": "hi", "i": "it", "p": "pt-br"}

# Kokoro has one sign for each of these pairs.
_PAIRS = {"aɪ": "I", "aʊ": "W", "eɪ": "A", "oʊ": "O", "əʊ": "Q", "ɔɪ": "Y", "tʃ": "ʧ", "dʒ": "ʤ"}
_ENGLISH = {"n\u0329": "ᵊn", "ʔ": "t", "ɚ": "əɹ", "ɾ": "T", "r": "ɹ", "x": "k"}
_OF_LANGUAGE = {
    "en-us": _ENGLISH | {"ɜːɹ": "ɜɹ", "ɜː": "ɜɹ", "ː": ""},
    "en": _ENGLISH | {"eə": "ɛː"},
    "it": {"ts": "ʦ", "dz": "ʣ"},
}
# The sound that shapes the mouth, for Kokoro's own signs.
PLAIN_SOUNDS = {sign: pair[0] for pair, sign in _PAIRS.items()} | {"Q": "o", "T": "t", "ʦ": "t", "ʣ": "d"}

# About a second of speech. A shorter clause would end before the next one is made.
_LEAST_SIGNS = 16
# About six seconds. Nothing of a stretch sounds until all of it is made.
_MOST_SIGNS = 100


def respelt(phonemes: str, language: str) -> str:
    for theirs, ours in ({"c\u0327": "ç"} | _PAIRS | _OF_LANGUAGE.get(language, {})).items():
        phonemes = phonemes.replace(theirs, ours)
    return phonemes


def stretches(signs: str) -> list[str]:
    """Clause by clause. A long clause is cut between words, into parts of about one length."""
    clauses: list[str] = []
    for clause in re.split(r"(?<=[,;:!?]) +", signs.strip()):
        if clauses and len(clauses[-1]) < _LEAST_SIGNS:
            clauses[-1] += f" {clause}"
        elif clause:
            clauses.append(clause)
    return [part for clause in clauses for part in textwrap.wrap(clause, _even_width(len(clause)))]


def _even_width(length: int) -> int:
    # With room for a word, so that none is left over to stand alone.
    return ceil(length / ceil(length / _MOST_SIGNS)) + _LEAST_SIGNS
