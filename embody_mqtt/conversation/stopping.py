"""Whether a transcript tells the agent to stop. Every language counts, whichever the room speaks."""

import re
from functools import cache
from importlib.resources import files

import yaml

from embody_mqtt.conversation.lines import language_code
from embody_mqtt.speech.transcript import letters_of

_CLAUSE = re.compile(r"[^.,;!?…—。，！？]+")
_FULL_STOP = re.compile(r"[,;!。，！]|(?<!\.)\.(?!\.)")
# No stop is longer, and the pattern need not be tried on a speech.
_MOST_LETTERS = 80


def is_stop(text: str) -> bool:
    """The whole of it: "Stop, please" is one, and "Stop the music" is a request."""
    return _is_only("stop", text)


def is_refusal(text: str) -> bool:
    return _is_only("refuse", text)


def ends_in_stop(text: str) -> bool:
    """As in "Delete them. No, never mind", but not in "Find the bus stop"."""
    return any(is_stop(text[clause.start() :]) for clause in _CLAUSE.finditer(text))


def starts_with_stop(text: str) -> bool:
    """As in "Stop! That is the wrong disk", but not in "Stop… the music"."""
    end = _FULL_STOP.search(text)
    return bool(end and is_stop(text[: end.start()]))


def often_begins_command(text: str) -> bool:
    """As "Cancel" does, and "Cancel that" does not."""
    return _is_only("often_begins", text)


def may_begin_command(text: str) -> bool:
    return _is_only("may_begin", text)


def has_stop_words(language: str) -> bool:
    return language_code(language) in _words()


def _is_only(kind: str, text: str) -> bool:
    letters = letters_of(text)
    return len(letters) <= _MOST_LETTERS and bool(_patterns()[kind].fullmatch(letters))


@cache
def _words() -> dict[str, dict[str, list[str]]]:
    return dict(yaml.safe_load(files(__package__).joinpath("stopping.yaml").read_text("utf-8")))


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    languages = _words().values()

    def any_of(*kinds: str) -> str:
        spellings = {
            letters_of(each) for words in languages for kind in kinds for each in words.get(kind, ())
        }
        return f"(?:{'|'.join(sorted(spellings))})"

    return {
        kind: re.compile(f"{any_of('around')}*{any_of(kind)}{any_of(kind, 'around')}*")
        for kind in ("stop", "refuse")
    } | {kind: re.compile(f"{any_of('around')}*{any_of(kind)}") for kind in ("often_begins", "may_begin")}
