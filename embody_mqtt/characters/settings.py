"""Checks the keys of a `character.json`, and of a theme file."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from embody_mqtt.characters.files import CharacterError, quoted, read_object
from embody_mqtt.characters.rules import BUILT_IN, CHARACTER_FILE, DEFAULT, built_in_ids, rules

OWNER_OF_HEAD = {"robot": DEFAULT, "librarian": "minnie"}
_TURNING = ("ear", "antenna")


class _Check(NamedTuple):
    passes: Callable[[Any], object]
    wanted: str


def _one_of(words: Iterable[str]) -> _Check:
    allowed = tuple(words)
    return _Check(lambda value: value in allowed, " or ".join(map(quoted, allowed)))


def _text(pattern: str, wanted: str) -> _Check:
    return _Check(lambda value: isinstance(value, str) and re.fullmatch(pattern, value), wanted)


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _is_point(value: object) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(_is_number(n) and abs(n) <= 300 for n in value)


_OBJECT = _Check(lambda value: isinstance(value, dict), "an object")
_POINT = _Check(_is_point, "[x, y], each from -300 to 300")
_COLOUR = _text("#[0-9a-fA-F]{6}", 'six hex digits, such as "#4df0e6"')
_LOOKS = {
    "glasses": _one_of(("none", "round", "cat-eye")),
    "lashes": _Check(lambda value: isinstance(value, bool), "true or false"),
    "particles": _Check(lambda value: _is_number(value) and value in range(201), "a whole number, 0 to 200"),
    "colors": _OBJECT,
}


@cache
def usual_colours() -> Mapping[str, str]:
    return dict(read_object(BUILT_IN / DEFAULT / CHARACTER_FILE)["colors"])


def check_character(given: dict[str, Any], file: Path) -> None:
    version = rules().version
    checks = {
        "version": _Check(
            lambda value: _is_number(value) and value == version,
            f"{version}; a later one needs a newer embody-mqtt",
        ),
        "name": _text("[^\x00-\x1f\u2028\u2029\ud800-\udfff]{1,40}", "a text of 1 to 40 characters"),
        "drawings": _OBJECT,
        "pivots": _OBJECT,
    }
    # The version is judged first, since a later one may have other keys.
    _check(dict.fromkeys(("version", "name", "drawings")) | given, checks | _LOOKS, file)
    drawing = _text(rules().file, "the name of an .svg file in the same folder")
    _check({"head": None} | given["drawings"], dict.fromkeys(rules().slots, drawing), file, "drawings.")
    needed = dict.fromkeys(slot for slot in _TURNING if slot in given["drawings"])
    _check(needed | given.get("pivots", {}), dict.fromkeys(_TURNING, _POINT), file, "pivots.")
    _check_colours(given, file)


def check_theme(given: dict[str, Any], file: Path) -> None:
    _check(given, {"base": _one_of(built_in_ids()), "head": _one_of(OWNER_OF_HEAD)} | _LOOKS, file)
    _check_colours(given, file)


def _check_colours(given: dict[str, Any], file: Path) -> None:
    _check(given.get("colors", {}), dict.fromkeys(usual_colours(), _COLOUR), file, "colors.")


def _check(given: dict[str, Any], checks: dict[str, _Check], file: Path, within: str = "") -> None:
    for key, value in given.items():
        if key not in checks:
            raise CharacterError(file, f"unknown key {quoted(within + key)}; use {', '.join(checks)}")
        if not checks[key].passes(value):
            raise CharacterError(file, f"{within}{key} must be {checks[key].wanted}")
