"""Discovery and the entities, in real Home Assistant on real Mosquitto with the shipped ACL."""

import json
import re
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest
import yaml

from embody_mqtt.bus.timing import STANDARD
from embody_mqtt.doctor import examine
from embody_mqtt.home_assistant.entities import Catalogue
from embody_mqtt.node.leds.looks import after_command
from embody_mqtt.node.node import Node
from embody_mqtt.protocol.commands import SetSleep, SetState
from embody_mqtt.protocol.messages import Snapshot, StoredSnapshot
from embody_mqtt.protocol.node import (
    LightState,
    PushToTalk,
    SetBrightness,
    SetLight,
    SetMicGain,
    SetMute,
    SetVolume,
)
from embody_mqtt.protocol.report import Rank
from embody_mqtt.protocol.vocabulary import Ability
from tests.peers.embody import embody
from tests.peers.hermes import PATIENCE, Hermes
from tests.peers.members import QUICK, config_for, member
from tests.peers.pretend_node import PretendNode
from tests.peers.scripted_model import REPLY, shell
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("home-assistant")]

AWKWARD = '{"text": "no"} {{ 1 + 1 }} \'quoted\'\nsecond line'
EVERYTHING = ("light", "volume", "mic_gain", "brightness", "mute", "listen", "speak")
RUN_PERSONA = """
import signal, sys
from tests.peers.members import QUICK, member
member(sys.argv[1], timing=QUICK, state="waiting", config={"persona": {"id": "cut", "name": "Cut"}}).start()
signal.pause()
"""


@contextmanager
def node(home, persona="minnie", abilities=EVERYTHING, **options):
    """Our own node, with dials that only remember."""
    config = {"persona": {"id": persona}, "node": {"id": "desk"}}
    ours = Node(member(home.url("node"), options.pop("rank", Rank.NEVER), config=config, **options))
    values = {"volume": 50, "mic_gain": 100, "brightness": 80, "mute": False, "light": LightState()}
    ours.set(listening=False, speaking=False, **{name: values[name] for name in values.keys() & abilities})
    for kind in (SetVolume, SetMicGain, SetBrightness):
        ours.on_command(kind, lambda command: ours.set(**{command.name: round(command.value)}))
    ours.on_command(SetMute, lambda command: ours.set(mute=command.mute))
    ours.on_command(PushToTalk, lambda command: ours.set(listening=command.action == "start"))
    ours.on_command(SetLight, lambda command: ours.set(light=after_command(ours.settings.light, command)))
    for ability in abilities:
        ours.offer(Ability(ability))
    with ours.member:
        yield ours


def test_the_personas_entities(home):
    ha, spy = home.ha, home.spy
    idle_face = ha.rest("/api/image_proxy/image.minnie_face")
    spy.send("cmd/state", {"state": "working", "tool": "web_search", "label": "unavailable"})
    for entity, state in {"state": "working", "tool": "web_search", "activity": "unavailable."}.items():
        ha.wait(f"sensor.minnie_{entity}", state)
    wait_until(lambda: ha.rest("/api/image_proxy/image.minnie_face") != idle_face)
    assert b"<svg" in idle_face and ha.state("binary_sensor.minnie_agent_connected") == "on"
    spy.send("cmd/state", "away")
    ha.wait("sensor.minnie_waiting_agent", "none")
    spy.send("cmd/state", {"state": "waiting", "source": "backup"})
    ha.wait("sensor.minnie_waiting_agent", "Backup")
    wait_until(lambda: int(ha.state("sensor.minnie_agents")) == len(json.loads(spy.latest("agents"))))
    spy.send("cmd/state", {"state": "away", "source": "backup"})

    for name, word, at_rest in (("mood", "playful", "neutral"), ("expression", "goofy", "idle")):
        for option in (word, at_rest):
            ha.call("select.select_option", entity_id=f"select.minnie_{name}", option=option)
            ha.wait(f"select.minnie_{name}", option)
    for action, state in (("on", "sleeping"), ("off", "idle")):
        ha.call(f"switch.turn_{action}", entity_id="switch.minnie_night_mode")
        ha.wait("sensor.minnie_state", state)
        ha.wait("switch.minnie_night_mode", action)
    assert ha.state("sensor.minnie_mood") == "neutral"

    for name, field in (("say", "text"), ("show", "content"), ("ask", "text")):
        ha.call("notify.send_message", entity_id=f"notify.minnie_{name}", message=AWKWARD)
        assert spy.wait_json(f"cmd/{name}") == {field: AWKWARD}
    text, reply = home.agent.started.get(timeout=10)
    home.agent.call(lambda: reply.write("가" * 9000))
    ha.call("button.press", entity_id="button.minnie_stop")
    ha.wait("sensor.minnie_last_reply", "가" * 254)
    assert text == AWKWARD and len(ha.attributes("sensor.minnie_last_reply")["text"]) == 2500


