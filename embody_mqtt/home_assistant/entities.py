"""The persona and its nodes as Home Assistant's device discovery describes them. No I/O."""

import json
import re
from collections.abc import Collection
from math import ceil

from embody_mqtt import __version__
from embody_mqtt.bus.timing import STANDARD, Timing
from embody_mqtt.config import Config
from embody_mqtt.home_assistant.components import Entity
from embody_mqtt.home_assistant.node_entities import NODE_ENTITIES, node_entities
from embody_mqtt.home_assistant.persona_entities import LAST_REPLY, persona_entities
from embody_mqtt.protocol import limits, topics

__all__ = [
    "LAST_REPLY",
    "LAST_SEEN",
    "NODE_ENTITIES",
    "Catalogue",
    "Entity",
    "area_of",
    "device_identifier",
    "last_reply_payload",
]

# The day on which a node was last there. Home Assistant ignores a key that it does not know in an entity.
LAST_SEEN = "embody_last_seen"


def area_of(room_name: str) -> str:
    """People say "the kitchen", and Home Assistant's area is "Kitchen"."""
    name = re.sub(r"(?i)^the\s+(?=\S)", "", room_name.strip())
    return name[:1].upper() + name[1:]


def device_identifier(*ids: str) -> str:
    """From the persona's id, and then the node's, if it is a node."""
    return ":".join(["embody", *ids])


class Catalogue:
    def __init__(self, config: Config, timing: Timing = STANDARD) -> None:
        self._persona, self._pulse_seconds = config.persona, ceil(timing.pulse)
        self._prefix = topics.prefix(config.mqtt.root, config.persona.id)
        self._base = f"/{config.home_assistant.discovery_prefix}/device/embody_{config.persona.id}"
        self.topic_filter = f"{self._base}/#"

    def topic(self, node: str | None) -> str:
        return f"{self._base}/{node}/config" if node else f"{self._base}/config"

    def node_of(self, topic: str) -> str | None:
        return topic.removeprefix(self._base).removesuffix("/config").strip("/") or None

    def keys(self, node: str | None) -> set[str]:
        return set(self._entities(node))

    def payload(
        self,
        node: str | None,
        keys: Collection[str],
        removed: Collection[str] = (),
        area: str | None = None,
        last_seen: int | None = None,
    ) -> str:
        """Leaving an entity out does not remove it; naming only its platform does."""
        ids = [self._persona.id, *([node] if node else [])]
        identifier = device_identifier(*ids)
        components = {}
        for key, entity in self._entities(node).items():
            slug = re.sub(r"[^a-z0-9]+", "_", "_".join([*ids, entity.pop("id", key)]).lower()).strip("_")
            if key in keys:
                own = {
                    "unique_id": f"{identifier}:{key}",
                    "default_entity_id": f"{entity['platform']}.{slug}",
                }
                components[key] = own | entity | ({LAST_SEEN: last_seen} if last_seen else {})
            elif key in removed:
                components[key] = {"platform": entity["platform"]}
        device = {
            "identifiers": [identifier],
            "name": f"{self._persona.name} {area or node}" if node else self._persona.name,
            "manufacturer": "embody-mqtt",
            "model": "Node" if node else "Persona",
            **({"via_device": device_identifier(self._persona.id)} if node else {}),
            **({"suggested_area": area} if area else {}),
        }
        origin = {"name": "embody-mqtt", "sw_version": __version__}
        available = {"availability": [{"topic": self._prefix + topics.STATUS}], "availability_mode": "all"}
        return json.dumps({"device": device, "origin": origin, **available, "components": components})

    def _entities(self, node: str | None) -> dict[str, Entity]:
        return (
            node_entities(self._prefix, node) if node else persona_entities(self._prefix, self._pulse_seconds)
        )


def last_reply_payload(text: str) -> str:
    """The recorder drops attributes above 16 KiB, with a warning."""
    return json.dumps({"text": text.strip()[: limits.LAST_REPLY_CHARACTERS]}, ensure_ascii=False)
