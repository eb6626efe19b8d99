"""Whether a transcript agrees, or names an offered choice. Every language counts, as it does for a stop."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

import yaml

from embody_mqtt.speech.transcript import letters_of, words_of

_LETTERS = "abcdefghijkl"


def is_yes(text: str) -> bool:
    words = words_of(text)
    return set(words) <= _words("plain_yes", "other_yes", "going_ahead") or words[0] in _words("plain_yes")


def choice_meant(text: str, choices: Sequence[str]) -> str | None:
    """By its own words, by its letter or number, or by a yes or no that only one choice starts with."""
    for choice in choices:
        if letters_of(choice) == letters_of(text):
            return choice
    words = _around().sub("", " ".join(words_of(text))).split()
    if len(words) > 1 and words[-1] in _words("after"):
        words.pop()
    name = " ".join(words)
    place = _places().get(name, len(choices))
    # Among numbers, "2" is a number of its own and not the second of them.
    is_amount = (name.isdigit() or name in _words("numbers")) and any(each[:1].isdigit() for each in choices)
    if place < len(choices) and not is_amount:
        return choices[place]
    groups = (_words("plain_yes", "other_yes"), _words("plain_no"))
    alike = next((group for group in groups if name in group), {name})
    starting = [choice for choice in choices if alike.intersection(words_of(choice)[:1])]
    return starting[0] if len(starting) == 1 else None


@cache
def _languages() -> list[dict[str, list[str]]]:
    return list(yaml.safe_load(files(__package__).joinpath("answers.yaml").read_text("utf-8")).values())


def _entries(*keys: str) -> list[tuple[int, str]]:
    """Each name under these keys, with its place in its list."""
    return [
        (place, " ".join(words_of(name)))
        for language in _languages()
        for key in keys
        for place, names in enumerate(language.get(key, ()))
        for name in str(names).split("|")
    ]


@cache
def _words(*keys: str) -> set[str]:
    return {word for _, name in _entries(*keys) for word in name.split()}


@cache
def _places() -> dict[str, int]:
    signs = {name: place for place, letter in enumerate(_LETTERS) for name in (letter, str(place + 1))}
    return signs | {name: place for place, name in _entries("numbers", "ordinals", "letters")}


@cache
def _around() -> re.Pattern[str]:
    phrases = sorted({name for _, name in _entries("around")}, key=len, reverse=True)
    return re.compile(rf"\b(?:{'|'.join(phrases)})\b")
