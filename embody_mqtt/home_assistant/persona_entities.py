"""The entities of the persona's device."""

import json

from embody_mqtt.home_assistant import ask_box, timers
from embody_mqtt.home_assistant.components import Entity, entity, on_if
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.messages import EVENT_TYPES
from embody_mqtt.protocol.vocabulary import Expression, Mood, State

LAST_REPLY = "last_reply"

# When a director of an earlier release takes over, it points these two sensors at topics that hold a plain
# word. It gives no template, and Home Assistant then keeps ours.
_WORD_OR = "{{{{ value if value_json is not defined else ({}) }}}}".format
_MOOD = _WORD_OR("value_json.mood")
# That release's snapshot has no `agent`.
_HAS_AGENT = "value_json.get('agent', value_json.state != 'away')"
# Night mode has a switch of its own, and must not hide that there is no agent.
_STATE = _WORD_OR(f"'away' if value_json.state == 'sleeping' and not {_HAS_AGENT} else value_json.state")
_ONLINE_WHILE_DENIABLE = (
    "{% set asked = value_json.question %}"
    "{{ 'online' if asked and asked.kind != 'choice' and 'deny' in asked.choices else 'offline' }}"
)
_ASK_FROM_BOX = (
    f"{{{{ {{'id': '{ask_box.ID_PREFIX}' ~ now().strftime('%j%H%M%S%f'), 'text': value, 'speak': false, "
    "'keep': true, 'in_answer_to': this.attributes.get('question_id')} | to_json }}"
)
# The topic is cleared, and so holds no JSON, when a director of an earlier release takes over.
_AGENTS = "(value_json | default([]))"
_IN_NEED = f"{_AGENTS} | selectattr('needs_person') | map(attribute='name')"
_REFUSED = "{{ {'event_type': 'refused', 'topic': value_json.topic, 'error': value_json.error} | to_json }}"


def _from_box(*names: str) -> str:
    """The director clears the topic after a minute, and the entity then keeps what it has."""
    fields = ", ".join(f"'{name}': given.get('{name}')" for name in names)
    return f"{{% set given = value_json if value else this.attributes %}}{{{{ {{{fields}}} | to_json }}}}"