def test_an_approval_can_be_denied_but_no_entity_approves(home):
    given = []
    home.ha.wait("button.minnie_deny", "unavailable")
    home.agent.call(lambda: home.agent.questions.approval("rm x", given.append, 60))
    home.ha.wait("binary_sensor.minnie_needs_attention", "on")
    wait_until(lambda: home.ha.attributes("event.minnie_event").get("id") == home.spy.question()["id"])
    home.ha.call("button.press", entity_id="button.minnie_deny")
    home.ha.wait("binary_sensor.minnie_needs_attention", "off")
    assert given == ["deny"] and not [
        each for each in home.ha.rest("/api/states") if "approve" in each["entity_id"]
    ]


def test_the_box_asks_answers_a_question_and_shows_the_whole_answer(home):
    ha, agent, given = home.ha, home.agent, []
    long = "A line.\n" * 500 + AWKWARD

    def shown():
        return ha.attributes("sensor.minnie_answer")

    ha.call("text.set_value", entity_id="text.minnie_ask_box", value=AWKWARD)
    text, reply = agent.started.get(timeout=10)
    assert text == AWKWARD and not reply.ask.speak
    ha.wait("sensor.minnie_answer", "asking")
    agent.call(lambda: agent.questions.choice("Which?", ["Red", "Blue"], given.append, 60, reply.ask))
    wait_until(lambda: shown()["text"] == "Which?\n- Red\n- Blue")
    wait_until(lambda: ha.attributes("text.minnie_ask_box").get("question_id"))
    ha.call("text.set_value", entity_id="text.minnie_ask_box", value="blue")
    assert wait_until(lambda: given) == ["Blue"]
    agent.call(lambda: reply.finish(long))
    ha.wait("sensor.minnie_answer", "answered")
    wait_until(lambda: (shown()["asked"], shown()["text"]) == (AWKWARD, long))
    assert agent.started.empty()

    # The topic is cleared after a minute. The refusal shows that Home Assistant has come that far.
    home.spy.send("answers/ask-box", "", retain=True)
    home.spy.send("cmd/deny", "deny")
    wait_until(lambda: ha.attributes("event.minnie_refusal").get("error") == "there is no approval to deny")
    assert (ha.state("sensor.minnie_answer"), shown()["text"]) == ("answered", long)
    ha.wait("text.minnie_ask_box", "")

    ha.call("text.set_value", entity_id="text.minnie_ask_box", value="Again")
    _, second = agent.started.get(timeout=10)
    agent.call(lambda: second.fail("no credit"))
    wait_until(lambda: (ha.state("sensor.minnie_answer"), shown()["text"]) == ("failed", "no credit"))


