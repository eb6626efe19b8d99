"""Writes docs/schemas.json, the JSON Schema of each topic's payload: python -m scripts.write_schemas"""

import json
from pathlib import Path

from pydantic.json_schema import models_json_schema

from embody_mqtt.protocol import messages, node
from embody_mqtt.protocol.aside import AnyReply
from embody_mqtt.protocol.catalogue import PERSONA_COMMANDS
from embody_mqtt.protocol.report import Report
from embody_mqtt.protocol.timers import Timer

FILE = Path(__file__).parents[1] / "docs" / "schemas.json"
MODELS = {
    "snapshot": messages.StoredSnapshot,
    "agents (each item)": messages.AgentStatus,
    "info": messages.Info,
    "reply": AnyReply,
    "event": messages.Event,
    "errors": messages.Refusal,
    "answers/<id>": messages.KeptAnswer,
    "timers (each item)": Timer,
    "members/<id>": Report,
    "nodes/<node>/settings": node.Settings,
    "nodes/<node>/light": node.LightState,
    "nodes/<node>/level": node.Level,
    "nodes/<node>/heard": node.Caption,
    "nodes/<node>/said": node.Caption,
    "nodes/<node>/turn": node.TurnNote,
    **{f"cmd/{name}": model for name, model in PERSONA_COMMANDS.items()},
    **{f"nodes/<node>/cmd/{name}": model for name, model in node.NODE_COMMANDS.items()},
}


def schemas() -> dict[str, object]:
    references, definitions = models_json_schema([(model, "validation") for model in MODELS.values()])
    topics = {topic: references[model, "validation"] for topic, model in MODELS.items()}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", "topics": topics, **definitions}


if __name__ == "__main__":
    FILE.write_text(json.dumps(schemas(), indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