def persona_entities(prefix: str, pulse_seconds: int) -> dict[str, Entity]:
    def reads(topic: str, template: str | None = None) -> Entity:
        return {"state_topic": prefix + topic} | ({"value_template": template} if template else {})

    def tells(topic: str, template: str) -> Entity:
        return {"json_attributes_topic": prefix + topic, "json_attributes_template": template}

    def sends(name: str, text_as: str | None = None) -> Entity:
        # As JSON, or a message that starts with a brace would be read as the command's own fields.
        template = {"command_template": f"{{{{ {{'{text_as}': value}} | to_json }}}}"} if text_as else {}
        return {"command_topic": prefix + topics.command(name), **template}

    def available(topic: str, template: str) -> Entity:
        return {
            "availability": [
                {"topic": prefix + topics.STATUS},
                {"topic": prefix + topic, "value_template": template},
            ]
        }

    def shows(template: str, topic: str = topics.SNAPSHOT) -> Entity:
        """After a power cut, nobody is left to take back what the broker has stored.

        So a value counts only from the first heartbeat on, and only while the director repeats it.
        """
        is_beating = available(topics.HEARTBEAT, "online")
        return reads(topic, template) | is_beating | {"expire_after": pulse_seconds}

    # Blueprints find the persona's topics through this attribute.
    topic = tells(topics.INFO, json.dumps({"topic": prefix.rstrip("/")}))
    # A text that reads "unavailable" or "None" would be taken for that state.
    as_text = "{{{{ {0}[:254] ~ ('.' if {0} in ('unavailable', 'unknown', 'None') else '') }}}}".format
    whole_reply = tells(LAST_REPLY, "{{ value_json | to_json }}")
    return {
        "state": entity(
            "sensor",
            "State",
            "robot",
            **shows(_STATE),
            **topic,
            device_class="enum",
            options=list(State),
        ),
        # No enum, since that is how a blueprint's picker tells the State sensor from the others.
        "mood": entity("sensor", "Mood", "emoticon", **shows(_MOOD)),
        "tool": entity("sensor", "Tool", "tools", **shows(as_text("value_json.tool"))),
        "activity": entity("sensor", "Activity", "text-short", **shows(as_text("value_json.label"))),
        "agent_connected": entity(
            "binary_sensor",
            "Agent connected",
            "connection",
            **shows(on_if(_HAS_AGENT)),
            device_class="connectivity",
        ),
        "alive": entity(
            "binary_sensor",
            "Alive",
            "heart-pulse",
            **reads(topics.HEARTBEAT, "ON"),
            expire_after=pulse_seconds,
            entity_category="diagnostic",
        ),
        "needs_attention": entity(
            "binary_sensor",
            "Needs attention",
            "hand-wave",
            **shows(on_if("value_json.question or value_json.state == 'waiting'")),
        ),
        "agents": entity(
            "sensor",
            "Agents",
            "account-group",
            **shows(f"{{{{ {_AGENTS} | length }}}}", topics.AGENTS),
            **tells(topics.AGENTS, f"{{{{ {{'agents': {_AGENTS}}} | to_json }}}}"),
        ),
        "waiting_agent": entity(
            "sensor",
            "Waiting agent",
            "account-alert",
            **shows(
                f"{{% set names = {_IN_NEED} | join(', ') or 'none' %}}{as_text('names')}", topics.AGENTS
            ),
        ),
        "face": entity(
            "image",
            "Face",
            "face-agent",
            image_topic=prefix + topics.PORTRAIT,
            content_type="image/svg+xml",
        ),
        "set_mood": entity(
            "select",
            "Set mood",
            "emoticon",
            id="mood",
            **reads(topics.SNAPSHOT, "{{ value_json.mood }}"),
            **sends("mood"),
            options=list(Mood),
        ),
        "expression": entity(
            "select",
            "Expression",
            "drama-masks",
            **reads(topics.SNAPSHOT, "{{ value_json.expression }}"),
            **sends("expression"),
            options=list(Expression),
        ),
        "night_mode": entity(
            "switch",
            "Night mode",
            "weather-night",
            **reads(topics.SNAPSHOT, on_if("value_json.sleep")),
            **sends("sleep"),
        ),
        "stop": entity("button", "Stop", "stop", **sends("stop"), payload_press="stop"),
        "deny": entity(
            "button",
            "Deny",
            "cancel",
            **sends("deny"),
            **available(topics.SNAPSHOT, _ONLINE_WHILE_DENIABLE),
            payload_press="deny",
        ),
        "say": entity("notify", "Say", "bullhorn", **sends("say", "text")),
        "ask": entity("notify", "Ask", "chat-question", **sends("ask", "text")),
        # It is empty again as soon as the persona moves.
        "ask_box": entity(
            "text",
            "Ask box",
            "chat-question",
            **sends("ask"),
            **reads(topics.SNAPSHOT, "{{ '' }}"),
            **tells(ask_box.TOPIC, _from_box("question_id")),
            command_template=_ASK_FROM_BOX,
            optimistic=True,
        ),
        "answer": entity(
            "sensor",
            "Answer",
            "message-reply-text",
            **reads(ask_box.TOPIC, "{{ value_json.status if value else this.state }}"),
            **tells(ask_box.TOPIC, _from_box("asked", "text")),
        ),
        "refusal": entity(
            "event",
            "Refusal",
            "alert-circle-outline",
            **reads(topics.ERRORS, _REFUSED),
            event_types=["refused"],
            entity_category="diagnostic",
        ),
        "show": entity("notify", "Show", "monitor", **sends("show", "content")),
        "event": entity("event", "Event", "flash", **reads(topics.EVENT), event_types=list(EVENT_TYPES)),
        "timers": entity(
            "sensor",
            "Timers",
            "timer-outline",
            **reads(topics.TIMERS, timers.COUNT),
            **tells(topics.TIMERS, timers.LISTED),
        ),
        "next_timer": entity(
            "sensor",
            "Next timer",
            "timer-sand",
            **reads(topics.TIMERS, timers.NEXT_END),
            device_class="timestamp",
        ),
        "ringing": entity(
            "binary_sensor", "Ringing", "bell-ring", **reads(topics.TIMERS, on_if(timers.ANY_RINGS))
        ),
        "stop_ringing": entity(
            "button",
            "Stop ringing",
            "bell-off",
            **sends("timer"),
            **tells(topics.TIMERS, timers.RINGING_IDS),
            command_template=timers.END_RINGING,
            **available(topics.TIMERS, timers.ONLINE_WHILE_RINGING),
        ),
        LAST_REPLY: entity(
            "sensor",
            "Last reply",
            "message-text",
            **reads(LAST_REPLY, as_text("value_json.text")),
            **whole_reply,
        ),
    }