def test_a_nodes_entities(home):
    ha = home.ha
    with node(home) as desk:
        ha.wait("number.minnie_desk_volume", "50")
        for name in ("volume", "mic_gain", "brightness"):
            ha.call("number.set_value", entity_id=f"number.minnie_desk_{name}", value=33)
            ha.wait(f"number.minnie_desk_{name}", "33")
        for name in ("listen", "mute"):
            ha.call("switch.turn_on", entity_id=f"switch.minnie_desk_{name}")
            ha.wait(f"switch.minnie_desk_{name}", "on")
        ha.call("switch.turn_off", entity_id="switch.minnie_desk_listen")
        ha.call("notify.send_message", entity_id="notify.minnie_desk_say", message=AWKWARD)
        home.spy.wait_json("cmd/say", text=AWKWARD, node="desk")
        desk.set(speaking=True)
        ha.wait("binary_sensor.minnie_desk_speaking", "on")
        ha.call("light.turn_on", entity_id="light.minnie_desk_light", rgb_color=[255, 0, 0], brightness=99)
        wanted = {"rgb_color": [255, 0, 0], "brightness": 99, "effect": "solid"}
        wait_until(lambda: wanted.items() <= ha.attributes("light.minnie_desk_light").items())

        ha.converse("turn off Minnie desk Mute")
        assert desk.settings.mute and not desk.settings.listening
        devices = {each["name"]: each for each in ha.ws("config/device_registry/list")}
        assert devices["Minnie desk"]["via_device_id"] == devices["Minnie"]["id"]

        time.sleep(1.5)
        with closing(sqlite3.connect(f"file:{ha.folder}/home-assistant_v2.db?mode=ro", uri=True)) as history:
            ours = "SELECT count(*) FROM states NATURAL JOIN (SELECT metadata_id FROM states_meta "
            ours += "WHERE entity_id LIKE '%minnie_desk%')"
            before = history.execute(ours).fetchone()
            for _ in range(20):
                home.spy.send("nodes/desk/level", {"rms": 0.1, "peak": 0.2})
                home.spy.send("roll", "test")
            time.sleep(1.5)
            assert history.execute(ours).fetchone() == before > (0,)
    ha.wait("number.minnie_desk_volume", "unavailable")


def test_a_room_names_its_device_and_area_but_not_its_entities(home):
    ha, persona = home.ha, {"persona": {"id": "rooms", "name": "Ada"}}

    def device(node):
        everything = ha.ws("config/device_registry/list")
        return next(each for each in everything if ["mqtt", f"embody:rooms:{node}"] in each["identifiers"])

    def area(node):
        names = {each["area_id"]: each["name"] for each in ha.ws("config/area_registry/list")}
        return names.get(device(node)["area_id"])

    with member(home.url("embody"), config=persona) as first:
        with (
            PretendNode(home.url("node"), "tab", config=persona, room_name="the reading nook"),
            PretendNode(home.url("node"), "room-1", config=persona, room_name="거실 {{ 1 }}"),
        ):
            ha.wait("number.rooms_tab_volume", "60")
            ha.wait("number.rooms_room_1_volume", "60")
            assert (device("tab")["name"], area("tab")) == ("Ada Reading nook", "Reading nook")
            assert (device("room-1")["name"], area("room-1")) == ("Ada 거실 {{ 1 }}", "거실 {{ 1 }}")
        with PretendNode(home.url("node"), "tab", config=persona, room_name="Study"):
            wait_until(lambda: device("tab")["name"] == "Ada Study")
            ha.wait("number.rooms_tab_volume", "60")
        ha.wait("number.rooms_tab_volume", "unavailable")
        assert first.is_directing

    # A director that never met the room announces it under its name all the same.
    with member(home.url("embody"), config={"persona": {"id": "rooms", "name": "Bea"}}):
        wait_until(lambda: device("tab")["name"].startswith("Bea"))
        assert device("tab")["name"] == "Bea Study"


def test_night_hides_no_missing_agent_and_a_persona_that_falls_silent_shows_nothing(home):
    with member(home.url("embody"), timing=QUICK, config={"persona": {"id": "silent"}}) as ours:
        home.ha.wait("sensor.silent_state", "away")
        ours.send(SetSleep(sleep=True))
        home.ha.wait("switch.silent_night_mode", "on")
        home.ha.wait("sensor.silent_state", "away")
        ours.send(SetState(state="working"))
        home.ha.wait("sensor.silent_state", "working")
        home.ha.wait("binary_sensor.silent_alive", "on")
        ours.loop.call(lambda: setattr(ours, "write", lambda *_, **__: None))
        ours.loop.call(lambda: setattr(ours, "_may_act", lambda: True))
        for entity in ("sensor.silent_state", "sensor.silent_tool", "binary_sensor.silent_alive"):
            home.ha.wait(entity, "unavailable")


