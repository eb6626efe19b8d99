"""What the house has, and a local guess at whether a sentence commands it. Building this is slow."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from hassil.intents import Intents, TextSlotList, WildcardSlotList
from hassil.recognize import recognize
from hassil.util import remove_punctuation

from embody_mqtt.conversation.everyday.grammar import library
from embody_mqtt.conversation.everyday.matcher import MOST_CHARACTERS
from embody_mqtt.conversation.home_intents import FOR_THE_AGENT, domain_of, is_ours, is_question

# These are only ever asked about, and they are most of a house's entities.
_READ_ONLY = {"sensor", "binary_sensor", "update", "event", "device_tracker", "person", "automation", "image"}


@dataclass(frozen=True)
class House:
    # Each name or alias, with its entity's domain.
    entities: frozenset[tuple[str, str]] = frozenset()
    areas: frozenset[str] = frozenset()
    floors: frozenset[str] = frozenset()
    domains: frozenset[str] = frozenset()
    # The sentences that start automations.
    triggers: frozenset[str] = frozenset()


def can_be_commanded(entity_id: str) -> bool:
    return _domain(entity_id) not in _READ_ONLY


def house_of(
    states: Iterable[Mapping[str, Any]],
    entries: Mapping[str, Mapping[str, Any] | None],
    areas: Iterable[Mapping[str, Any]],
    floors: Iterable[Mapping[str, Any]],
    triggers: Iterable[str],
) -> House:
    """From Home Assistant's states and registries."""
    named = {each["entity_id"]: each["attributes"].get("friendly_name") for each in states}
    return House(
        frozenset(
            (name, _domain(entity))
            for entity, shown in named.items()
            if can_be_commanded(entity)
            for name in _names([{**(entries.get(entity) or {}), "name": shown}])
        ),
        _names(areas),
        _names(floors),
        frozenset(map(_domain, named)),
        frozenset(each for each in triggers if FOR_THE_AGENT not in each),
    )


class CommandGuess:
    """Home Assistant's own sentences, cut down to those that change something in this house."""

    def __init__(self, language: str, house: House) -> None:
        self.house = house
        theirs = library(language)
        acting = {
            intent: sentences
            for intent, sentences in theirs.get("intents", {}).items()
            if not (is_ours(intent) or is_question(intent)) and domain_of(intent) in {None, *house.domains}
        }
        self._intents = Intents.from_dict({"language": language, **theirs, "intents": acting})
        entities = [(name, name, {"domain": domain}) for name, domain in house.entities]
        self._intents.slot_lists |= {
            "name": TextSlotList.from_tuples(entities, allow_template=False),
            "area": TextSlotList.from_strings(house.areas, allow_template=False),
            "floor": TextSlotList.from_strings(house.floors, allow_template=False),
        }
        automations = {"Automation": {"data": [{"sentences": sorted(house.triggers)}]}}
        self._triggers = Intents.from_dict({"language": language, "intents": automations})
        slots = re.findall(r"\{([^{}:]+)", " ".join(house.triggers))
        self._triggers.slot_lists |= {name: WildcardSlotList(name) for name in slots}
        # hassil leaves the parsing of its sentences to the first match.
        self.matches("warm up")

    def matches(self, text: str) -> bool:
        if len(text) > MOST_CHARACTERS:
            return False
        return any(
            recognize(text, each, intent_context={"area": "here"}) for each in (self._triggers, self._intents)
        )


def _domain(entity_id: str) -> str:
    return entity_id.partition(".")[0]


def _names(entries: Iterable[Mapping[str, Any]]) -> frozenset[str]:
    names = (name for each in entries for name in (each["name"], *each.get("aliases", ())))
    return frozenset(remove_punctuation(name).strip() for name in names if isinstance(name, str)) - {""}
