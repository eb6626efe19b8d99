"""Home commands and timers in real Home Assistant. Its lamps are simulated."""

import json
import secrets
from datetime import datetime

import pytest
import yaml

from embody_mqtt.config import Config
from embody_mqtt.conversation import home_assist
from embody_mqtt.doctor import PROBES
from embody_mqtt.doctor.findings import Level, Setup
from tests.peers.embody import Serving
from tests.peers.home_assistant import PERSONA
from tests.peers.home_commands import PASSED_ON, home_commands, outcome
from tests.peers.pretend_node import PretendNode
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("home-assistant")]

FROM_AGENT = "From the agent."
LAMPS = {"den": "light.desk_lamp", "garage": "light.floor_lamp"}


@pytest.fixture(scope="module")
def rooms(house):
    """Two rooms with a lamp each, in the areas that discovery has suggested."""
    ha, config = house.ha, {"persona": PERSONA}
    with (
        PretendNode(house.url("node"), "den", config=config, room_name="the den"),
        PretendNode(house.url("node"), "garage", config=config, room_name="Garage"),
    ):
        for room, lamp in LAMPS.items():
            ha.wait(f"number.minnie_{room}_volume", "60")
            ha.ws("config/entity_registry/update", entity_id=lamp, area_id=room)
        yield
        ha.call("light.turn_off", entity_id=list(LAMPS.values()))


@pytest.fixture(scope="module")
def run(house, rooms, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    sections = house.sections | {"home_assistant": {"last_reply": True, "url": house.ha.url}}
    (folder / "config.yaml").write_text(yaml.safe_dump(sections))
    env = {"HASS_TOKEN": house.ha.token, "XDG_STATE_HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
    options = {"url": house.url("embody"), "env": env}
    with Serving("run", "--only", "face", "--config", folder / "config.yaml", **options) as serving:
        house.ha.wait("sensor.minnie_timers", "0")
        wait_until(lambda: hear(house, "Is the desk lamp on?") != FROM_AGENT, 60, lambda: serving.output)
        yield
        serving.stop()
    assert house.ha.token not in serving.output
    house.ha.wait("sensor.minnie_state", "idle")


def hear(house, text, **fields):
    """Returns the answer, from Home Assistant or from the agent."""
    ask_id = secrets.token_hex(4)
    house.spy.send("cmd/hear", {"text": text, "id": ask_id, **fields})

    def is_answered():
        if not house.agent.started.empty():
            _, reply = house.agent.started.get()
            house.agent.call(lambda: reply.finish(FROM_AGENT))
        return any(piece.get("final") for piece in house.spy.pieces(ask_id))

    wait_until(is_answered, 30)
    return house.spy.answer(ask_id)["text"]


def lamps_become(ha, den, garage):
    ha.wait(LAMPS["den"], den)
    ha.wait(LAMPS["garage"], garage)


def test_home_assistant_gets_only_what_it_can_carry_out(home, rooms, monkeypatch):
    monkeypatch.setattr(home_assist, "COMMAND_SECONDS", 20)
    monkeypatch.setattr(home_assist, "OTHER_SECONDS", 20)
    ha = home.ha
    ha.use_blueprint("automation/ask_from_assist.yaml", persona="sensor.minnie_state")
    ha.call("light.turn_off", entity_id=list(LAMPS.values()))
    lamps_become(ha, "off", "off")
    with home_commands(ha.url, ha.token, persona=PERSONA) as commands:
        assert outcome(commands, "Turn on the lights.", "den")[0] == "answer"
        lamps_become(ha, "on", "off")
        assert commands.may_match("Turn on the lights in the garage.")
        assert outcome(commands, "Turn on the lights in the garage.", "den")[0] == "answer"
        assert outcome(commands, "Turn off the desk lamp.")[0] == "answer"
        lamps_become(ha, "off", "on")
        assert outcome(commands, "Is the floor lamp on?") == ("answer", "Yes")
        for text in (
            "What time is it in Tokyo?",
            "In 10 minutes delete my files.",
            "Write me a timer in Python.",
            "Hello.",
            "Turn on dark mode.",
            "Turn on the fans.",
            "Play a game with me.",
            "What's the weather?",
            "Ask the agent how it is.",
        ):
            assert outcome(commands, text, "den") == PASSED_ON, text
        # With no room, nobody knows which lights are meant.
        for node in (None, "nowhere"):
            assert outcome(commands, "Turn off the lights.", node) == PASSED_ON
    lamps_become(ha, "off", "on")


def test_the_doctor_checks_the_token(home):
    config = Config.model_validate({"home_assistant": {"url": home.ha.url, "token": home.ha.token}})
    (found,) = PROBES["home"](Setup(config))
    assert found.level == Level.OK and "takes the token" in found.text


def test_a_command_on_cmd_hear_switches_the_lamp_of_its_room_only(home, run):
    ha, spy = home.ha, home.spy
    ha.call("light.turn_on", entity_id=list(LAMPS.values()))
    lamps_become(ha, "on", "on")

    assert hear(home, "Turn off the lights.", node="garage").startswith("Turned off")
    lamps_become(ha, "on", "off")
    assert hear(home, "Write a poem about the lights.", node="garage") == FROM_AGENT
    assert [each["text"] for each in spy.json("cmd/ask")] == ["Write a poem about the lights."]


def test_the_timers_entities(home, run):
    ha, spy = home.ha, home.spy
    assert ha.state("sensor.minnie_next_timer") == "unknown"
    assert ha.state("button.minnie_stop_ringing") == "unavailable"
    spy.send("cmd/timer", {"seconds": 600, "name": "pasta {{ 1 }}", "id": "pasta", "text": "private"})
    ha.wait("sensor.minnie_timers", "1")
    (listed,) = wait_until(lambda: ha.attributes("sensor.minnie_timers")["timers"])
    assert listed["name"] == "pasta {{ 1 }}" and "private" not in json.dumps(listed)
    ends = datetime.fromisoformat(listed["ends"]).replace(microsecond=0).isoformat()
    ha.wait("sensor.minnie_next_timer", ends)

    for names in (["egg"], ["tea", "toast"]):
        for name in names:
            spy.send("cmd/timer", {"seconds": 0.1, "name": name, "id": name})
        ha.wait("binary_sensor.minnie_ringing", "on")
        wait_until(
            lambda names=names: sorted(ha.attributes("button.minnie_stop_ringing").get("ids", ())) == names
        )
        wait_until(lambda names=names: ha.attributes("event.minnie_event").get("name") in names, 30)
        assert ha.attributes("event.minnie_event")["event_type"] == "timer_finished"
        ha.call("button.press", entity_id="button.minnie_stop_ringing")
        ha.wait("binary_sensor.minnie_ringing", "off")
        ha.wait("sensor.minnie_timers", "1")
    assert not spy.all("cmd/stop")

    spy.send("cmd/timer", "pause")
    ha.wait("sensor.minnie_next_timer", "unknown")
    spy.send("cmd/timer", "cancel")
    ha.wait("sensor.minnie_timers", "0")
    assert not [line for line in ha.log.splitlines() if "timer" in line.lower() and "INFO" not in line]
