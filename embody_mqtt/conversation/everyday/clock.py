"""The time and the date, as a sentence. Importing this loads Babel."""

from datetime import datetime

from babel import Locale, UnknownLocaleError
from babel.dates import format_date, format_time

from embody_mqtt.conversation.lines import ENGLISH, has_line, language_code, line


def time_in_words(language: str, now: datetime) -> str:
    time = format_time(now.time(), line(language, "clock_format"), locale=locale_of(language))
    return _sentence(language, "time_at_one" if now.hour % 12 == 1 else "time", time=time)


def date_in_words(language: str, now: datetime) -> str:
    return _sentence(language, "date", date=format_date(now.date(), "full", locale=locale_of(language)))


def _sentence(language: str, key: str, **value: str) -> str:
    """A language that lacks the line gets the value alone, which is better than English around it."""
    text = line(language, key, **value) if has_line(language, key) else "".join(value.values())
    # Babel writes narrow spaces, which some voices stumble over.
    return " ".join(text.split())


def locale_of(language: str) -> Locale:
    for name in (language.replace("-", "_"), language_code(language)):
        try:
            return Locale.parse(name)
        except (UnknownLocaleError, ValueError):
            continue
    return Locale.parse(ENGLISH)
