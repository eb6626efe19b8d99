"""The blueprints that tie the persona to the house, in real Home Assistant.

Lamps, players and the mute switch are stand-ins.
People, the satellite and outages are states set by a test.
"""

import json
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import pytest
import yaml

from embody_mqtt.config import Config
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("home-assistant")]

STATE, MOOD, NIGHT = "sensor.minnie_state", "sensor.minnie_mood", "switch.minnie_night_mode"
DESK_LAMP, FLOOR_LAMP, MUTE = "light.desk_lamp", "light.floor_lamp", "switch.hall_mute"
PLAYERS = ["media_player.radio", "media_player.television", "media_player.turntable"]
OWN_COLOUR = [10, 20, 30]
HOUR = 3600
RGB = {
    word: list(bytes.fromhex(colour[1:]))
    for colours in Config().palette().values()
    for word, colour in colours.items()
}


@pytest.fixture
def ha(home):
    yield home.ha
    home.ha.clear()
    home.spy.send("cmd/mood", "neutral")
    home.spy.send("cmd/sleep", "OFF")
    if home.ha.state(MUTE) == "on":
        home.ha.call("switch.turn_off", entity_id=MUTE)
    home.spy.send("cmd/state", "away")
    for entity, state in {STATE: "idle", MOOD: "neutral", NIGHT: "off", MUTE: "off"}.items():
        home.ha.wait(entity, state)


@pytest.fixture
def become(home):
    def become(state):
        home.spy.send("cmd/state", {"state": "away" if state == "idle" else state, "ttl": 600})
        home.ha.wait(STATE, state)

    return become


def put(ha, entity, state):
    ha.rest(f"/api/states/{entity}", {"state": state})


@contextmanager
def outage(ha, entity):
    before = ha.rest(f"/api/states/{entity}")
    put(ha, entity, "unavailable")
    try:
        yield
    finally:
        ha.rest(f"/api/states/{entity}", before)


def wait_for(read, expected):
    wait_until(lambda: read() == expected, 30, lambda: f"it is {read()}, not {expected}")


def wait_done(ha, automation):
    wait_for(lambda: ha.attributes(automation)["current"], 0)


def wait_colour(ha, light, colour):
    wait_for(lambda: ha.attributes(light).get("rgb_color"), colour)


def wait_volumes(ha, *volumes):
    wait_for(lambda: tuple(ha.attributes(player)["volume_level"] for player in PLAYERS), volumes)


def clock(seconds):
    return f"{datetime.now(UTC) + timedelta(seconds=seconds):%H:%M:%S}"


def mirror(ha, light, **inputs):
    path = "automation/mirror_on_light.yaml"
    return ha.use_blueprint(path, state_sensor=STATE, mood_sensor=MOOD, light=light, **inputs)


def light_desk_lamp(ha):
    ha.call("light.turn_on", entity_id=DESK_LAMP, rgb_color=OWN_COLOUR, brightness=40)
    wait_colour(ha, DESK_LAMP, OWN_COLOUR)


def duck(ha, **inputs):
    for player, volume in zip(PLAYERS, (0.8, 0.4, 0.5), strict=True):
        ha.call("media_player.volume_set", entity_id=player, volume_level=volume)
    wait_volumes(ha, 0.8, 0.4, 0.5)
    return ha.use_blueprint("automation/duck_media.yaml", state_sensor=STATE, players=PLAYERS, **inputs)


def night(ha, starts, ends, **inputs):
    path = "automation/night_and_presence.yaml"
    return ha.use_blueprint(path, night_switch=NIGHT, night_starts=starts, night_ends=ends, **inputs)


def alarms(ha):
    notes = ha.ws("persistent_notification/get")
    return [note["message"] for note in notes if note["notification_id"].startswith("embody_watchdog")]


def test_the_light_has_the_default_palette():
    text = (Path(__file__).parents[1] / "ha_blueprints/automation/mirror_on_light.yaml").read_text()
    variables = yaml.safe_load(text.replace("!input ", ""))["variables"]
    at_rest = ("idle", "away", "sleeping", "neutral")
    expected = {word: colour for word, colour in RGB.items() if word not in at_rest}
    assert variables["state_colours"] | variables["mood_colours"] == expected


