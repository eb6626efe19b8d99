"""The entities of a node's device."""

from embody_mqtt.home_assistant.components import Entity, entity, on_if
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.node import LIGHT_EFFECTS
from embody_mqtt.protocol.vocabulary import Ability

# Each entity of a node, with the ability that it needs and the setting that it shows.
NODE_ENTITIES = {
    "light": (Ability.LIGHT, "light"),
    "volume": (Ability.VOLUME, "volume"),
    "mic_gain": (Ability.MIC_GAIN, "mic_gain"),
    "brightness": (Ability.BRIGHTNESS, "brightness"),
    "mute": (Ability.MUTE, "mute"),
    "listen": (Ability.LISTEN, "listening"),
    "speaking": (Ability.SPEAK, "speaking"),
    "say": (Ability.SPEAK, "speaking"),
}


def node_entities(prefix: str, node: str) -> dict[str, Entity]:
    settings = prefix + topics.node(node, topics.SETTINGS)

    def control(name: str, template: str) -> Entity:
        command = prefix + topics.node_command(node, name)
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

    light = control("light", "") | {"state_topic": prefix + topics.node(node, topics.LIGHT)}
    del light["value_template"]
    colours = {
        "brightness": True,
        "supported_color_modes": ["rgb"],
        "effect": True,
        "effect_list": list(LIGHT_EFFECTS),
    }
    entities = {
        "light": entity(
            "light",
            "Light",
            "led-strip-variant",
            **light,
            schema="json",
            flash=False,
            transition=False,
            **colours,
        ),
        "volume": entity("number", "Volume", "volume-high", **dial("volume", 150)),
        "mic_gain": entity("number", "Mic gain", "microphone-settings", **dial("mic_gain", 150)),
        "brightness": entity("number", "Screen brightness", "brightness-6", **dial("brightness", 100)),
        "mute": entity(
            "switch", "Mute", "microphone-off", **control("mute", on_if("value_json.get('mute')"))
        ),
        "listen": entity(
            "switch",
            "Listen",
            "microphone",
            **control("ptt", on_if("value_json.get('listening')")),
            payload_on="start",
            payload_off="stop",
            state_on="ON",
            state_off="OFF",
        ),
        "speaking": entity(
            "binary_sensor",
            "Speaking",
            "account-voice",
            state_topic=settings,
            value_template=on_if("value_json.get('speaking')"),
        ),
        "say": entity(
            "notify",
            "Say",
            "bullhorn",
            command_topic=prefix + topics.command("say"),
            command_template=f"{{{{ {{'text': value, 'node': '{node}'}} | to_json }}}}",
        ),
    }
    statuses = [{"topic": prefix + topic} for topic in (topics.STATUS, topics.node(node, topics.STATUS))]
    for key, (_, setting) in NODE_ENTITIES.items():
        has_it = f"{{{{ 'online' if '\"{setting}\"' in value else 'offline' }}}}"
        entities[key]["availability"] = [*statuses, {"topic": settings, "value_template": has_it}]
    return entities
