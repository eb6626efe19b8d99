"""What a room says by itself, from one data file for each language."""

from functools import cache
from importlib.resources import files

import yaml

ENGLISH = "en"


def line(language: str, key: str, **values: object) -> str:
    """In English where the language, or its line, is missing."""
    return (_table(language, "lines").get(key) or _table(ENGLISH, "lines")[key]).format(**values)


def spoken_label(language: str, label: str) -> str | None:
    """One of our tool labels, which are English, as a sentence. None where the language lacks it."""
    words = label.rstrip("….")
    if _code(language) == ENGLISH:
        return f"{words[:1].upper()}{words[1:]}." if words else None
    return _table(language, "labels").get(words)


def _code(language: str) -> str:
    return language.replace("_", "-").partition("-")[0].lower()


@cache
def _table(language: str, name: str) -> dict[str, str]:
    for file in files(__package__).joinpath("languages").iterdir():
        if file.name == f"{_code(language)}.yaml":
            return dict(yaml.safe_load(file.read_text(encoding="utf-8")).get(name, {}))
    return {}