def test_each_picker_of_the_persona_offers_only_its_state(ha):
    pickers = [
        each["selector"]["entity"]["filter"]
        for file in (Path(__file__).parents[1] / "ha_blueprints").glob("*/*.yaml")
        for name, each in yaml.safe_load(file.read_text().replace("!input ", ""))["blueprint"][
            "input"
        ].items()
        if name in ("persona", "state_sensor")
    ]
    assert pickers == [{"integration": "mqtt", "domain": "sensor", "device_class": "enum"}] * 9
    assert [
        each["entity_id"]
        for each in ha.rest("/api/states")
        if each["entity_id"].startswith("sensor.minnie") and each["attributes"].get("device_class") == "enum"
    ] == [STATE]


def test_lights_follow_the_persona_and_are_put_back_after_quick_changes(home, ha, become):
    light_desk_lamp(ha)
    automations = [mirror(ha, DESK_LAMP), mirror(ha, FLOOR_LAMP)]
    become("thinking")
    wait_colour(ha, FLOOR_LAMP, RGB["thinking"])
    home.spy.send("cmd/mood", "loving")
    become("idle")
    wait_colour(ha, DESK_LAMP, RGB["loving"])
    home.spy.send("cmd/mood", "neutral")
    for state in ("working", "idle", "speaking", "idle", "listening", "idle"):
        become(state)
    for automation in automations:
        wait_done(ha, automation)
    wait_colour(ha, DESK_LAMP, OWN_COLOUR)
    assert ha.attributes(DESK_LAMP)["brightness"] == 40
    ha.wait(FLOOR_LAMP, "off")
    assert ha.state("scene.embody_before_desk_lamp") is None


def test_a_light_sits_out_a_blink_but_not_a_lasting_outage(ha, become):
    light_desk_lamp(ha)
    patient, hasty = mirror(ha, DESK_LAMP, patience=120), mirror(ha, FLOOR_LAMP, patience=1)
    become("working")
    wait_colour(ha, FLOOR_LAMP, RGB["working"])
    with outage(ha, STATE):
        ha.wait(FLOOR_LAMP, "off")
        assert ha.attributes(DESK_LAMP)["rgb_color"] == RGB["working"]
    wait_colour(ha, FLOOR_LAMP, RGB["working"])
    become("idle")
    wait_done(ha, patient)
    wait_done(ha, hasty)
    wait_colour(ha, DESK_LAMP, OWN_COLOUR)


def test_a_light_stays_as_someone_set_it_and_dark_at_night(home, ha, become):
    light_desk_lamp(ha)
    automations = [mirror(ha, DESK_LAMP), mirror(ha, FLOOR_LAMP)]
    become("thinking")
    for lamp in (DESK_LAMP, FLOOR_LAMP):
        wait_colour(ha, lamp, RGB["thinking"])
    ha.call("light.turn_off", entity_id=DESK_LAMP)
    # One of the persona's own colours, so only Home Assistant's record of who did it tells.
    ha.call("light.turn_on", entity_id=FLOOR_LAMP, rgb_color=RGB["sad"])
    ha.wait(DESK_LAMP, "off")
    wait_colour(ha, FLOOR_LAMP, RGB["sad"])
    become("working")
    wait_for(lambda: [ha.state(f"scene.embody_before_{name}_lamp") for name in ("desk", "floor")], [None] * 2)
    become("idle")
    for automation in automations:
        wait_done(ha, automation)
    assert (ha.state(DESK_LAMP), ha.attributes(FLOOR_LAMP)["rgb_color"]) == ("off", RGB["sad"])

    # The next turn borrows them again, until night mode begins.
    become("thinking")
    wait_colour(ha, DESK_LAMP, RGB["thinking"])
    home.spy.send("cmd/sleep", "ON")
    ha.wait(DESK_LAMP, "off")
    wait_colour(ha, FLOOR_LAMP, RGB["sad"])
    ha.call("automation.turn_off", entity_id=automations[1])
    ha.call("light.turn_off", entity_id=FLOOR_LAMP)
    ha.wait(FLOOR_LAMP, "off")
    at_night = mirror(ha, FLOOR_LAMP, at_night=True)
    become("working")
    wait_colour(ha, FLOOR_LAMP, RGB["working"])
    wait_done(ha, automations[0])
    assert ha.state(DESK_LAMP) == "off"
    home.spy.send("cmd/state", "away")
    wait_done(ha, at_night)
    ha.wait(FLOOR_LAMP, "off")


