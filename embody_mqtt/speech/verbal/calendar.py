"""Dates, and times of day."""

import re
from collections.abc import Iterator
from datetime import date

from babel.dates import format_date, get_month_names

from embody_mqtt.speech.verbal.amounts import measure
from embody_mqtt.speech.verbal.language import END, START, WORD_END, Language, Match, Rule, any_of, rule

_DAY = r"(?P<day>3[01]|[12]\d|0?[1-9])"


def _day(language: Language, day: int, found: Match, lead: str | None = None) -> str:
    words = language.words["day"]
    # In German, the word before a day decides its ending.
    before = (lead or found.string[: found.start()]).lower().split()[-1:]
    forms = (form for form, leads in words.get("after", {}).items() if set(before) & set(leads))
    return str(words.get(day) or language.spell(day, next(forms, words["form"])))


def _date(language: Language, found: Match, year: int, month: int, day: int) -> str | None:
    try:
        when = date(year, month, day)
    except ValueError:
        return None
    pattern = language.locale.date_formats["long"].pattern
    if "day" not in language.words:
        return format_date(when, pattern, language.locale)
    form = language.words["day"]["pattern" if pattern.startswith("d") else "month_first"]
    pattern = re.sub(r"\by\b", "{1}", re.sub(r"\bd\b\.?", "{0}", pattern))
    spoken_day, spoken_year = form.format(_day(language, day, found)), language.spell(year, "numbering-year")
    return format_date(when, pattern, language.locale).format(spoken_day, spoken_year)


def dates(language: Language) -> Iterator[Rule]:
    is_month_first = language.locale.date_formats["short"].pattern.startswith("M")

    def year_first(found: Match) -> str | None:
        said = _date(language, found, int(found[1]), int(found[3]), int(found[4]))
        return said and said + (", " if found[5] else "")

    def year_last(found: Match) -> str | None:
        day, month, year = int(found[1]), int(found[3]), int(found[4])
        if is_month_first and found[2] == "/":
            day, month = month, day
        return _date(language, found, year, month, day) or _date(language, found, year, day, month)

    def after_month(found: Match) -> str:
        days = [_day(language, int(each), found) for each in (found["day"], found["last"]) if each]
        year = f", {language.spell(int(found['year']), 'numbering-year')}" if found["year"] else ""
        return f"{found['month']} {f' {to} '.join(days)}{year}"

    yield rule(rf"{START}([12]\d{{3}})([-/.])(\d\d?)\2(\d\d?)(?:(T)(?=\d\d:)|{END}(?!-\d))", year_first)
    yield rule(rf"{START}(\d\d?)([-/.])(\d\d?)\2([12]\d{{3}}){END}", year_last)
    if "day" not in language.words:
        return
    months, to = any_of(get_month_names("wide", locale=language.locale).values()), language.words["to"]
    # "April 30-May 2" and "30. April-2. Mai".
    across = rf"(\b(?:{months})(?: \d\d?)?) ?[-–] ?(?=(?:\d\d?\.? (?:de )?)?(?:{months})\b)"
    yield rule(across, lambda found: f"{found[1]} {to} ")
    if "month_first" in language.words["day"]:
        rest = rf"(?:(?:-| {to} )(?P<last>\d\d?))?{END}{WORD_END}(?! ?[%°])(?:, (?P<year>[12]\d{{3}}){END})?"
        yield rule(rf"\b(?P<month>{months}) {_DAY}{rest}", after_month)
    if "after" in language.words["day"]:
        yield _dotted_days(language, months)


def _dotted_days(language: Language, months: str) -> Rule:
    """German's "am 3. Mai", "vom 3.-5. Mai" and "am 1., 2. und 3. Mai"."""
    words, to = language.words["day"], language.words["to"]
    leads = any_of(lead for each in words["after"].values() for lead in each)
    signs = {"-": to, "–": to, "/": words["and"]}
    joint = rf" ?[-–/] ?|, | (?:{any_of((to, words['and'], words['or']))}) "
    day = r"(?:3[01]|[12]\d|0?[1-9])\."

    def say(found: Match) -> str:
        said, lead = "", None
        for between, own_lead, number in re.findall(rf"({joint})?(?:({leads}) )?(\d+)\.", found[0]):
            lead = own_lead or lead
            said += f" {signs[between.strip()]} " if between.strip() in signs else between
            said += f"{own_lead} {_day(language, int(number), found, lead)}".lstrip()
        return said

    return rule(rf"{START}{day}(?:(?:{joint})(?:(?:{leads}) )?{day}){{0,6}}(?= (?:{months})\b)", say)


def times(language: Language) -> Iterator[Rule]:
    if not (words := language.words.get("time")):
        return

    def say(found: Match) -> str:
        hour, minute, half = int(found["hour"]), int(found["minute"]), found["half"]
        if minute:
            key = "early" if minute < 10 else "minutes"
        else:
            key = "with_half" if half else "midnight" if hour in (0, 24) else "late" if hour > 12 else "whole"
        is_native = hour in range(1, words.get("agrees_up_to", 24) + 1)
        said: str = words.get(key, words["minutes" if minute else "whole"]).format(
            hour=language.count(hour, "hour" if is_native else ""),
            twelve=language.spell(hour % 12),
            minute=language.spell(minute),
            hours=measure(language, hour, "hour"),
        )
        if seconds := int(found["second"] or 0):
            said = language.words["and"].format(said, measure(language, seconds, "second"))
        return said + (f" {half.strip().upper()}" if half else "")

    clock = rf"(?P<hour>2[0-4]|[01]?\d):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?{END}"
    after = rf"(?:(?P<half> ?[AaPp]\.?[Mm])\b| ?(?:{any_of(words['suffixes'])}){WORD_END})?"
    yield rule(rf"{START}{clock}{after}", say)
