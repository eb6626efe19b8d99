"""The persona and its nodes as Home Assistant's device discovery describes them. No I/O."""

import json
import re
from collections.abc import Collection
from math import ceil
from typing import Any

from embody_mqtt import __version__
from embody_mqtt.bus.timing import STANDARD, Timing
from embody_mqtt.config import Config
from embody_mqtt.home_assistant import timers
from embody_mqtt.protocol import limits, topics
from embody_mqtt.protocol.messages import EVENT_TYPES
from embody_mqtt.protocol.node import LIGHT_EFFECTS
from embody_mqtt.protocol.vocabulary import Ability, Expression, Mood, State

Entity = dict[str, Any]

LAST_REPLY = "last_reply"
# Each entity of a node, with the ability that it needs and the setting that it shows.
NODE_ENTITIES = {
    "light": (Ability.LIGHT, "light"),
    "volume": (Ability.VOLUME, "volume"),
    "mic_gain": (Ability.MIC_GAIN, "mic_gain"),
    "brightness": (Ability.BRIGHTNESS, "brightness"),
    "mute": (Ability.MUTE, "mute"),
    "listen": (Ability.LISTEN, "listening"),
    "speaking": (Ability.SPEAK, "speaking"),
}


def _on_if(condition: str) -> str:
    return f"{{{{ 'ON' if {condition} else 'OFF' }}}}"


