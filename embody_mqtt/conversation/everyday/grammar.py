"""One language's sentences, as hassil takes them. Importing and building this is slow."""

from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

import home_assistant_intents
import yaml
from hassil.expression import Alternative, Expression, Group, ListReference, RuleReference, Sentence
from hassil.intents import Intents, RangeSlotList, SlotList, TextSlotList
from hassil.parse_expression import parse_sentence
from hassil.recognize import RecognizeResult, is_match, recognize_all

from embody_mqtt.conversation.lines import language_code

# Holds NAME/LANGUAGE.yaml.
FOLDER: Traversable = files(__package__).joinpath("sentences")

# A sentence that names a device or a place is the home's.
_HOME_LISTS = ("name", "area", "floor")
# "In 10 minutes delete my files" is a timer to the library, and a request for the agent to us.
_DELAYED_COMMAND = "conversation_command"
# The library takes "volume up" only from a speaker that is in some area.
_CONTEXT = {"area": "here"}
_ONLY_A_NUMBER = parse_sentence("{number}")


class Grammar:
    def __init__(self, language: str, name: str, intents: Sequence[str]) -> None:
        theirs, ours = library(language), _own(language, name)
        blocks = {intent: list(each["data"]) for intent, each in ours.get("intents", {}).items()}
        for intent in intents:
            blocks.setdefault(intent, []).extend(theirs.get("intents", {}).get(intent, {}).get("data", ()))
        self._intents = Intents.from_dict(
            {
                "language": theirs.get("language", language_code(language)),
                "intents": {intent: {"data": data} for intent, data in blocks.items()},
                "skip_words": [*theirs.get("skip_words", ()), *ours.get("skip_words", ())],
            }
            | {
                key: theirs.get(key, {}) | ours.get(key, {})
                for key in ("lists", "expansion_rules", "settings")
            }
        )
        self._intents.slot_lists |= {each: TextSlotList(each, []) for each in _HOME_LISTS}
        self._prepare()
        self.responses: dict[str, dict[str, str]] = {
            intent: theirs.get("responses", {}).get("intents", {}).get(intent, {}) for intent in intents
        }

    def readings(self, text: str) -> Iterator[RecognizeResult]:
        """The best first."""
        guesses = []
        for result in recognize_all(text, self._intents, intent_context=dict(_CONTEXT)):
            if _DELAYED_COMMAND in result.entities:
                continue
            if any(each.is_wildcard for each in result.entities_list):
                guesses.append(result)
            else:
                yield result
        yield from sorted(guesses, key=_left_to_wildcards)

    def _prepare(self) -> None:
        """Drops the sentences that can never match, and does what hassil leaves to the first match."""
        for intent in self._intents.intents.values():
            for block in intent.data:
                rules = self._intents.expansion_rules | block.expansion_rules
                block.sentences[:] = [each for each in block.sentences if _can_match(each.expression, rules)]
                for sentence in block.sentences:
                    sentence.get_required_clauses(rules)
                    for name in set(sentence.list_names(rules)):
                        self._spell(block.slot_lists.get(name) or self._intents.slot_lists.get(name))
            intent.data = [block for block in intent.data if block.sentences]

    def _spell(self, numbers: SlotList | None) -> None:
        """hassil spells out a whole range when it first meets a word in the place of a number."""
        if isinstance(numbers, RangeSlotList):
            is_match("x", _ONLY_A_NUMBER, {"number": numbers}, language=self._intents.language)


def _left_to_wildcards(result: RecognizeResult) -> tuple[int, int]:
    wildcards = [each.text for each in result.entities_list if each.is_wildcard]
    return len(wildcards), sum(map(len, wildcards))


def _can_match(expression: Expression, rules: Mapping[str, Sentence]) -> bool:
    if isinstance(expression, ListReference):
        return expression.list_name not in _HOME_LISTS and expression.slot_name != _DELAYED_COMMAND
    if isinstance(expression, RuleReference):
        return _can_match(rules[expression.rule_name].expression, rules)
    if isinstance(expression, Group):
        enough = any if isinstance(expression, Alternative) else all
        return enough(_can_match(each, rules) for each in expression.items)
    return True


def library(language: str) -> dict[str, Any]:
    """For `pt_br` it is `pt-BR`, for `de-AT` it is `de`, and for `zh` it is `zh-CN`."""
    known = {each.lower(): each for each in sorted(home_assistant_intents.get_languages())}
    code = language_code(language)
    regions = (each for each in known if language_code(each) == code)
    found = next((each for each in (language.replace("_", "-").lower(), *regions) if each in known), None)
    return (home_assistant_intents.get_intents(known[found]) if found else None) or {}


def _own(language: str, name: str) -> dict[str, Any]:
    file = FOLDER.joinpath(name, f"{language_code(language)}.yaml")
    return dict(yaml.safe_load(file.read_text(encoding="utf-8"))) if file.is_file() else {}
