"""Random input on every topic and route, and input past each limit."""

import json
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from embody_mqtt.agent.reporter import Reporter
from embody_mqtt.brains.brain import FunctionBrain
from embody_mqtt.brains.runner import Runner
from embody_mqtt.node.leds.strip import Strip
from embody_mqtt.node.node import Node
from embody_mqtt.node.saved import SavedSettings
from embody_mqtt.relay.relay import Relay
from embody_mqtt.relay.server import Server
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
PLAIN = ["status", "heartbeat", "roll", "state", "nodes/desk/status", "nodes/desk/heard", "nodes/desk/wake"]
TOPICS = [*PLAIN, *(topic.replace("<node>", "desk").replace("<id>", "one") for topic in MODELS)]


def payloads(fields):
    objects = st.dictionaries(st.sampled_from(fields), VALUES, max_size=4)
    return (
        st.binary(max_size=20)
        | objects.map(lambda each: json.dumps(each).encode())
        | st.sampled_from(WORDS[:-1]).map(str.encode)
    )


def test_no_payload_on_any_topic_or_route_harms_a_member(mosquitto, caplog):
    with Wled() as wled:
        leds = {"backend": "wled", "host": "127.0.0.1", "port": wled.port}
        config = {
            "node": {"id": "desk"},
            "face": {"port": 0},
            "leds": leds,
            "agent": {"trust_anonymous_broker": True},
        }
        presence = member(mosquitto.url, config=config | {"home_assistant": {"last_reply": True}})
        Runner(presence, Reporter(presence, {}), FunctionBrain(str.upper))
        app = Relay(presence, Server(presence.config)).app
        routes = [
            rule.rule.partition("<")[0] + "volume" * ("<" in rule.rule)
            for rule in app.url_map.iter_rules()
            if "POST" in rule.methods
        ]
        with Strip(Node(presence), SavedSettings(None)), presence, Spy(mosquitto.port) as spy:
            wait_until(lambda: presence.seen)

            @settings(max_examples=1500, suppress_health_check=list(HealthCheck))
            @given(st.data())
            def fuzz(data):
                target = data.draw(st.sampled_from([*TOPICS, *routes]))
                payload = data.draw(
                    payloads(list(MODELS[target].model_fields) if target in MODELS else FIELDS)
                )
                if target in routes:
                    assert app.test_client().post(target, data=payload).status_code in (200, 400)
                else:
                    spy.send(target, payload)

            fuzz()
            spy.send("cmd/state", {"state": "listening", "label": "still here"})
            spy.wait("state", "listening")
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
