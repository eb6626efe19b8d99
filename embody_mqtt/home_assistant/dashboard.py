"""The shipped dashboard, with the entity ids that one Home Assistant really has."""

import json
import re
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import yaml

from embody_mqtt.config import Config
from embody_mqtt.config.identity import Persona
from embody_mqtt.home_assistant.entities import Catalogue, device_identifier

# How the shipped file names an entity. It is written for the default persona.
_SHIPPED_ID = re.compile(r"\b[a-z_]+\.assistant_[a-z_]+")
_ROOM_ROWS = {
    "volume": "Volume",
    "mute": "Mute",
    "listen": "Listen",
    "light": "Light",
    "brightness": "Screen",
}


def dashboard(
    persona: Persona, entities: Mapping[str, str], devices: Mapping[str, str]
) -> dict[str, Any] | None:
    """`entities` are ids by unique id, and `devices` are names by identifier. None without the persona."""
    own = device_identifier(persona.id)
    real = {
        shipped: entities[found]
        for shipped, key in _shipped_keys().items()
        if (found := f"{own}:{key}") in entities
    }
    if not real:
        return None
    text = files("embody_mqtt_blueprints").joinpath("dashboard.yaml").read_text(encoding="utf-8")
    board: dict[str, Any] = _filled(yaml.safe_load(text), real)
    view = board["views"][0]
    view["title"] = persona.name
    rooms = [_room(each, devices[each], entities) for each in sorted(devices) if each.startswith(f"{own}:")]
    view["sections"][-1]["cards"] += [card for card in rooms if card["entities"]]
    return board


def _shipped_keys() -> dict[str, str]:
    catalogue = Catalogue(Config())
    components = json.loads(catalogue.payload(None, catalogue.keys(None)))["components"]
    return {entity["default_entity_id"]: key for key, entity in components.items()}


def _filled(part: Any, real: Mapping[str, str]) -> Any:
    """None for a card or a row that needs a missing entity, or that is left with nothing in it."""
    if isinstance(part, str):
        if any(each not in real for each in _SHIPPED_ID.findall(part)):
            return None
        return _SHIPPED_ID.sub(lambda found: real[found[0]], part)
    if isinstance(part, list):
        return [filled for each in part if (filled := _filled(each, real)) is not None] or None
    if isinstance(part, dict):
        fields = {key: _filled(value, real) for key, value in part.items()}
        return None if None in fields.values() else fields
    return part


def _room(device: str, name: str, entities: Mapping[str, str]) -> dict[str, Any]:
    rows = [
        {"entity": entities[found], "name": label}
        for key, label in _ROOM_ROWS.items()
        if (found := f"{device}:{key}") in entities
    ]
    return {"type": "entities", "title": name, "show_header_toggle": False, "entities": rows}
