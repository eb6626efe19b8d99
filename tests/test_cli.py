"""The real `embody` command against real brokers."""

import json
import re
import signal
import socket
import subprocess

import httpx
import pytest

from tests.peers.brokers import Broker, free_port, is_listening
from tests.peers.embody import Running, Serving, embody, refusal
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until


def wait_face(serving, timeout=20, **fields):
    with httpx.Client(base_url=serving.address, trust_env=False) as client:
        wait_until(
            lambda: fields.items() <= client.get("/state.json").json().items(),
            timeout,
            lambda: client.get("/state.json").text,
        )


def status(**options):
    return json.loads(embody("status", "--json", **options).stdout)


def test_with_no_configuration_run_is_a_whole_system():
    """The only test on the default ports."""
    assert not is_listening(18830) and not is_listening(8830), "stop your own `embody run` first"
    with Running("run") as run:
        run.wait_for("http://127.0.0.1:8830/")
        assert "18830 (embedded)" in run.output
        with Serving() as second:
            assert "already running" in second.output
            assert embody("mood", " Happy ", "--ttl", 60).returncode == 0
            wait_face(second, mood="happy")
            kinds = sorted(each["kind"] for each in status()["members"].values())
            assert kinds == ["node", "node", "relay", "relay"]
        assert run.stop(signal.SIGINT) == 0 and "Traceback" not in run.output


def test_runs_that_borrowed_the_demos_broker_start_their_own(tmp_path):
    port = free_port()
    (tmp_path / "sitecustomize.py").write_text(
        f"import embody_mqtt.config.mqtt\nembody_mqtt.config.mqtt.EMBEDDED_PORT = {port}\n"
    )
    env = {"PYTHONPATH": str(tmp_path)}
    with Serving("demo", env=env) as demo, Serving(env=env) as first, Serving(env=env) as second:
        assert f"{port} (embedded)" in demo.output
        assert "already running" in first.output and "already running" in second.output
        assert demo.stop() == 0
        wait_until(lambda: is_listening(port))
        with Spy(port) as spy:
            spy.wait("status", "online", timeout=30)
            spy.send("cmd/state", {"state": "working"})
            for run in (first, second):
                wait_face(run, state="working")
        for run in (first, second):
            assert run.stop() == 0 and "Traceback" not in run.output, run.output


def test_sleep_outlives_a_restart(mosquitto):
    with Spy(mosquitto.port) as spy:
        with Serving(url=mosquitto.url) as run:
            wait_face(run, state="away")
            spy.send("cmd/sleep", "ON")
            wait_face(run, sleep=True)
            assert run.stop() == 0
        spy.wait("status", "offline")
    mosquitto.kill()
    mosquitto.start()
    with Serving(url=mosquitto.url) as run:
        wait_face(run, sleep=True)


def test_run_waits_for_a_missing_broker_and_short_commands_do_not(tmp_path):
    broker = Broker.mosquitto(tmp_path)
    for command in (["status"], ["watch"], ["mood", "happy"], ["record", tmp_path / "session.jsonl"]):
        assert str(broker.port) in refusal(*command, url=broker.url)
    assert not (tmp_path / "session.jsonl").exists()
    with Serving(url=broker.url) as run:
        wait_face(run, state="lost")
        with broker:
            wait_face(run, state="away")
            assert run.stop() == 0
        assert run.output.count("cannot reach") == 1 and "Traceback" not in run.output, run.output


def test_a_wrong_password_is_one_line_without_the_password(tmp_path):
    passwords = tmp_path / "passwords"
    subprocess.run(
        ["mosquitto_passwd", "-b", "-c", passwords, "me", "right"], check=True, capture_output=True
    )
    # Started by root, Mosquitto would become a user that cannot read the file.
    with Broker.mosquitto(tmp_path, f"user root\npassword_file {passwords}") as broker:
        for command in (["run", "--port", free_port()], ["status"]):
            line = refusal(*command, url=f"mqtt://me:hunter2@127.0.0.1:{broker.port}")
            assert "password" in line and "hunter2" not in line


