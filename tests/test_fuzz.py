"""Random input on every topic and route, and input past each limit."""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import cache

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from embody_mqtt.agent.reporter import Reporter
from embody_mqtt.app.parts import PARTS
from embody_mqtt.app.rooms import RoomHost
from embody_mqtt.app.routing import Routing
from embody_mqtt.brains.brain import FunctionBrain
from embody_mqtt.brains.runner import Runner
from embody_mqtt.node.controls import Controls
from embody_mqtt.node.leds.strip import Strip
from embody_mqtt.node.node import Node
from embody_mqtt.node.saved import SavedSettings
from embody_mqtt.protocol.messages import EVENT_TYPES
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.relay.relay import Relay
from embody_mqtt.relay.server import Server
from embody_mqtt.transports.sound_card.loudspeaker import Loudspeaker
from embody_mqtt.transports.sound_card.microphone import Microphone
from embody_mqtt.transports.wyoming.assistant import Assistant
from embody_mqtt.voice.listening.wake_claims import Claim
from scripts.write_schemas import MODELS
from tests.peers.members import member
from tests.peers.spy import Spy
from tests.peers.strips import Wled
from tests.peers.waiting import wait_until

FIELDS = sorted({name for model in MODELS.values() for name in model.model_fields} | {"value", "muted"})
WORDS = [
    "",
    "working",
    "happy",
    "ON",
    "start",
    "nose",
    "image",
    "markdown",
    "approval",
    "desk",
    "touched",
    "\ud800",
]
SCALARS = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.sampled_from(WORDS)
)
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(FIELDS), inner, max_size=2),
    max_leaves=3,
)
PLAIN = ["status", "heartbeat", "roll", "state", "timers", "nodes/desk/status"]
KINDS = {topic.replace("<node>", "desk").replace("<id>", "one"): model for topic, model in MODELS.items()}
KINDS["nodes/desk/wake"] = Claim
SCHEMAS = {topic: model.model_json_schema() for topic, model in KINDS.items()}
TOPICS = [*PLAIN, *KINDS]
OF_TYPE = {
    "string": st.sampled_from(
        ["desk", "one", "Hello there.", "Set a timer for 1 second.", "Louder.", "", "가"]
    ),
    "boolean": st.booleans(),
    "integer": st.integers(-1, 101),
    "number": st.sampled_from([0, 0.5, 1, 100]),
    "null": st.none(),
}


