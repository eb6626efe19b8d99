"""Whether a transcript stops where no sentence can."""

import re

from embody_mqtt.speech.transcript import is_filler

# A word that often ends a command, such as "on", "aus" or "it", is left out.
_OPEN = {
    "en": "a an the and or but because if than my your our their its i i'd i'm i'll very",
    "de": "der dem den des einen einem einer und oder aber weil dass wenn für von zum zur im am meinen",
    "fr": "le la les un une des du de au aux et ou mais que si mon ma mes ton ta tes pour dans sur je",
    "es": "el la los las un una unos unas del de al a y o pero que porque mi mis tu tus con para en",
    "ko": "그리고 그런데 근데 그래서 하지만 또는 아니면 그 저 좀 내 제",
}
# These can end a question: "What is it set to?"
_OPEN_IN_A_STATEMENT = {"en": "of to with for from at into about as is are some"}
_TRAILING_OFF = (",", "-", "–", "—", "...", "…", ":", ";", "、", "，")


def ends_open(text: str, language: str) -> bool:
    text, language = text.strip().replace("’", "'"), language[:2].lower()
    words = re.findall(r"\w+(?:['-]\w+)*", text)
    # A cough or a hum alone starts no sentence.
    if not words or is_filler(text):
        return False
    # A capital A names a choice.
    last = words[-1] if words[-1] == "A" else words[-1].lower()
    open_words = _OPEN.get(language, "").split()
    if not text.endswith("?"):
        open_words += _OPEN_IN_A_STATEMENT.get(language, "").split()
    return text.endswith(_TRAILING_OFF) or last in open_words or is_filler(last)
