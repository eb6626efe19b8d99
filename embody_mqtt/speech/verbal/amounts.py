"""Money, measures, fractions and negative numbers."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import cache

from babel import Locale
from babel.numbers import format_compact_decimal, format_decimal, get_currency_name, get_currency_symbol
from babel.units import format_unit

from embody_mqtt.speech.verbal.language import (
    END,
    LETTER,
    MINUS,
    START,
    WORD_END,
    Language,
    Match,
    Rule,
    any_of,
    rule,
)

# The units whose symbol means little else after a number. Babel has their symbols and their names.
_UNITS = """
    celsius fahrenheit percent permille kilometer meter centimeter millimeter mile foot square-meter
    square-kilometer square-foot cubic-meter hectare kilogram gram milligram microgram pound ounce liter
    deciliter centiliter milliliter gallon fluid-ounce tablespoon teaspoon hour minute second millisecond
    kilometer-per-hour meter-per-second mile-per-hour watt kilowatt megawatt kilowatt-hour volt ampere
    milliampere ohm hertz kilohertz megahertz gigahertz kilobyte megabyte gigabyte terabyte kilocalorie
    kilojoule hectopascal kilopascal millibar lux
"""
_OTHER_SYMBOLS = {
    "℃": "celsius", "° C": "celsius", "ºC": "celsius", "℉": "fahrenheit", "° F": "fahrenheit",
    "°": "angle-degree", "％": "percent", "l": "liter", "ml": "milliliter", "cl": "centiliter",
    "dl": "deciliter", "lbs": "pound", "tbsp": "tablespoon", "h": "hour", "hrs": "hour", "mins": "minute",
    "s": "second", "KB": "kilobyte", "kph": "kilometer-per-hour", "µg": "microgram", "m2": "square-meter",
    "in": "inch",
}  # fmt: skip
# "The 90s", "5m ago" and "seat 12A" hold no units.
_ONLY_AFTER_A_SPACE = ("s", "m", "A")
# Currencies whose sign English does not use, and a language that does.
_OTHER_CURRENCIES = {"RUB": "ru", "TRY": "tr", "UAH": "uk", "THB": "th", "CHF": "de"}
_SHORT_SCALES = {"k": 10**3, "K": 10**3, "m": 10**6, "M": 10**6, "B": 10**9, "bn": 10**9, "T": 10**12}
# Other denominators are more often a rating, a date or a name, as in "4/5", "9/11" and "24/7".
_PARTS = (2, 3, 4, 6, 8, 16, 32)
_RATINGS = (5, 10, 100)
_MONTHS, _DAYS = 12, 31
# What people take a fraction of. Babel has the names.
_SHARED = "cup teaspoon tablespoon pint quart gallon liter ounce pound kilogram inch foot mile meter hour"
# The dot of "5 ft. tall", at which a voice would stop.
_DOT = r"(?:\.(?= [a-z]))?"
_PER = rf"(?:/(?P<per>[{LETTER}가-힣]+[²³]?))?"


@cache
def unit_symbols() -> dict[str, str]:
    """By symbol."""
    return {
        format_unit(1, unit, "short", locale="en")[1:].strip(): unit for unit in _UNITS.split()
    } | _OTHER_SYMBOLS


def _unit() -> str:
    """The pattern of a symbol. "In" is a unit only with its dot, in the middle of a sentence."""
    return rf"(?P<unit>{any_of(unit_symbols().keys() - {'in'})}|in(?=\. [a-z]))"


def _unit_pattern(language: Language, unit: str, value: Decimal | int) -> str:
    """With {} for the number."""
    if own := language.words.get("units", {}).get(unit):
        return str(own)
    number = format_decimal(value, locale=language.locale)
    return format_unit(value, unit, "long", locale=language.locale).replace(number, "{}", 1)


def measure(language: Language, value: Decimal | int, unit: str) -> str:
    return _unit_pattern(language, unit, value).format(language.count(value, unit))


def _with_rate(language: Language, amount: str, per: str | None) -> str:
    if not per:
        return amount
    if "per" not in language.words:
        return f"{amount}/{per}"
    name = (
        _unit_pattern(language, unit_symbols()[per], 1).format("").strip() if per in unit_symbols() else per
    )
    return str(language.words["per"].format(amount, name))


def measures(language: Language) -> Iterator[Rule]:
    def say(found: Match) -> str | None:
        if found["unit"] in _ONLY_AFTER_A_SPACE and not found["space"]:
            return None
        value, unit = language.value(found["number"]), unit_symbols()[found["unit"]]
        pattern, number = _unit_pattern(language, unit, value), language.count(value, unit)
        # Where Babel has no words, it gives the unit's English key, or a pattern with no place for a number.
        if "{}" not in pattern or (not language.words and pattern == f"{{}} {unit}"):
            return None
        if found["minus"]:
            below_zero = language.words.get("below_zero") if unit == "celsius" else None
            number = below_zero.format(number) if below_zero else language.negative(number)
        return _with_rate(language, pattern.format(number), found["per"])

    number = rf"(?P<minus>{MINUS})?{START}(?P<number>{language.number})"
    yield rule(rf"{number}(?P<space> ?){_unit()}{WORD_END}(?!['’]){_PER}{_DOT}", say)


def scientific(language: Language) -> Iterator[Rule]:
    """Such as "2e-3". With neither a sign nor a point, as in "4e2", it is as often a code."""
    if not (words := language.words):
        return

    def say(found: Match) -> str | None:
        if found["number"].isdecimal() and not found["sign"]:
            return None
        exponent = int(found["exponent"]) * (-1 if found["sign"] in ("-", "−") else 1)
        power = words["powers"]["other"].format(language.spell(exponent))
        number = language.count(language.value(found["number"]))
        said = f"{number} {words['signs']['×']} {language.spell(10)}{power}"
        if found["unit"]:
            said = _unit_pattern(language, unit_symbols()[found["unit"]], 2).format(said)
        said = _with_rate(language, language.negative(said) if found["minus"] else said, found["per"])
        return f"{said} {words['to']} " if found["dash"] else said

    number = rf"(?P<minus>{MINUS})?{START}(?P<number>\d{{1,3}}(?:[.,]\d{{1,15}})?)"
    exponent = rf"[eE](?P<sign>[-−+])?(?P<exponent>\d{{1,3}}){END}"
    yield rule(rf"{number}{exponent}(?: ?{_unit()}{_PER})?{WORD_END}(?P<dash>[-–](?=\d))?", say)


def _currencies(locale: Locale) -> dict[str, str]:
    """By sign and by code. A locale's own sign comes first, so that "$" is a peso in Mexico."""
    usual = {sign: code for code, sign in Locale("en").currency_symbols.items() if not sign.isalpha()}
    usual |= {get_currency_symbol(code, home): code for code, home in _OTHER_CURRENCIES.items()}
    own = {sign: code for code, sign in locale.currency_symbols.items() if sign in usual}
    known = usual | own | {"US$": "USD"}
    return {sign: code for sign, code in known.items() if code != "XXX"} | {
        code: code for code in known.values() if code not in ("XXX", "PHP", "TRY", "CAD")
    }