def test_each_player_gets_its_own_volume_back_after_overlapping_turns(ha, become):
    automation = duck(ha, share=25, pause=0.5)
    for state in ("listening", "thinking", "speaking", "idle", "listening"):
        become(state)
    wait_volumes(ha, 0.2, 0.1, 0.5)
    become("idle")
    wait_volumes(ha, 0.8, 0.4, 0.5)

    become("speaking")
    wait_volumes(ha, 0.2, 0.1, 0.5)
    ha.call("media_player.volume_set", entity_id=PLAYERS[1], volume_level=0.6)
    wait_volumes(ha, 0.2, 0.6, 0.5)
    with outage(ha, STATE):
        wait_done(ha, automation)
        wait_volumes(ha, 0.8, 0.6, 0.5)
    become("idle")
    wait_done(ha, automation)


@pytest.mark.parametrize(
    ("starts", "ends", "expected"),
    # Whatever the time, one night of each pair crosses midnight.
    [(-1, 1, "on"), (2, 1, "on"), (1, 2, "off"), (1, -1, "off")],
)
def test_night_is_between_its_two_times(ha, starts, ends, expected):
    opposite = "off" if expected == "on" else "on"
    ha.call(f"switch.turn_{opposite}", entity_id=NIGHT)
    ha.wait(NIGHT, opposite)
    night(ha, clock(starts * HOUR), clock(ends * HOUR))
    ha.wait(NIGHT, expected)


def test_night_set_by_hand_stays_until_the_automation_is_switched_on_again(ha):
    automation = night(ha, clock(-HOUR), clock(HOUR))
    ha.wait(NIGHT, "on")
    ran = ha.attributes(automation)["last_triggered"]
    ha.call("switch.turn_off", entity_id=NIGHT)
    ha.wait(NIGHT, "off")
    ha.call("automation.reload")
    assert (ha.attributes(automation)["last_triggered"], ha.state(NIGHT)) == (ran, "off")
    ha.call("automation.turn_off", entity_id=automation)
    ha.call("automation.turn_on", entity_id=automation)
    ha.wait(NIGHT, "on")


def test_night_starts_by_the_clock(ha):
    # A busy machine may need longer to set it up ahead of the time.
    for lead in count(2, 3):
        deadline = time.time() + lead - 1
        night(ha, clock(lead), clock(HOUR))
        if time.time() < deadline:
            break
    ha.wait(NIGHT, "on")


def test_an_empty_house_sleeps_and_mutes_even_a_microphone_that_comes_late(ha):
    people = ["person.one", "person.two"]
    for person in people:
        put(ha, person, "home")
    automation = night(ha, "00:00:00", "00:00:00", people=people, mute_switches=[MUTE])
    ran = wait_until(lambda: ha.attributes(automation)["last_triggered"], 30)
    put(ha, people[0], "not_home")
    put(ha, people[1], "unknown")
    assert ha.attributes(automation)["last_triggered"] == ran
    with outage(ha, MUTE):
        put(ha, people[1], "Work")
        ha.wait(NIGHT, "on")
        assert ha.state(MUTE) == "unavailable"
    ha.wait(MUTE, "on")
    put(ha, people[0], "home")
    ha.wait(NIGHT, "off")
    ha.wait(MUTE, "off")


def test_a_satellite_shows_on_the_face_as_a_source_of_its_own(home, ha, become):
    satellite = "assist_satellite." + "long_" * 15 + "kitchen"
    ha.use_blueprint("automation/mirror_satellite.yaml", state_sensor=STATE, satellite=satellite)
    shown = {"listening": "listening", "processing": "thinking", "responding": "speaking", "idle": "idle"}
    for theirs, ours in shown.items():
        put(ha, satellite, theirs)
        ha.wait(STATE, ours)
    become("working")
    put(ha, satellite, "listening")
    ha.wait(STATE, "listening")
    put(ha, satellite, "unavailable")
    ha.wait(STATE, "working")
    assert home.spy.all("errors") == []


