"""One language's words for numbers, from unicode-rbnf, Babel and our own file of joining words."""

import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import cache
from importlib.resources import files
from typing import Any

import yaml
from babel import Locale, UnknownLocaleError
from babel.numbers import format_decimal, get_decimal_symbol
from unicode_rbnf import RbnfEngine
from unicode_rbnf.engine import NoRuleForNumberError

Match = re.Match[str]
# The function gives the words for a match, or None to leave it as it is.
Rule = tuple[re.Pattern[str], Callable[[Match], str | None]]

# Only Latin letters bind a number into a name: Korean and Japanese put their words right beside it.
LETTER = "A-Za-zÀ-ÖØ-öø-ɏ"
START = rf"(?<![\d_{LETTER}])(?<!\d[.,:/])(?<![ (]\.)(?<!^\.)"
END = r"(?![.,:/]?\d)"
WORD_END = rf"(?![\d_²³{LETTER}])"
# After a letter, a number or an ordinal's dot, a dash joins and is no minus.
MINUS = rf"(?:(?<![\d%°)\-–{LETTER}])(?<!\d\.)(?<![Ͱ-ӿ가-힣])[-–]|−)"


def rule(pattern: str, say: Callable[[Match], str | None]) -> Rule:
    return re.compile(pattern, re.ASCII), say


def any_of(words: Iterable[str]) -> str:
    """A pattern that prefers the longest."""
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"


class Language:
    def __init__(self, locale: Locale, speller: RbnfEngine) -> None:
        self.locale, self._speller = locale, speller
        file = files(__package__).joinpath(f"{locale.language}.yaml")
        # Empty for a language that has only what the libraries know.
        self.words: dict[str, Any] = yaml.safe_load(file.read_bytes()) if file.is_file() else {}
        self._plain = speller.format_number(1).text_ruleset
        self._is_latin = bool(re.match(f"[{LETTER}]", self.spell(1)))
        self._minus = self._pattern(-8, "8") or "-{}"
        # The library misreads decimals in some languages, so only its word for the point is taken.
        self._point = self._pattern(Decimal("8.5"), "85") or "{}.{}"
        if get_decimal_symbol(locale) == ",":
            self._grouped, point = r"[1-9]\d{0,2}(?:[. ]\d{3}){1,4}(?!\d)", "[.,]"
        else:
            self._grouped, point = r"[1-9]\d{0,2}(?:,\d\d){0,3}(?:,\d{3}){1,4}(?!\d)", r"\."
        # The pattern of a number with no sign.
        self.number = rf"(?:(?:{self._grouped}|\d{{1,15}})(?:{point}\d{{1,15}})?|(?<![\w.])\.\d{{1,15}})"

    def is_foreign(self, sentence: str) -> bool:
        """Such as Korean, for a voice whose language was left at English."""
        if sentence.isascii() or not self._is_latin:
            return False
        letters = [each for each in sentence if each.isalpha()]
        return (
            2 * sum(each >= "\u0370" and not "\u1e00" <= each <= "\u1eff" for each in letters)
            > len(letters) + 1
        )

    def value(self, written: str) -> Decimal:
        if grouped := re.match(self._grouped, written):
            written = re.sub(r"\D", "", grouped[0]) + written[grouped.end() :]
        return Decimal(written.replace(",", "."))

    def spell(self, number: int, form: str = "") -> str:
        """`form` names one of CLDR's rule sets, such as `ordinal`."""
        rules = f"spellout-{form}" if form else self._plain
        return self._speller.format_number(number, ruleset_names=[rules]).text

    def digits(self, digits: str) -> str:
        return " ".join(self.spell(int(each)) for each in digits)

    def count(self, value: Decimal | int, noun: str = "") -> str:
        """A number before a noun. It stays in digits where we do not know how the two agree."""
        if not self.words:
            return format_decimal(
                value, locale=self.locale, decimal_quantization=False, group_separator=False
            )
        whole, _, fraction = f"{Decimal(value):f}".partition(".")
        if fraction:
            return self._point.format(self.spell(int(whole)), self.digits(fraction))
        forms = (form for form, nouns in self.words.get("agreement", {}).items() if noun in nouns)
        return self.spell(int(whole), next(forms, self.words["count"]))

    def negative(self, words: str) -> str:
        return self._minus.format(words)

    def _pattern(self, number: int | Decimal, digits: str) -> str | None:
        """The number's words, with {} for each of its digits."""
        try:
            spelled = self._speller.format_number(number)
        except NoRuleForNumberError:
            return None
        pattern = spelled.text
        for digit in digits:
            word = self._speller.format_number(int(digit), ruleset_names=[spelled.text_ruleset]).text
            pattern = pattern.replace(word, "{}", 1)
        return pattern if pattern.count("{}") == len(digits) else None


@cache
def find_language(name: str) -> Language | None:
    """None for one that the libraries do not know."""
    name = name.replace("-", "_")
    code = name.partition("_")[0].lower()
    spelled = RbnfEngine.get_supported_languages()
    for each in (name, code) if code in spelled else ():
        try:
            locale = Locale.parse(each)
        except (ValueError, UnknownLocaleError):
            continue
        return Language(locale, RbnfEngine.for_language(str(locale) if str(locale) in spelled else code))
    return None
