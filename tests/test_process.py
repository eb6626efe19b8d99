"""Which members `embody run` has on the bus, and what it loads and prints."""

import os
import pty
import subprocess
from pathlib import Path

import httpx

from embody_mqtt.bus.client import Client
from embody_mqtt.protocol.commands import Stop
from embody_mqtt.protocol.vocabulary import Ability
from tests.peers.brokers import free_port
from tests.peers.embody import PROGRAM, Serving, embody
from tests.peers.members import config_for, member
from tests.peers.spy import Spy
from tests.peers.strips import Wled
from tests.peers.waiting import wait_until


def test_a_brain_shares_the_process_and_the_node_stands_apart(mosquitto, tmp_path):
    config = tmp_path / "config.yaml"
    with Wled() as wled, Spy(mosquitto.port) as spy:
        config.write_text(
            "node: {id: desk, name: the study}\nagent: {trust_anonymous_broker: true}\n"
            f"leds: {{backend: wled, host: 127.0.0.1, port: {wled.port}}}"
        )
        options = ("--only", "face,leds", "--brain", "echo", "--config", config)
        with Serving("run", *options, url=mosquitto.url) as run:
            spy.wait("nodes/desk/status", "online", timeout=30)
            spy.wait("agent", "ON")
            agent, node = sorted(spy.members().values(), key=lambda each: each["kind"])
            assert (agent["rank"], agent["abilities"], agent.get("node")) == (4, ["ask", "hear"], None)
            assert (node["rank"], node["abilities"], node["node"]) == (0, ["light"], "desk")
            assert embody("ask", "hello", url=mosquitto.url).stdout == "hello\n"
            assert "(node desk, the study)" in embody("status", url=mosquitto.url).stdout
            assert run.stop() == 0 and "Traceback" not in run.output
        left = spy.retained()
        assert left["status"] == left["nodes/desk/status"] == "offline" and left["agent"] == "OFF"
        assert not [topic for topic in left if topic.startswith("members/")]


def test_a_face_alone_offers_rooms_and_loads_nothing_for_them(mosquitto):
    with Spy(mosquitto.port) as spy, Serving("run", "--only", "face", url=mosquitto.url) as run:
        assert httpx.get(f"{run.address}/config", trust_env=False).json()["rooms"]["why_not"] is None
        spy.wait("status", "online", timeout=30)
        assert [each["kind"] for each in spy.members().values()] == ["relay"]
        mapped = Path(f"/proc/{run.process.pid}/maps").read_text()
        assert not [name for name in ("numpy", "onnxruntime", "ctranslate2", "portaudio") if name in mapped]


def test_the_qr_code_is_for_a_terminal_only(mosquitto, tmp_path):
    # The face stays on this machine, where it has no code of its own.
    (tmp_path / "sitecustomize.py").write_text(
        "from embody_mqtt.relay.server import Server\nServer.qr_code = lambda _: 'THE CODE'\n"
    )
    env = {"PYTHONPATH": str(tmp_path), "EMBODY_MQTT_URL": mosquitto.url}
    with Serving("run", "--only", "face", env=env) as piped:
        piped.wait_for("brain")
        assert piped.stop() == 0 and "THE CODE" not in piped.output
    ours, theirs = pty.openpty()
    argv = [PROGRAM, "run", "--only", "face", "--port", str(free_port())]
    with (
        open(ours) as terminal,  # noqa: PTH123
        subprocess.Popen(argv, env=os.environ | env, stdin=subprocess.DEVNULL, stdout=theirs) as run,
    ):
        os.close(theirs)
        try:
            assert "THE CODE\n" in terminal
        finally:
            run.terminate()


def test_a_brains_offer_leaves_the_faces_in_place(mosquitto):
    with member(mosquitto.url) as shared:
        shared.offer(Ability.BROWSER_VOICE)
        shared.update(abilities=(Ability.ASK,))
        wait_until(lambda: shared.roster.best(Ability.ASK) and shared.roster.best(Ability.BROWSER_VOICE))
        shared.update(abilities=())
        wait_until(lambda: not shared.roster.best(Ability.ASK))
        assert shared.roster.best(Ability.BROWSER_VOICE)


def test_a_handler_leaves_with_its_owner(broker, spy):
    left, stayed = [], []
    with member(broker.url) as long_lived:
        wait_until(lambda: long_lived.seen)
        long_lived.on_command(Stop, stayed.append)
        with (
            long_lived.on("cmd/stop", lambda *_: left.append("topic")),
            long_lived.on_command(Stop, lambda _: left.append("command")),
            long_lived.follow(lambda _: left.append("snapshot")),
        ):
            spy.send("cmd/stop", "{}")
            spy.send("cmd/state", "thinking")
            wait_until(lambda: len(left) == 3)
        spy.send("cmd/stop", "{}")
        spy.send("cmd/state", "working")
        wait_until(lambda: long_lived.seen[-1] == "working")
        assert len(stayed) == 2 and sorted(left) == ["command", "snapshot", "topic"]


def test_a_client_can_repeat_its_questions(broker, spy):
    with member(broker.url) as running, Client(config_for(broker.url)) as client:
        spy.wait("status", "online")
        for _ in range(2):
            client.require_members()
            assert list(client.roll_call().members) == [running.id]
            assert client.stored("info").keys() == {"info"}
        wait_until(lambda: not client._mirror.followers and len(client._routes) == 3)