def fitting(schema, definitions):
    """Values of the right shape, since random ones seldom get past the parser to a handler."""
    if "$ref" in schema:
        return fitting(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:
        return st.one_of([fitting(each, definitions) for each in schema["anyOf"]])
    if "enum" in schema:
        return st.sampled_from(schema["enum"])
    if "items" in schema:
        return st.lists(fitting(schema["items"], definitions), max_size=2)
    if "properties" in schema:
        fields = {name: fitting(each, definitions) for name, each in schema["properties"].items()}
        required = {name: fields.pop(name) for name in schema.get("required", ())}
        return st.fixed_dictionaries(required, optional=fields)
    return OF_TYPE.get(schema.get("type"), VALUES)


@cache
def payloads(target):
    own_fields = list(KINDS[target].model_fields) if target in KINDS else []
    objects = st.dictionaries(st.sampled_from(own_fields or FIELDS), VALUES, max_size=4)
    noise = st.binary(max_size=20) | st.sampled_from(WORDS[:-1]).map(str.encode) | objects.map(json.dumps)
    if target not in SCHEMAS:
        return noise
    shaped = fitting(SCHEMAS[target], SCHEMAS[target].get("$defs")).map(json.dumps)
    return st.booleans().flatmap(lambda is_shaped: shaped if is_shaped else noise)


@contextmanager
def whole_body(url, folder):
    """Every part of `embody run`, on a machine with no sound device, backlight or power switch."""
    assert set(PARTS) == {"face", "controls", "leds", "voice", "brain", "wyoming"}, "attach the new part here"
    with Wled() as wled, ExitStack() as parts:
        config = {
            "node": {"id": "desk", "backlight": str(folder), "allow_power_off": False},
            "face": {"port": 0},
            "leds": {"backend": "wled", "host": "127.0.0.1", "port": wled.port},
            "voice": {"provider": "system", "fallback": ["system"]},
            "agent": {"trust_anonymous_broker": True},
            "home_assistant": {"last_reply": True},
        }
        own = member(url, config=config)
        node, saved = Node(own), SavedSettings(None)
        Runner(own, Reporter(own, {}), FunctionBrain(str.upper))
        routing = Routing(own, None, parts)
        rooms = parts.enter_context(RoomHost(own.config, routing=routing))
        app = Relay(own, Server(own.config), rooms=rooms, keeper=routing.keeper).app
        parts.enter_context(rooms.make_room(node, Microphone(None), Loudspeaker(None)))
        parts.enter_context(Controls(node, saved))
        parts.enter_context(Strip(node, saved, routing.keeper))
        parts.enter_context(Assistant(own, routing.route))
        parts.enter_context(own)
        # Otherwise their commands would be refused before they reach a part.
        for ability in (Ability.SPEAK, Ability.LISTEN, Ability.VOLUME, Ability.MIC_GAIN, Ability.BRIGHTNESS):
            node.offer(ability)
        wait_until(lambda: own.seen)
        yield app


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_no_payload_on_any_topic_or_route_harms_a_member(mosquitto, tmp_path, caplog):
    with whole_body(mosquitto.url, tmp_path) as app, Spy(mosquitto.port) as spy:
        routes = [
            rule.rule.partition("<")[0] + "volume" * ("<" in rule.rule)
            for rule in app.url_map.iter_rules()
            if "POST" in rule.methods
        ]

        @settings(max_examples=1500, suppress_health_check=list(HealthCheck))
        @given(st.data())
        def fuzz(data):
            target = data.draw(st.sampled_from([*TOPICS, *routes]))
            payload = data.draw(payloads(target))
            if target in routes:
                # A room's routes get no session here.
                allowed = (400, 409) if target.startswith("/room/") else (200, 400)
                assert app.test_client().post(target, data=payload).status_code in allowed
            else:
                spy.send(target, payload)

        for event_type in EVENT_TYPES:
            spy.send("event", {"event_type": event_type})
        fuzz()
        # A well-formed report makes a member, which may outrank ours.
        spy.send("members/one", "")
        spy.send("cmd/state", {"state": "listening", "label": "still here", "source": "a"})
        spy.wait("label", "still here")
    assert not [record for record in caplog.records if record.exc_info], caplog.text[-3000:]


PAST_THE_LIMITS = """
import json, resource
from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol.commands import parse_command
resource.setrlimit(resource.RLIMIT_AS, (400_000_000, 400_000_000))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
file = {"media_type": "a/b", "data": "A" * 1_600_000}
for name, payload in [
    ("say", "x" * 32_769),
    ("ask", "가" * 11_000),
    ("mood", "x" * 4_000_000),
    ("show", "x" * 3_000_001),
    ("show", '{"a":' + "[" * 3_000_000),
    ("show", '{"a":' + "[" * 17 + "]" * 17 + "}"),
    ("ask", json.dumps({"text": "x", "attachments": [file, file]})),
    ("ask", json.dumps({"text": "x", "attachments": [{}] * 900_000})),
    ("conversation", json.dumps({"messages": [{}] * 700_000})),
    ("state", '{"state": "idle", "ttl": 1e9}'),
    ("state", '{"ttl": ' + "9" * 200_000 + "}"),
]:
    try:
        parse_command(name, payload.encode())
    except PayloadError as error:
        assert len(str(error)) < 500
    else:
        raise SystemExit(f"{name} took {payload[:40]}")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_input_past_each_limit_is_refused_under_a_memory_cap():
    done = subprocess.run([sys.executable, "-c", PAST_THE_LIMITS], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