def test_a_taken_port_and_bad_arguments_are_one_line(mosquitto):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"{port}: Address already in use" in refusal("run", "--port", port, url=mosquitto.url)
    assert "face" in refusal("run", "--only", "fcae", url=mosquitto.url)
    assert "'happy'" in refusal("mood", "hapy", url=mosquitto.url)
    assert "offline" in refusal("mood", "happy", url=mosquitto.url)


def test_status_and_watch_never_take_leftovers_for_the_truth(mosquitto):
    with Spy(mosquitto.port) as spy, Serving(url=mosquitto.url) as run:
        wait_face(run, state="away")
        spy.send("cmd/state", {"state": "working", "tool": "terminal"})
        with Running("watch", url=mosquitto.url) as watch:
            watch.wait_for("terminal")
            assert status(url=mosquitto.url)["snapshot"]["tool"] == "terminal"
            assert "working" in embody("status", url=mosquitto.url).stdout
            run.stop(signal.SIGKILL)
            wait_until(lambda: watch.output.endswith("lost\n"))
            assert watch.stop(signal.SIGINT) == 0
        # As a broker with persistence has it after a power cut.
        spy.send("status", "online", retain=True)
        assert spy.retained()["state"] == "working"
        assert status(url=mosquitto.url) == {
            "persona": "assistant",
            "status": "offline",
            "snapshot": None,
            "agents": [],
            "members": {},
        }


@pytest.mark.slow
def test_the_demo_plays_then_echoes_and_leaves_the_real_persona_alone(mosquitto):
    with Spy(mosquitto.port, prefix="") as spy, Serving("demo", url=mosquitto.url) as demo:
        wait_face(demo, state="working")
        demo.type("I love you ❤️")
        wait_face(demo, timeout=60, state="speaking", mood="loving")
        demo.wait_for("echo     I love you ❤️")
        assert "--brain NAME" in demo.output
        demo.process.stdin.close()
        wait_face(demo, state="idle", mood="neutral")
        assert demo.stop() == 0
        assert all(topic.startswith("embody/assistant-demo/") for topic, _ in spy.messages)


def test_verbose_logs_each_turn_without_secrets_and_words_need_no_quotes(mosquitto, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(
        "agent: {trust_anonymous_broker: true}\nface: {history: 0}\nstt: {api_key: open.sesame}"
    )
    options = ("--verbose", "--only", "face", "--brain", "echo", "--config", config)
    with Spy(mosquitto.port) as spy, Serving("run", *options, url=mosquitto.url) as run:
        spy.wait_for_agent()
        asked = embody("ask", "is", "it", "--no-speak", "open.sesame", "or", "sk-123", url=mosquitto.url)
        assert asked.stdout == "is it open.sesame or sk-123\n", asked
        run.wait_for(" done\n")
        assert re.findall(r"turn \w{8} (.*)", run.output) == [
            "asked: is it *** or sk-***",
            "route: the agent",
            "answer: is it *** or sk-***",
            "done",
        ]
        spy.send("nodes/den/heard", {"text": "What time is it?"})
        spy.send("cmd/hear", {"id": "clock", "text": "What time is it?", "node": "den"})
        run.wait_for("turn clock done")
        spy.send("nodes/den/turn", {"id": "clock", "timings": {"first_sound": 0.25}})
        spy.send("nodes/den/turn", {"id": "um", "dropped": "nobody spoke"})
        spy.send("reply", {"id": "bad", "seq": 1, "text": "", "final": True, "error": "no\n\x1b[2Jmodel"})
        for line in (
            "clock heard in den: What time is it?",
            "clock route: the everyday commands",
            "clock time: 0.25 s for first sound",
            "um dropped in den: nobody spoke",
            "bad failed: no [2Jmodel",
        ):
            run.wait_for(f"embody: turn {line}\n")
        assert run.stop() == 0 and "sesame" not in run.output and "Traceback" not in run.output
    assert embody("say", "--dry-run", "Dinner", "is ready.").stdout == "Dinner is ready.\n"