def test_a_hung_satellite_lets_go(home, ha):
    satellite = "assist_satellite.hall"
    ha.use_blueprint("automation/mirror_satellite.yaml", state_sensor=STATE, satellite=satellite, ttl=1)
    put(ha, satellite, "responding")
    wait_for(lambda: home.spy.changes("state")[-2:], ["speaking", "idle"])


def loses_its_pulse(ha):
    with outage(ha, "binary_sensor.minnie_alive"):
        time.sleep(1)
        return set(alarms(ha)) == {"Minnie is offline.", "offline"}


def test_the_watchdog_reports_what_lasts_and_ignores_a_blink(ha, become):
    path, brief = "automation/watchdog.yaml", {"milliseconds": 300}
    by_default = ha.use_blueprint(path, state_sensor=STATE)
    ran = wait_until(lambda: ha.attributes(by_default)["last_triggered"], 30)
    ha.use_blueprint(path, state_sensor=STATE, offline_for=brief, stuck_for=brief)
    own = {"notification_id": "embody_watchdog_own", "message": "{{ problem }}"}
    alarm = [{"action": "persistent_notification.create", "data": own}]
    all_clear = [
        {"action": "persistent_notification.dismiss", "data": {"notification_id": "embody_watchdog_own"}}
    ]
    ha.use_blueprint(
        path, state_sensor=STATE, offline_for=brief, stuck_for=brief, alarm=alarm, all_clear=all_clear
    )
    with outage(ha, STATE):
        wait_for(lambda: set(alarms(ha)), {"Minnie is offline.", "offline"})
    wait_for(lambda: alarms(ha), [])
    become("thinking")
    wait_for(lambda: set(alarms(ha)), {'Minnie is stuck in the state "thinking".', "stuck"})
    become("idle")
    wait_for(lambda: alarms(ha), [])
    # A heartbeat may come before the outage has lasted.
    wait_until(lambda: loses_its_pulse(ha))
    wait_for(lambda: alarms(ha), [])
    assert ha.attributes(by_default)["last_triggered"] == ran


def backdate(ha, automation):
    """As if Home Assistant, which is stopped, had been so for a day."""
    file = ha.folder / ".storage" / "core.restore_state"
    stored = json.loads(file.read_text())
    (state,) = (each["state"] for each in stored["data"] if each["state"]["entity_id"] == automation)
    state["attributes"]["last_triggered"] = (datetime.now(UTC) - timedelta(days=1)).isoformat()
    file.write_text(json.dumps(stored))


def test_a_restart_leaves_nothing_borrowed_and_catches_up(home, ha, become):
    light_desk_lamp(ha)
    mirror(ha, DESK_LAMP)
    duck(ha, share=50)
    by_hand = night(ha, clock(-HOUR), clock(HOUR))
    ha.wait(NIGHT, "on")
    ran = ha.attributes(by_hand)["last_triggered"]
    ha.call("switch.turn_off", entity_id=NIGHT)
    ha.wait(NIGHT, "off")
    late = night(ha, clock(-2 * HOUR), clock(-HOUR))
    wait_until(lambda: ha.attributes(late)["last_triggered"], 30)
    gone = {"state_sensor": "sensor.gone", "offline_states": ["unknown"], "offline_for": {"seconds": 1}}
    ha.use_blueprint("automation/watchdog.yaml", **gone)
    wait_for(lambda: alarms(ha), ["sensor.gone is offline."])
    become("listening")
    become("speaking")
    wait_colour(ha, DESK_LAMP, RGB["speaking"])
    wait_volumes(ha, 0.4, 0.2, 0.5)
    ha.stop()
    home.spy.send("cmd/state", "away")
    home.spy.send("cmd/sleep", "ON")
    home.spy.wait("sleep", "ON")
    backdate(ha, late)
    ha.start()
    ha.wait_running()
    # The night of `late` ended while Home Assistant was down. The other has missed nothing.
    home.spy.wait("sleep", "OFF", 60)
    assert ha.attributes(by_hand)["last_triggered"] == ran
    wait_colour(ha, DESK_LAMP, OWN_COLOUR)
    wait_volumes(ha, 0.8, 0.4, 0.5)
    wait_for(lambda: alarms(ha), ["sensor.gone is offline."])
    ha.call("persistent_notification.dismiss_all")