def test_a_changed_announcement_does_not_wait_for_the_next_heartbeat(home):
    """An upgrade changes it as a new name does."""
    seldom = replace(STANDARD.scaled(100), roll_call=1, longest_back_off=1, settle=1.4, repair=0.1)
    for name in ("Ada", "Bea"):
        with member(home.url("embody"), timing=seldom, config={"persona": {"id": "named", "name": name}}):
            for entity, state in {"state": "away", "agents": "0"}.items():
                wait_until(lambda: shows(home.ha, f"sensor.named_{entity}", name, state), 30)  # noqa: B023


def shows(ha, entity, name, state):
    found = ha.state(entity) and ha.rest(f"/api/states/{entity}")
    return found and found["state"] == state and found["attributes"]["friendly_name"].startswith(name)


def test_the_sensors_go_on_when_a_director_of_the_first_release_takes_over(home):
    ha, persona = home.ha, {"id": "mixed"}
    with member(home.url("embody"), config={"persona": persona}):
        ha.wait("sensor.mixed_state", "away")
        ha.wait("sensor.mixed_mood", "neutral")
    catalogue = Catalogue(config_for(None, persona=persona))
    announced = json.loads(catalogue.payload(None, ["state", "mood"]))
    with Spy(home.broker.port, "", home.spy.login) as writer:
        writer.send("embody/mixed/snapshot", Snapshot(state="idle").encode(), retain=True)
        writer.send("embody/mixed/agents", "", retain=True)
        # As that release describes them.
        for key, word in {"state": "thinking", "mood": "happy"}.items():
            sensor = announced["components"][key]
            del sensor["value_template"], sensor["expire_after"], sensor["availability"]
            sensor["state_topic"] = f"embody/mixed/{key}"
            writer.send(sensor["state_topic"], word, retain=True)
        writer.send(catalogue.topic(None)[1:], json.dumps(announced), retain=True)
        writer.send("embody/mixed/status", "online", retain=True)
        ha.wait("sensor.mixed_state", "thinking")
        ha.wait("sensor.mixed_mood", "happy")


def test_a_power_cut_takes_the_persona_and_the_broker_but_not_home_assistant(home):
    ha, broker = home.ha, home.broker

    def alarms():
        return [note["message"] for note in ha.ws("persistent_notification/get")]

    with subprocess.Popen([sys.executable, "-c", RUN_PERSONA, home.url("embody")]) as persona:
        try:
            ha.wait("sensor.cut_state", "waiting", PATIENCE)
            ha.wait("sensor.cut_agents", "1")
            brief = {"state_sensor": "sensor.cut_state", "offline_for": {"seconds": 1}}
            ha.use_blueprint("automation/watchdog.yaml", **brief)
            broker.process.send_signal(signal.SIGUSR1)
            wait_until(broker.saved.exists, 30)
            broker.kill()
        finally:
            persona.kill()
    ha.wait("switch.cut_night_mode", "unavailable")
    broker.start()
    # The broker has it back, with no will: `status` is online.
    ha.wait("switch.cut_night_mode", "off", PATIENCE)
    broker.saved.unlink()
    for name in ("state", "mood", "tool", "activity", "agents", "waiting_agent"):
        ha.wait(f"sensor.cut_{name}", "unavailable")
    for name in ("alive", "agent_connected", "needs_attention"):
        ha.wait(f"binary_sensor.cut_{name}", "unavailable")
    wait_until(lambda: "Cut is offline." in alarms(), 30)

    with member(home.url("embody"), state="idle", config={"persona": {"id": "cut"}}):
        ha.wait("sensor.cut_state", "idle")
        wait_until(lambda: "Cut is offline." not in alarms(), 30)
        ha.clear()
    ha.call("persistent_notification.dismiss_all")
    ha.wait("sensor.minnie_state", "idle")