def _entity(platform: str, name: str, icon: str, **more: object) -> Entity:
    return {"platform": platform, "name": name, "icon": f"mdi:{icon}", **more}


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
        self, node: str | None, keys: Collection[str], removed: Collection[str] = (), area: str | None = None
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
                components[key] = own | entity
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
        return self._of_node(node) if node else self._of_persona()

    def _of_persona(self) -> dict[str, Entity]:
        def reads(topic: str, template: str | None = None) -> Entity:
            return {"state_topic": self._prefix + topic} | ({"value_template": template} if template else {})

        def tells(topic: str, template: str) -> Entity:
            return {"json_attributes_topic": self._prefix + topic, "json_attributes_template": template}

        def sends(name: str, text_as: str | None = None) -> Entity:
            # As JSON, or a message that starts with a brace would be read as the command's own fields.
            template = {"command_template": f"{{{{ {{'{text_as}': value}} | to_json }}}}"} if text_as else {}
            return {"command_topic": self._prefix + topics.command(name), **template}

        # Blueprints find the persona's topics through this attribute.
        topic = tells(topics.INFO, json.dumps({"topic": self._prefix.rstrip("/")}))
        # A text that reads "unavailable" or "None" would be taken for that state.
        as_text = "{{{{ {0}[:254] ~ ('.' if {0} in ('unavailable', 'unknown', 'None') else '') }}}}".format
        whole_reply = tells(LAST_REPLY, "{{ value_json | to_json }}")
        return {
            "state": _entity(
                "sensor",
                "State",
                "robot",
                **reads(topics.STATE),
                **topic,
                device_class="enum",
                options=list(State),
            ),
            "mood": _entity(
                "sensor", "Mood", "emoticon", **reads(topics.MOOD), device_class="enum", options=list(Mood)
            ),
            "tool": _entity("sensor", "Tool", "tools", **reads(topics.TOOL, as_text("value"))),
            "activity": _entity("sensor", "Activity", "text-short", **reads(topics.LABEL, as_text("value"))),
            "agent_connected": _entity(
                "binary_sensor",
                "Agent connected",
                "connection",
                **reads(topics.AGENT),
                device_class="connectivity",
            ),
            # A broker that restarts empty sends no will, and the others then keep their last value.
            "alive": _entity(
                "binary_sensor",
                "Alive",
                "heart-pulse",
                **reads(topics.HEARTBEAT, "ON"),
                expire_after=self._pulse_seconds,
                entity_category="diagnostic",
            ),
            "needs_attention": _entity(
                "binary_sensor",
                "Needs attention",
                "hand-wave",
                **reads(topics.SNAPSHOT, _on_if("value_json.question or value_json.state == 'waiting'")),
            ),
            "face": _entity(
                "image",
                "Face",
                "face-agent",
                image_topic=self._prefix + topics.PORTRAIT,
                content_type="image/svg+xml",
            ),
            "set_mood": _entity(
                "select",
                "Set mood",
                "emoticon",
                id="mood",
                **reads(topics.MOOD),
                **sends("mood"),
                options=list(Mood),
            ),
            "expression": _entity(
                "select",
                "Expression",
                "drama-masks",
                **reads(topics.EXPRESSION),
                **sends("expression"),
                options=list(Expression),
            ),
            "night_mode": _entity(
                "switch", "Night mode", "weather-night", **reads(topics.SLEEP), **sends("sleep")
            ),
            "stop": _entity("button", "Stop", "stop", **sends("stop"), payload_press="stop"),
            "deny": _entity("button", "Deny", "cancel", **sends("deny"), payload_press="deny"),
            "say": _entity("notify", "Say", "bullhorn", **sends("say", "text")),
            "ask": _entity("notify", "Ask", "chat-question", **sends("ask", "text")),
            "show": _entity("notify", "Show", "monitor", **sends("show", "content")),
            "event": _entity("event", "Event", "flash", **reads(topics.EVENT), event_types=list(EVENT_TYPES)),
            "timers": _entity(
                "sensor",
                "Timers",
                "timer-outline",
                **reads(topics.TIMERS, timers.COUNT),
                **tells(topics.TIMERS, timers.LISTED),
            ),
            "next_timer": _entity(
                "sensor",
                "Next timer",
                "timer-sand",
                **reads(topics.TIMERS, timers.NEXT_END),
                device_class="timestamp",
            ),
            "ringing": _entity(
                "binary_sensor", "Ringing", "bell-ring", **reads(topics.TIMERS, _on_if(timers.ANY_RINGS))
            ),
            "stop_ringing": _entity(
                "button",
                "Stop ringing",
                "bell-off",
                **sends("timer"),
                **tells(topics.TIMERS, timers.RINGING_IDS),
                command_template=timers.END_RINGING,
                availability=[
                    {"topic": self._prefix + topics.STATUS},
                    {"topic": self._prefix + topics.TIMERS, "value_template": timers.ONLINE_WHILE_RINGING},
                ],
            ),
            LAST_REPLY: _entity(
                "sensor",
                "Last reply",
                "message-text",
                **reads(LAST_REPLY, as_text("value_json.text")),
                **whole_reply,
            ),
        }

    def _of_node(self, node: str) -> dict[str, Entity]:
        settings = self._prefix + topics.node(node, topics.SETTINGS)

        def control(name: str, template: str) -> Entity:
            command = self._prefix + topics.node_command(node, name)
            # The category keeps it from Assist, where a sentence could otherwise open the microphone.
            return {
                "command_topic": command,
                "state_topic": settings,
                "value_template": template,
                "entity_category": "config",
            }

        def dial(name: str, most: int) -> Entity:
            return control(name, f"{{{{ value_json.get('{name}') }}}}") | {
                "min": 0,
                "max": most,
                "unit_of_measurement": "%",
            }

        light = control("light", "") | {"state_topic": self._prefix + topics.node(node, topics.LIGHT)}
        del light["value_template"]
        colours = {
            "brightness": True,
            "supported_color_modes": ["rgb"],
            "effect": True,
            "effect_list": list(LIGHT_EFFECTS),
        }
        entities = {
            "light": _entity(
                "light",
                "Light",
                "led-strip-variant",
                **light,
                schema="json",
                flash=False,
                transition=False,
                **colours,
            ),
            "volume": _entity("number", "Volume", "volume-high", **dial("volume", 150)),
            "mic_gain": _entity("number", "Mic gain", "microphone-settings", **dial("mic_gain", 150)),
            "brightness": _entity("number", "Screen brightness", "brightness-6", **dial("brightness", 100)),
            "mute": _entity(
                "switch", "Mute", "microphone-off", **control("mute", _on_if("value_json.get('mute')"))
            ),
            "listen": _entity(
                "switch",
                "Listen",
                "microphone",
                **control("ptt", _on_if("value_json.get('listening')")),
                payload_on="start",
                payload_off="stop",
                state_on="ON",
                state_off="OFF",
            ),
            "speaking": _entity(
                "binary_sensor",
                "Speaking",
                "account-voice",
                state_topic=settings,
                value_template=_on_if("value_json.get('speaking')"),
            ),
        }
        statuses = [
            {"topic": self._prefix + topic} for topic in (topics.STATUS, topics.node(node, topics.STATUS))
        ]
        for key, (_, setting) in NODE_ENTITIES.items():
            has_it = f"{{{{ 'online' if '\"{setting}\"' in value else 'offline' }}}}"
            entities[key]["availability"] = [*statuses, {"topic": settings, "value_template": has_it}]
        return entities


def last_reply_payload(text: str) -> str:
    """The recorder drops attributes above 16 KiB, with a warning."""
    return json.dumps({"text": text.strip()[: limits.LAST_REPLY_CHARACTERS]}, ensure_ascii=False)
