"""Numbers that name something: telephones, versions, and Roman numerals after a name."""

import re
from collections.abc import Iterator

from embody_mqtt.speech.verbal.language import END, LETTER, START, WORD_END, Language, Match, Rule, rule

_ONES = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_ROMAN = {"X" * (number // 10) + _ONES[number % 10]: number for number in range(1, 40)}
_PHONES = (
    r"\+\d{1,3}(?:[ -]\(?\d{1,8}\)?){2,6}",
    r"\+\d{8,15}",
    r"\(\d{2,5}\) ?\d{3,4}[ -]?\d{3,4}",
    r"\d{1,4}(?:-\d{2,4}){1,3}-\d{3,4}",
    r"\d{3}[ .]\d{3}[ .]\d{4}",
    r"0\d{1,4}(?:[ -]\d{2,8}){1,4}",
    r"\d{3}[ -]\d{4}",
)
_FEWEST_DIGITS = 7


def codes(language: Language) -> Iterator[Rule]:
    words = language.words
    if not words:
        return

    def phone(found: Match) -> str | None:
        groups = re.findall(r"\d+", found[0])
        # Round numbers, as in "500-1000", are a range.
        if sum(map(len, groups)) < _FEWEST_DIGITS or re.fullmatch(r"[1-9]\d[05][ -][1-9]\d[05]0", found[0]):
            return None
        said = ", ".join(map(language.digits, groups))
        if zero := words.get("phone_zero"):
            said = said.replace(language.spell(0), zero)
        return f"{words['signs']['+']} {said}" if found[0].startswith("+") else said

    def version(found: Match) -> str | None:
        parts = found["parts"].split(".")
        if not found["lead"] and (len(parts) < 3 or re.fullmatch(language.number, found["parts"])):
            return None
        said = (language.digits(each) if each[0] == "0" else language.spell(int(each)) for each in parts)
        lead = f"{words['version']} " if found["lead"] in ("v", "V") else found["lead"] or ""
        return lead + f" {words['dot']} ".join(said)

    yield rule(rf"{START}(?<!\d-)(?:{'|'.join(_PHONES)}){END}{WORD_END}(?!-\d| ?[%°€])", phone)
    lead = rf"(?P<lead>[vV]|(?i:{words['version']}) )?"
    yield rule(rf"{START}{lead}(?P<parts>\d{{1,5}}(?:\.\d{{1,5}}){{1,4}}){END}{WORD_END}", version)


def numerals(language: Language) -> Iterator[Rule]:
    if not (words := language.words.get("numerals")):
        return
    kings, queens, counted = (words[key].split() for key in ("kings", "queens", "counted"))

    def say(found: Match) -> str | None:
        name, numeral, after = found[1], found[2], found.string[found.end() :]
        is_ruler = name in kings or name in queens
        if not (number := _ROMAN.get(numeral)):
            return None
        if not is_ruler and name not in counted:
            # "Malcolm X" and "An IV drip" hold no numbers.
            is_number = name[0].isupper() and len(numeral) > 1 and numeral not in ("IV", "XX", "XXX")
            return f"{name} {language.spell(number)}{found[3]}" if is_number else None
        # "Tell Henry I called."
        if numeral == "I" and is_ruler and words.get("i_is_a_word") and re.match(r" (?!of\b)|['’]", after):
            return None
        if not is_ruler or number > words.get("ordinal_up_to", number):
            return f"{name} {language.spell(number)}{found[3]}"
        pattern, form = words["queen" if name in queens else "king"]
        # German writes an ordinal with a dot, which ends no sentence.
        stop = "" if after and words.get("has_dot") else found[3]
        return f"{name} {pattern.format(language.spell(number, form))}{stop}"

    yield rule(rf"(?<![{LETTER}])([{LETTER}가-힣]+) ([IVX]+){WORD_END}(?!-)(\.?)", say)