def _scales(locale: Locale) -> dict[str, int]:
    """Such as "million", by its word."""
    scales: dict[str, int] = {}
    for power in range(3, 13):
        for count in (1, 2, 5):
            words = format_compact_decimal(count * 10**power, format_type="long", locale=locale)
            if named := re.fullmatch(rf"{count}\s?(\D+)", words):
                scales[" ".join(named[1].split())] = 10**power
    return scales


def _price(language: Language, value: Decimal, code: str) -> str:
    def named(amount: Decimal | int, names: list[str] | None) -> str:
        number = language.count(amount, code if names is not cents else "")
        if amount and amount % 10**6 == 0:
            number = language.words.get("millions", "{}").format(number)
        if not names:
            return f"{number} {get_currency_name(code, amount, language.locale)}"
        return f"{number} {names[0 if language.locale.plural_form(amount) == 'one' else -1]}"

    known = language.words.get("currencies", {}).get(code, {})
    cents = known.get("cents", [])
    if value.as_tuple().exponent != -2 or not (cents or value % 1 == 0):
        return named(value, known.get("name"))
    whole, rest = divmod(int(value * 100), 100)
    if not rest:
        return named(whole, known.get("name"))
    if not whole:
        return named(rest, cents)
    return str(language.words["and"].format(named(whole, known["name"]), named(rest, cents)))


