"""Applies a language's rules to a sentence, one after another."""

import logging
import re
import unicodedata
from collections.abc import Callable
from functools import cache, partial

from embody_mqtt.speech.verbal import amounts, calendar, names, signs
from embody_mqtt.speech.verbal.language import Language, Match, Rule, find_language

log = logging.getLogger(__name__)

# Every rule needs a digit, a sign or a Roman numeral.
_MAY_CHANGE = re.compile(r"[0-9<=>^±×÷²³¹¼-¾⁰-⁻⅐-⅞←-⋿➔➜➡⟶✓✗☑☐]| [IVX]+\b(?!['’])")
# Narrow spaces, and the units that Korean and Japanese write as one character.
_PLAIN = {
    code: unicodedata.normalize("NFKC", chr(code)) for code in (0xA0, 0x2009, 0x202F, *range(0x3380, 0x33E0))
}
_SAMPLE = "Henry VIII, 2027-03-04, 6:05, $1.25, 1–3 kg, -2°C, 3/8"


def verbalize(sentence: str, language: str) -> str:
    """What the engine is given. Whatever has no rule stays as it is written. It never raises."""
    if not _MAY_CHANGE.search(sentence):
        return sentence
    try:
        return _spoken(sentence, language)
    except Exception:
        log.exception("a sentence is said as it is written")
        return sentence


def warm_up(language: str) -> None:
    """Reads the language's data, so that the first sentence need not wait for it."""
    verbalize(_SAMPLE, language)


def _spoken(sentence: str, name: str) -> str:
    language = find_language(name)
    if not language or language.is_foreign(sentence):
        return sentence
    text = written = sentence.translate(_PLAIN)
    for pattern, say in _rules(language):
        text = pattern.sub(partial(_replacement, say), text)
    if text == written:
        return sentence
    if language.words.get("spells_bare_numbers"):
        pattern, say = amounts.bare_numbers(language)
        text = pattern.sub(partial(_replacement, say), text)
    return re.sub(r" (?=,)|(?<=\() ", "", " ".join(text.split()))


@cache
def _rules(language: Language) -> list[Rule]:
    """A dash or a slash belongs to the first rule that knows it, so the order matters."""
    steps = (
        signs.marks,
        amounts.scientific,
        signs.ranges,
        calendar.dates,
        names.codes,
        signs.hyphens,
        signs.arithmetic,
        calendar.times,
        amounts.fractions,
        amounts.money,
        amounts.measures,
        amounts.negatives,
        names.numerals,
    )
    return [rule for step in steps for rule in step(language)]


def _replacement(say: Callable[[Match], str | None], found: Match) -> str:
    words = say(found)
    if words is None:
        return found[0]
    # Without a pause, "20 5%" would sound like "25%".
    before, after = found.string[max(0, found.start() - 2) : found.start()], found.string[found.end() :][:2]
    if re.fullmatch(r"\d ", before) and not re.match(r"[\d ]", words):
        words = ", " + words
    if re.fullmatch(r" \d", after) and not words.endswith(" "):
        words += ","
    return words
