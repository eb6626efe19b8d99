"""The LEDs: their looks, the real driver's waveform, and real DDP packets."""

import json
import time
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

from embody_mqtt.config import Config
from embody_mqtt.node.leds import outputs, strip
from embody_mqtt.node.leds.frames import Scene
from embody_mqtt.node.leds.looks import pick
from embody_mqtt.node.node import Node
from embody_mqtt.node.saved import SavedSettings
from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.protocol.node import Level, LightState
from embody_mqtt.protocol.vocabulary import State
from tests.peers.embody import Serving
from tests.peers.members import member
from tests.peers.spy import Spy
from tests.peers.strips import Wled, as_a_ws2812_reads, spi_wire
from tests.peers.waiting import wait_until

RED = {"state": "ON", "color": {"r": 255, "g": 0, "b": 0}}


def scene(state, mood="neutral", is_muted=False, is_night=False, **leds):
    snapshot = state and Snapshot(state=state, mood=mood)
    pattern = pick(Config(leds=leds).leds, snapshot, LightState(), is_muted=is_muted, is_night=is_night)
    return Scene(18).showing(pattern, -1, is_speaking=state == "speaking")


def film(scene):
    return np.array([list(scene.frame(step / 30)) for step in range(180)]).reshape(180, 18, 3)


def test_every_look_differs_in_motion_and_night_dims_them_all():
    white = {"states": dict.fromkeys(State, "ffffff")}
    cases = [{"state": state} for state in (*State, None)] + [{"state": "idle", "is_muted": True}]
    days = [film(scene(**case, **white)).max(axis=2) for case in cases]
    assert len({day.tobytes() for day in days}) == len(cases)
    for case in cases:
        assert 0 < film(scene(**case, is_night=True)).max() < film(scene(**case)).max() / 2


def test_a_mood_shows_only_at_rest_with_gamma_and_its_brightness():
    grey = {"moods": {"happy": {"color": "808080", "brightness": 100}}}
    assert scene("idle", "happy", **grey).frame(0) == bytes([56] * 54)
    assert scene("working", "happy", **grey).frame(0) == scene("working").frame(0)


def test_a_change_shows_at_once_and_fades_in():
    old = scene("away")
    new = old.showing(scene("idle", "happy").pattern, 10)
    reds = [old.frame(10)[0], *(new.frame(10 + step / 20)[0] for step in range(7))]
    assert reds == sorted(set(reds)) and new.is_still(10.3) and not replace(new, touched_at=10).is_still(10.3)


def test_speech_pulses_with_the_audio_and_listening_with_the_microphone():
    speaking = scene("speaking").hearing(Level(mouth=(0, 1), step=0.1, delay=0.5), 0)
    quiet, loud, after = (max(speaking.frame(now)) for now in (0.55, 0.65, 0.8))
    assert loud > 5 * quiet and after == quiet == max(speaking.hearing(Level(stop=True), 0.6).frame(0.65))
    assert sum(scene("listening").hearing(Level(rms=0.2), 0).frame(0)) > 2 * sum(scene("listening").frame(0))


@contextmanager
def lit(broker, **leds):
    node = Node(member(broker.url, config={"leds": leds, "node": {"id": "pi"}}))
    with Spy(broker.port) as spy, strip.Strip(node, SavedSettings(None)), node.member:
        spy.wait("nodes/pi/status", "online")
        yield spy


def test_the_real_drivers_waveform(mosquitto, tmp_path):
    (tmp_path / "spi").touch()
    with spi_wire() as wire, lit(mosquitto, device=tmp_path / "spi") as spy:
        spy.send("nodes/pi/cmd/light", {"color": {"r": 255, "g": 128, "b": 0}})
        wait_until(lambda: wire and as_a_ws2812_reads(wire[-1]) == [(255, 56, 0)] * 18)
        written = len(wire)
        time.sleep(1)
        assert len(wire) - written <= 2
        mosquitto.kill()
    assert as_a_ws2812_reads(wire[-1]) == [(0, 0, 0)] * 18


def test_the_pironmans_visual_order(mosquitto, tmp_path, monkeypatch):
    (tmp_path / "spi").touch()
    monkeypatch.setattr(Scene, "frame", lambda *_: bytes(place for place in range(18) for _ in "rgb"))
    with spi_wire() as wire, lit(mosquitto, device=tmp_path / "spi"):
        places = [red for red, _, _ in as_a_ws2812_reads(wait_until(lambda: wire)[0])]
    assert [places.index(place) for place in range(10)] == [17, 16, 15, 14, 7, 6, 5, 4, 13, 12]


def test_too_long_a_strip_is_refused_with_the_cure():
    assert outputs.why_not(Config(leds={"backend": "spi", "count": 165}).leds) is None
    assert "spidev.bufsiz=8192" in outputs.why_not(Config(leds={"backend": "spi", "count": 166}).leds)


def test_a_failing_output_is_reported_once_and_retried(mosquitto, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(strip, "RETRY_SECONDS", 0.05)
    with spi_wire() as wire, lit(mosquitto, backend="spi", device=tmp_path / "spi") as spy:
        spy.send("cmd/state", "working")
        spy.wait("state", "working")
        time.sleep(0.3)
        (tmp_path / "spi").touch()
        wait_until(lambda: wire)
    assert caplog.text.count("LEDs") == 1


def test_wled_through_the_command_keeps_its_light_and_goes_dark(mosquitto, tmp_path):
    config = tmp_path / "config.yaml"
    with Wled() as wled, Spy(mosquitto.port) as spy:
        config.write_text(
            f"node: {{id: pi}}\nleds: {{backend: WLED, host: 127.0.0.1, port: {wled.port}, count: 500}}"
        )

        def shows(colour):
            wait_until(
                lambda: wled.frames and wled.frames[-1] == [colour] * 500, describe=lambda: wled.frames[-1][0]
            )

        with Serving("run", "--config", config, url=mosquitto.url) as run:
            spy.wait("nodes/pi/status", "online")
            spy.send("nodes/pi/cmd/light", {"effect": "disco"})
            spy.send("nodes/pi/cmd/light", RED | {"brightness": 51, "transition": 2})
            shows((51, 0, 0))
            assert "persona" in spy.wait_json("errors")["error"]
            assert run.stop() == 0
            shows((0, 0, 0))
        with Serving("run", "--config", config, url=mosquitto.url):
            shows((51, 0, 0))
            spy.wait("nodes/pi/status", "online")
            spy.send("nodes/pi/cmd/light", "off")
            shows((0, 0, 0))
            spy.send("nodes/pi/cmd/light", {"effect": "Persona", "brightness": 255})
            spy.send("cmd/mood", {"mood": "surprised", "ttl": 60})
            shows((127, 127, 127))
            assert json.loads(spy.latest("nodes/pi/settings"))["light"]["effect"] == "persona"


@pytest.mark.parametrize(
    ("leds", "cause"),
    [
        ({"backend": "wled"}, "leds.host"),
        ({"count": 3, "order": [0, 1, 1]}, "from 0 to 2"),
        ({"pixel_order": "rgg"}, "GRB"),
    ],
)
def test_a_mistake_names_its_cure(leds, cause):
    with pytest.raises(ValueError, match=cause):
        Config(leds=leds)


def test_the_terminal_strip(capsys):
    outputs.open_output(Config(leds={"backend": "terminal"}).leds).write(bytes([255, 0, 0, 0, 0, 255]))
    assert "\x1b[38;2;255;0;0m●\x1b[38;2;0;0;255m●" in capsys.readouterr().out