def test_restarts_lose_nothing_and_fire_nothing_and_uninstall_removes_all(home, tmp_path):
    ha = home.ha
    home.spy.send("cmd/touch", "nose")
    wait_until(lambda: ha.attributes("event.minnie_event").get("event_type") == "touched")
    last_event = ha.state("event.minnie_event")
    with node(home, "other", rank=Rank.RUN):
        ha.wait("number.other_desk_brightness", "80")
    ha.wait("sensor.other_state", "unavailable")

    # The screen is lost while Home Assistant is off, and the broker comes back empty.
    ha.stop()
    # What a broker that has a disk holds of a persona that died with it.
    catalogue = Catalogue(config_for(None, persona={"id": "dead"}))
    left_behind = {
        catalogue.topic(None)[1:]: catalogue.payload(None, catalogue.keys(None)),
        "embody/dead/status": "online",
        "embody/dead/snapshot": StoredSnapshot(state="working", agent=True).encode(),
    }
    with node(home, "other", abilities=("volume",), rank=Rank.RUN, timing=QUICK):
        time.sleep(QUICK.gone_after + 1)
        home.broker.kill()
        home.broker.start()
        with Spy(home.broker.port, "", home.spy.login) as writer:
            for topic, payload in left_behind.items():
                writer.send(topic, payload, retain=True)
        ha.start()
        ha.wait_running()
        ha.wait("switch.dead_night_mode", "off")
        assert (
            ha.state("sensor.dead_state") == ha.state("binary_sensor.dead_agent_connected") == "unavailable"
        )
        with Spy(home.broker.port, "", home.spy.login) as writer:
            writer.send(next(iter(left_behind)), "", retain=True)
        ha.wait("sensor.minnie_state", "idle")
        ha.wait("number.other_desk_volume", "50")
        wait_until(lambda: ha.state("number.other_desk_brightness") is None, 30)
        assert ha.state("event.minnie_event") == last_event

        config = tmp_path / "config.yaml"
        config.write_text("persona: {id: other}  # mine\n")
        assert (
            embody("uninstall", "home-assistant", "--config", config, url=home.url("embody")).returncode == 0
        )
        wait_until(
            lambda: not [each for each in ha.rest("/api/states") if ".other_" in each["entity_id"]], 30
        )
    assert yaml.safe_load(config.read_text())["home_assistant"] == {"enabled": False}


def test_real_hermes_alone_moves_the_sensors_and_answers_assist(home, tmp_path):
    ha = home.ha
    with Hermes(tmp_path, home.url("agent")) as hermes:
        hermes.install().gateway()
        ha.wait("sensor.assistant_state", "idle", PATIENCE)
        ha.use_blueprint("automation/ask_from_assist.yaml", persona="sensor.assistant_state")
        assert ha.converse("ask the agent go @narrate").endswith(REPLY)

        def history(entity):
            (rows,) = ha.rest(f"/api/history/period?filter_entity_id=sensor.assistant_{entity}")
            return {row["state"] for row in rows}

        wait_until(lambda: {"thinking", "working"} <= history("state") and "terminal" in history("tool"))

        # With default settings, a body may refuse what it may not approve.
        victim = hermes.workspace / "precious"
        victim.mkdir()
        hermes.model.scripts["wipe"] = shell(f"rm -rf {victim}")
        ha.call("text.set_value", entity_id="text.assistant_ask_box", value="go @wipe")
        ha.wait("button.assistant_deny", "unknown", PATIENCE)
        ha.call("button.press", entity_id="button.assistant_deny")
        ha.wait("sensor.assistant_answer", "answered", PATIENCE)
        assert ha.attributes("sensor.assistant_answer")["text"].endswith(REPLY) and victim.exists()
    ha.wait("sensor.assistant_state", "unavailable")


def test_the_doctor_warns_of_a_broker_that_lets_anyone_ask(home, mosquitto, monkeypatch):
    for url, is_open in ((mosquitto.url, True), (home.url("embody"), False)):
        monkeypatch.setenv("EMBODY_MQTT_URL", url)
        assert any("no login ask" in finding.text for _, finding in examine()) == is_open


def test_home_assistant_has_no_complaint(home):
    complaints = re.findall(
        r"(?m)^.*(?:WARNING|ERROR).*\[homeassistant.(?:components.mqtt|helpers.template|components.recorder).*",
        home.ha.log,
    )
    # It does say so when the broker goes away, and when a test calls an action with too much text.
    assert not [line for line in complaints if not re.search("onnect|for call_service", line)], json.dumps(
        complaints, indent=1
    )
    assert not [each for each in home.ha.ws("repairs/list_issues")["issues"] if each["domain"] == "mqtt"]