def money(language: Language) -> Iterator[Rule]:
    currencies, scales = _currencies(language.locale), _scales(language.locale)

    def say(found: Match) -> str:
        value = language.value(found["number"])
        if scale := found["scale"]:
            value = (value * (scales | _SHORT_SCALES)[scale.strip()]).normalize()
        words = _price(language, value, currencies[found["sign"]])
        for long, short in language.words.get("elisions", {}).items():
            words = words.replace(long, short)
        is_negative = found["minus"] or found.groupdict().get("inner")
        return _with_rate(language, language.negative(words) if is_negative else words, found["per"])

    sign, minus = f"(?P<sign>{any_of(currencies)})", f"(?P<minus>{MINUS})?"
    scale = rf"(?P<scale> ?(?:{any_of(scales)})|{any_of(_SHORT_SCALES)})?"
    amount = rf"(?P<number>{language.number}){END}{scale}"
    # In "5 € 20 km" the sign is the first number's, and in "20 $5" the second's.
    before = rf"(?<![\d{LETTER}])(?!(?<=\d )\S+ ){sign} ?(?P<inner>[-−])?"
    yield rule(rf"{minus}{before}{amount}{WORD_END}{_PER}", say)
    yield rule(rf"{minus}{START}{amount} ?{sign}{WORD_END}{_PER}", say)


def _cues(language: Language, kind: str, nouns: Iterable[str] = ()) -> Callable[[Match], bool]:
    """Whether the words around a match show that it is a `part`, or a `rating`."""
    cues, signs = language.words["fractions"][f"{kind}_cues"], language.words["signs"]
    sums = any_of(signs[each] for each in "+×÷=≈")
    before = re.compile(rf"\b(?:{cues['before']}|{sums}):? +$", re.IGNORECASE)
    after = re.compile(rf"[ -]*(?:{cues['after']}|{sums}|(?:an? )?(?:{any_of(nouns)}))\b", re.IGNORECASE)
    return lambda found: bool(
        before.search(found.string[: found.start()][-40:]) or after.match(found.string, found.end())
    )


def fractions(language: Language) -> Iterator[Rule]:
    if not (words := language.words.get("fractions")):
        return
    nouns = {
        _unit_pattern(language, unit, count).format("").strip()
        for unit in _SHARED.split()
        for count in (1, 2)
    }
    is_part, is_rating = _cues(language, "part", nouns), _cues(language, "rating")

    def say(found: Match) -> str | None:
        written = unicodedata.normalize("NFKC", found["sign"] or found["plain"])
        top, bottom = map(int, re.split("[/⁄]", written))
        if "/" in written and not (found["whole"] or found["unit"] or is_part(found)):
            # "3/4" is as often a date, so it takes a cue to make it anything else.
            may_be_date = min(top, bottom) <= _MONTHS and max(top, bottom) <= _DAYS
            if bottom in _RATINGS and top <= bottom and (is_rating(found) or not may_be_date):
                return str(words["rating"].format(language.spell(top), language.spell(bottom)))
            if may_be_date and not found["minus"]:
                return None
        if not found["sign"] and (bottom not in _PARTS + _RATINGS or top >= bottom):
            return None
        part = language.spell(bottom, words["form"])
        names = [each.format(part) for each in words.get(bottom, words["other"])]
        said: str = words["pattern"].format(language.count(top), names[0 if top == 1 else -1])
        if found["whole"]:
            said = language.words["and"].format(language.spell(int(found["whole"])), said)
        if found["unit"]:
            said = _unit_pattern(language, unit_symbols()[found["unit"]], 2 if found["whole"] else 1).format(
                said
            )
        return language.negative(said) if found["minus"] else said

    fraction = r"(?:(?P<sign>[¼-¾⅐-⅞])|(?<!\d)(?P<plain>[1-9]\d{0,2}[/⁄][1-9]\d{0,2}))"
    unit = rf"(?: ?{_unit()}{_DOT})?"
    yield rule(rf"(?P<minus>{MINUS})?{START}(?:(?P<whole>\d{{1,3}}) ?)?{fraction}{END}{unit}{WORD_END}", say)


def negatives(language: Language) -> Iterator[Rule]:
    def say(found: Match) -> str:
        # A number that ends its clause has no noun to agree with.
        return language.negative(language.spell(int(found[1]))) if found[1] else f" {language.negative('')}"

    yield rule(rf"{MINUS}(?:(\d{{1,3}})(?=[.,!?]?$|[.,!?] )|(?=\.?\d))", say)


@cache
def bare_numbers(language: Language) -> Rule:
    """Longer ones may be years or codes, which the engine tells apart as well as we could."""
    pattern = rf"{START}(?<!\d-)(?<!\d[a-z]-)(0|[1-9]\d{{0,2}})(?![-.,:/]?\d){WORD_END}"
    return rule(pattern, lambda found: language.spell(int(found[1])))
