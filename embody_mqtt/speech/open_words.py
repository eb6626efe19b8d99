"""Whether a transcript stops where no sentence can."""

import re
from functools import cache
from importlib.resources import files

import yaml

from embody_mqtt.speech.transcript import is_filler

_TRAILING_OFF = (",", "-", "–", "—", "...", "…", ":", ";", "、", "，")


def ends_open(text: str, language: str) -> bool:
    text = text.strip().replace("’", "'")
    words = re.findall(r"\w+(?:['-]\w+)*", text)
    # A cough or a hum alone starts no sentence.
    if not words or is_filler(text):
        return False
    # A capital A names a choice.
    last = words[-1] if words[-1] == "A" else words[-1].lower()
    lists = _languages().get(re.split("[-_]", language.lower())[0], {})
    open_words = lists.get("always", "").split()
    if not text.endswith("?"):
        open_words += lists.get("in_a_statement", "").split()
    return text.endswith(_TRAILING_OFF) or last in open_words or is_filler(last)


@cache
def _languages() -> dict[str, dict[str, str]]:
    return dict(yaml.safe_load(files(__package__).joinpath("open_words.yaml").read_text("utf-8")))
