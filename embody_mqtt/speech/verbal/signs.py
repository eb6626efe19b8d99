"""Ranges, powers, arrows and the signs of arithmetic."""

import re
import unicodedata
from collections.abc import Iterator

from embody_mqtt.speech.verbal.amounts import unit_symbols
from embody_mqtt.speech.verbal.language import END, LETTER, START, Language, Match, Rule, any_of, rule

_ALIASES = {
    "->": "→", "-->": "→", "=>": "→", "⇒": "→", "⟶": "→", "➔": "→", "➜": "→", "➡": "→", "<->": "↔",
    "<=": "≤", ">=": "≥", "!=": "≠", "==": "=", "+/-": "±", "~": "≈",
}  # fmt: skip
_CURRENCY = "[$€£¥₩₹]"
_AMOUNT = r"[\d¼-¾][\d¼-¾.,:/]{0,20}"
# What may stand between a range's first number and its dash, as in "9am-5pm" and "5 kg-8 kg".
_UNIT = r"(?: ?(?:[%€℃℉]|°[CF]?|[AaPp][Mm])|[a-z가-힣]{1,3}| [a-zA-Z]{1,3}(?! ))?"
_YEARS = r"(1[1-9]\d\d|20\d\d)[-–~](1[1-9]\d\d|20\d\d)"


def _is_no_range(found: Match) -> bool:
    """Whether a hyphen is a code's or a formula's, as in "94103-1234", "2024-001" and "2x-3"."""
    first, unit, second = found["first"], found["unit"].strip(), found["second"]
    if unit.isascii() and unit.isalpha():
        # "1st-3rd" has letters on both sides.
        has_another = re.match(rf" ?{unit}\b|[{LETTER}]", found.string[found.end("second") :])
        return not (has_another or unit in unit_symbols() or unit.lower() in ("am", "pm"))
    if unit or found["dash"] != "-" or not (first + second).isdecimal():
        return False
    if any(
        (len(each) > 2 and each[0] == "0") or (len(each) > 4 and each[-1] != "0") for each in (first, second)
    ):
        return True
    # A range rises, though "2019-20" leaves out the century. No score has four digits.
    last = first[:2] + second if (len(first), len(second)) == (4, 2) else second
    return len(first) > 3 and int(first) >= int(last)


def _joined(language: Language, found: Match) -> str | None:
    first, unit, dash, second = found["first"], found["unit"], found["dash"], found["second"]
    words = language.words
    is_falling = not unit and first.isdecimal() and second.isdecimal() and int(first) >= int(second)
    if "~" in dash or "～" in dash or "〜" in dash:
        word = words["to"]
    elif re.match(r"[\d.,+×*/ -]{1,40}=", found.string[found.end() :]):
        word = language.negative("")
    elif "-" in dash and _is_no_range(found):
        return None
    elif is_falling and " " in dash:
        return f"{first} {language.negative('')} " if dash == " - " else f"{first}, "
    else:
        word = words["score" if is_falling and len(first) < 4 else "to"]
    return f"{first}{unit}{words.get('before_to', ' ')}{word} "


def _between(language: Language, dash: str) -> Rule:
    second = rf"(?=[-−–+]?{_CURRENCY}?(?P<second>{_AMOUNT}(?<=[\d¼-¾])))"
    return rule(
        rf"{START}(?P<first>{_AMOUNT})(?<=[\d¼-¾])(?P<unit>{_UNIT})(?P<dash>{dash}){second}",
        lambda found: _joined(language, found),
    )


def marks(language: Language) -> Iterator[Rule]:
    """Ticks, crosses and boxes. The pauses tell whether each belongs to the words before it or after it."""
    if not (words := language.words.get("marks")):
        return

    def say(found: Match) -> str:
        word = words[found["mark"]]
        if not found["more"] and not found.string[found.end() :][:1].isalnum():
            return f" {word}"
        if found.string[0] not in words:
            return f" {word}, "
        return f"{',' * bool(found.start() and found.string[found.start() - 1] not in ',;:')} {word}: "

    yield rule(rf" ?(?P<mark>{any_of(words)})(?P<more> (?![{''.join(words)}]))?", say)


def ranges(language: Language) -> Iterator[Rule]:
    if not language.words:
        return

    def years(found: Match) -> str:
        first, last = (language.spell(int(each), "numbering-year") for each in found.groups())
        return f"{first} {language.words['to']} {last}"

    # "$5-10" names its currency once, and speech does so at the end.
    yield rule(rf"({_CURRENCY})({_AMOUNT}[-–~])(?=\d)", lambda found: found[2] + found[1])
    if language.words.get("spells_bare_numbers"):
        yield rule(rf"{START}(?<!\d-){_YEARS}(?=[.,;:)!?]?(?: |$))(?! ?[%°€])", years)
    yield _between(language, "[–~～〜]| [–~～〜] ")


def hyphens(language: Language) -> Iterator[Rule]:
    if language.words:
        # A longer chain is a code, whose parts must stay apart.
        yield rule(rf"{START}\d{{1,9}}(?:-\d{{1,9}}){{2,}}", lambda found: found[0].replace("-", ", "))
        yield _between(language, "-| - ")


def arithmetic(language: Language) -> Iterator[Rule]:
    words = language.words
    if not words:
        return
    signs, powers = words["signs"], words["powers"]

    def power(found: Match) -> str:
        written = unicodedata.normalize("NFKC", found[0]).strip("^() ").replace("−", "-")
        number = language.spell(int(written))
        return str(powers.get(int(written), powers["other"]).format(number))

    def sign(found: Match) -> str:
        return f" {signs[_ALIASES.get(found[0], found[0])]} "

    exponent = rf" ?\^ ?(?:[-−]?\d{{1,4}}{END}|\([-−]?\d{{1,4}}\))|⁻?[⁰¹²³⁴-⁹]{{1,4}}"
    # A raised digit after a whole word marks a footnote, and "m²" is a unit.
    yield rule(rf"(?:(?<=[\d)])|(?<=\b[a-ln-zA-Z])|(?<=\w)(?=\^))(?:{exponent})", power)
    yield rule(r"(?<=[\w)]) ?\^ ?(?=[-\w(])", lambda _: f" {signs['^']} ")
    yield rule(r"(?<=\d)(?<!\b0)(?:x| x |\*| \* )(?=\d)", lambda _: f" {signs['×']} ")
    yield rule(r"(?<=\d) / (?=[\d.,]+ ?=)", lambda _: f" {signs['÷']} ")
    yield rule(r"(?<=[\w)]) ?− |(?<=\d)−", lambda _: f" {language.negative('')} ")
    yield rule(rf"{START}(\d{{1,3}}):(?=\d{END})", lambda found: f"{found[1]} {words['score']} ")
    if "becomes" in words:
        yield rule(r"(?:→|->)(?= ?[-−–]?\d)", lambda _: f" {words['becomes']} ")
    always = any_of({*signs, *_ALIASES} - {"+", "~", "^", "#"})
    near_numbers = (
        rf"~(?= ?[-−–]?{_CURRENCY}?\d)|(?<![+{LETTER}])\+(?= ?{_CURRENCY}?\d)|(?<=\d)\+|#(?=\d{{1,4}}\b)"
    )
    yield rule(f"{always}|{near_numbers}", sign)
