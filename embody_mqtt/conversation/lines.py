"""What a room says by itself, from the data files of each language."""

from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

import yaml

from embody_mqtt.config import Config
from embody_mqtt.protocol.vocabulary import State

ENGLISH = "en"
# Holds LANGUAGE.yaml, and a folder of such files for each further subject.
FOLDER: Traversable = files(__package__).joinpath("languages")


def line(language: str, key: str, **values: object) -> str:
    """In English where the language, or its line, is missing."""
    return (_table(language, "lines").get(key) or _table(ENGLISH, "lines")[key]).format(**values)


def has_line(language: str, key: str) -> bool:
    """Whether the language has the line in its own words."""
    return key in _table(language, "lines")


def spoken_label(language: str, label: str) -> str | None:
    """One of our tool labels, which are English, as a sentence. None where the language lacks it."""
    words = label.rstrip("….")
    if language_code(language) == ENGLISH:
        return f"{words[:1].upper()}{words[1:]}." if words else None
    return _table(language, "labels").get(words)


def doing(config: Config, state: State | None, label: str | None) -> str:
    """What a busy agent is doing, as a sentence."""
    language = config.voice.language
    if state is not State.WORKING:
        return line(language, "thinking")
    # Users write their own labels in their own language.
    if label and label in config.agent.tool_labels.values():
        return label
    return spoken_label(language, label or "") or line(language, "working")


def language_code(language: str) -> str:
    """`pt` for `pt_BR`."""
    return language.replace("_", "-").partition("-")[0].lower()


@cache
def _table(language: str, name: str) -> dict[str, str]:
    table: dict[str, str] = {}
    for folder in (FOLDER, *(each for each in FOLDER.iterdir() if each.is_dir())):
        for file in folder.iterdir():
            if file.name == f"{language_code(language)}.yaml":
                table |= yaml.safe_load(file.read_text(encoding="utf-8")).get(name, {})
    return table
