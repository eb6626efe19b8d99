"""Tabs as rooms, in real Chromium, against `embody run` with real Whisper and Piper and no sound card.

A WAV file is the microphone, and the agent is worked by hand.
"""

import re
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from faster_whisper import decode_audio
from playwright.sync_api import expect

from tests.peers.brokers import Broker
from tests.peers.browser import chromium, face_in
from tests.peers.embody import Serving, embody
from tests.peers.members import agent
from tests.peers.spy import Spy
from tests.peers.tabs import (
    NOTE_SOUND,
    PATIENCE,
    RATE,
    SCHEDULE,
    WavMicrophone,
    mouth_lag,
    until,
    wait_microphone,
)
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.aloud, pytest.mark.xdist_group("face_room")]

DATA = Path(__file__).parent / "data"
# It begins with a click.
COMMAND = decode_audio(str(DATA / "commands" / "what's the weather like in New York.wav"))[RATE * 13 // 20 :]
ONE_BREATH = np.concatenate(
    [decode_audio(str(DATA / "listening" / "hey_jarvis.wav")), np.zeros(RATE // 8), COMMAND]
)
LONG = "This announcement goes on for a long time. " * 12
TOKEN = "a-long-enough-token"
CONFIG = {
    "node": {"id": "server"},
    "face": {"captions": True, "token": TOKEN, "allowed_hosts": ["tablet.local"]},
    "persona": {"wake_word": "hey jarvis"},
    "wakeword": {"enabled": True},
    "voice": {"provider": "piper"},
    "stt": {"threads": 1},
}
SOUNDING, SILENT = "loudness() > 0.02", "loudness() === 0"


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    folder = tmp_path_factory.mktemp("house")
    config = folder / "config.yaml"
    config.write_text(yaml.safe_dump(CONFIG))
    env = {
        "XDG_STATE_HOME": str(folder),
        "XDG_CONFIG_HOME": str(folder),
        "ALSA_CONFIG_PATH": str(DATA / "no-devices.alsa"),
        "PULSE_SERVER": f"unix:{folder}/no-pulse",
        "PIPEWIRE_REMOTE": str(folder / "no-pipewire"),
    }
    microphone = WavMicrophone(folder / "microphone.wav")
    with ExitStack() as stack:
        enter = stack.enter_context
        broker = enter(Broker.mosquitto(folder))

        def serve(port=None):
            return enter(Serving("run", "--config", config, url=broker.url, env=env, port=port))

        yield SimpleNamespace(
            spy=enter(Spy(broker.port)),
            agent=enter(agent(broker)),
            run=serve(),
            serve=serve,
            history=lambda: embody("history", "--config", config, env=env).stdout,
            microphone=microphone,
            browser=enter(
                chromium(
                    *microphone.flags,
                    "--autoplay-policy=document-user-activation-required",
                    "--host-resolver-rules=MAP tablet.local 127.0.0.1",
                )
            ),
        )


def tab(house, query, script="", permissions=("microphone",), address=None):
    link = f"{address or house.run.address}/?token={TOKEN}&{query}"
    # Less motion leaves the cores to the tests.
    return face_in(
        house.browser, link, script=script + NOTE_SOUND, permissions=permissions, reduced_motion="reduce"
    )


def wait_able(house, node, *wanted):
    """Until the node has just these of `listen` and `speak`."""

    def abilities():
        reports = [each for each in house.spy.members().values() if each.get("node") == node]
        return reports and [{"listen", "speak"} & set(each["abilities"]) for each in reports]

    wait_until(
        lambda: abilities() == [set(wanted)], 2 * PATIENCE, lambda: f"{abilities()}\n{house.run.output}"
    )


@pytest.fixture(scope="module")
def first_tab(house):
    with tab(house, "room=Kitchen") as face:
        yield face


@pytest.fixture
def kitchen(house, first_tab):
    wait_able(house, "kitchen", "listen", "speak")
    wait_microphone(first_tab, True)
    house.spy.messages = [each for each in house.spy.messages if each[0].startswith("members/")]
    first_tab.page.evaluate("buffers.length = mouths.length = 0")
    yield first_tab
    house.spy.send("cmd/stop", "stop")
    first_tab.wait(state="idle")


@contextmanager
def saying(house, samples, **rooms):
    """Opening the microphones afresh starts the file."""
    for is_muted in (True, False):
        for node in rooms:
            house.spy.send(f"nodes/{node}/cmd/mute", {"mute": is_muted})
        for face in rooms.values():
            wait_microphone(face, not is_muted)
        if is_muted:
            house.microphone.load(samples)
    try:
        yield
    finally:
        house.microphone.load()


def asked(house, answer):
    text, reply = house.agent.started.get(timeout=PATIENCE)
    house.agent.call(lambda: reply.finish(answer))
    return text.lower()


def wait_spoken(house, node):
    def has_ended():
        speaking = [each.get("speaking") for each in house.spy.json(f"nodes/{node}/settings")]
        return any(speaking) and not speaking[-1]

    wait_until(has_ended, PATIENCE)
    house.spy.wait("state", "idle", PATIENCE)


def test_a_request_is_answered_in_its_own_tab_and_two_rooms_wake_once(house, kitchen):
    spy = house.spy
    with tab(house, "room=Living Room") as living:
        wait_able(house, "living-room", "listen", "speak")
        expect(living.page.locator("#room-badge")).to_have_text("Mic onLiving Room")
        with saying(house, ONE_BREATH, kitchen=kitchen):
            assert "weather" in asked(house, "It is sunny, so pack a hat, but take a coat too.")
        expect(kitchen.page.locator("#caption")).to_contain_text("sunny")
        until(kitchen, SOUNDING)
        wait_spoken(house, "kitchen")
        assert [each["node"] for each in spy.json("cmd/ask")] == ["kitchen"]
        assert not living.page.evaluate("buffers.length") and "sunny" not in living.text()

        living.button("Conversation").click()
        turn = living.page.locator(".turn[data-spoken=true][data-turn=done]").last
        expect(turn).to_contain_text(re.compile("Kitchen.*weather.*It is sunny", re.DOTALL))
        living.button("Close the conversation").click()
        printed = house.history()
        assert re.search("Kitchen.*weather.*It is sunny.*transcription", printed, re.DOTALL), printed

        rooms = {"kitchen": kitchen, "living-room": living}
        kitchen.page.evaluate("buffers.length = 0")
        with saying(house, ONE_BREATH, **rooms):
            assert "weather" in asked(house, "Still sunny.")
        wait_until(lambda: len(spy.all("cmd/ask")) > 1, PATIENCE)
        winner = spy.json("cmd/ask")[1]["node"]
        spy.wait_json(f"nodes/{winner}/said", PATIENCE, text="Still sunny.")
        until(rooms.pop(winner), "buffers.length")
        wait_spoken(house, winner)
        assert len(spy.json("cmd/ask")) == 2
        assert not rooms.popitem()[1].page.evaluate("buffers.length")
    assert not spy.all("errors")


def test_the_sound_has_no_gaps_and_the_mouth_keeps_time_with_it(house, kitchen):
    house.spy.send("cmd/say", "Ha! Hot. Pack a hat. Stop. Park. Take a cap. Top.")
    until(kitchen, SOUNDING)
    wait_spoken(house, "kitchen")
    assert abs(mouth_lag(kitchen)) <= 0.05
    # A late piece may leave a pause. Any other must begin on the very sample where the last one ended.
    gaps = [b["when"] - a["when"] - a["seconds"] for a, b in pairwise(kitchen.page.evaluate(SCHEDULE))]
    assert all(abs(gap) < 1e-6 or gap > 0.02 for gap in gaps) and abs(np.median(gaps)) < 1e-6, gaps


def test_the_wake_word_interrupts_a_hidden_tab(house, kitchen):
    kitchen.set_hidden(True)
    house.spy.send("cmd/say", LONG)
    until(kitchen, SOUNDING)
    with saying(house, ONE_BREATH, kitchen=kitchen):
        text, reply = house.agent.started.get(timeout=PATIENCE)
    assert "york" in text.lower() and kitchen.page.evaluate(SILENT)
    assert " ".join(each["text"] for each in house.spy.json("nodes/kitchen/said")).count("long time") < 12
    house.agent.call(lambda: reply.finish("Sunny."))
    until(kitchen, SOUNDING)
    kitchen.set_hidden(False)


def test_a_reload_in_mid_reply_keeps_the_room_and_the_rest_of_the_reply(house, kitchen):
    members = set(house.spy.members())
    house.spy.send("cmd/say", LONG)
    until(kitchen, SOUNDING)
    kitchen.page.reload()
    until(kitchen, SOUNDING)
    wait_microphone(kitchen, True)
    assert set(house.spy.members()) <= members

    house.spy.send("nodes/kitchen/cmd/volume", "0")
    until(kitchen, "tap && loudness() < 1e-6 && buffers.at(-1).when > tap.context.currentTime")
    house.spy.send("nodes/kitchen/cmd/volume", "100")
    until(kitchen, SOUNDING)
    kitchen.page.locator("#stop").click()
    until(kitchen, SILENT)


def test_mute_releases_the_microphone_and_outlasts_a_reload(house, kitchen):
    kitchen.button("Controls").click()
    expect(kitchen.page.locator("#panel .room-badge")).to_have_text("Mic on")
    expect(kitchen.page.get_by_role("slider", name="Volume")).to_have_value("100")
    kitchen.button("Mute mic").click()
    wait_microphone(kitchen, False)
    kitchen.page.reload()
    # With no microphone open, the browser wants a touch. Playwright's every look at a page counts as one.
    wait_able(house, "kitchen", "listen")
    assert kitchen.page.evaluate("notices") == ["Touch the screen"]
    expect(kitchen.page.locator("#room-badge")).to_contain_text("Muted")
    kitchen.button("Controls").click()
    assert not kitchen.page.evaluate("tracks.length")

    house.microphone.load(COMMAND)
    kitchen.button("Mute mic").click()
    kitchen.button("Close controls").click()
    kitchen.button("Hold to talk").hover()
    kitchen.page.mouse.down()
    until(kitchen, "tracks.length")
    kitchen.page.wait_for_timeout(1000 * (2.5 + len(COMMAND) / RATE))
    kitchen.page.mouse.up()
    house.microphone.load()
    assert "york" in asked(house, "Sunny.")


def test_a_second_tab_takes_over_and_the_first_can_take_the_room_back(house, kitchen):
    with tab(house, "") as second:
        second.button("Controls").click()
        second.button("Be a room").click()
        second.page.get_by_label("Room name").fill("kitchen")
        second.button("Start").click()
        expect(kitchen.page.get_by_role("alert")).to_contain_text("Another tab has taken over Kitchen")
        wait_microphone(kitchen, False)
        second.page.reload()
        wait_microphone(second, True)

        kitchen.button("Take it back").click()
        wait_microphone(kitchen, True)
        wait_microphone(second, False)
        second.button("Controls").click()
        second.button("Stop being a room").click()
        second.page.reload()
        second.wait(state="idle")
        assert not second.page.evaluate("tracks.length + notices.length")
    expect(kitchen.page.locator("#room-notice")).to_be_hidden()


def test_a_view_only_face_is_no_room(house):
    with tab(house, "room=Porch&view=1") as face:
        expect(face.page.locator("#room-notice")).to_contain_text("A view-only face cannot be a room.")
        face.wait(state="idle")
        assert not face.page.evaluate("tracks.length")
        assert not any("room=" in url for url in face.requests[1:])


# Stands in for hardware, until the test mends it.
FAILING = """
window.fault = "%s";
const real = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
navigator.mediaDevices.getUserMedia = (wishes) =>
    fault ? Promise.reject(new DOMException("", fault)) : real(wishes);
"""


def test_a_page_without_a_microphone_says_why_and_recovers(house):
    with tab(house, "room=Hall", script=FAILING % "NotFoundError") as face:
        notice = face.page.locator("#room-notice")
        expect(notice).to_contain_text("This device has no microphone")
        face.page.evaluate("fault = 'NotReadableError'")
        face.button("Try again").click()
        expect(notice).to_contain_text("Close the app or the tab that has it.")
        wait_able(house, "hall", "speak")
        face.page.evaluate("fault = ''")
        wait_able(house, "hall", "listen", "speak")
        wait_microphone(face, True)
        expect(notice).to_be_hidden()


def test_a_page_that_was_denied_the_microphone_listens_once_it_is_allowed(house):
    with tab(house, "room=Study", permissions=()) as face:
        expect(face.page.locator("#room-notice")).to_contain_text("does not allow the microphone")
        face.page.mouse.click(400, 20)
        wait_able(house, "study", "speak")
        face.page.context.grant_permissions(["microphone"])
        wait_able(house, "study", "listen", "speak")


def test_a_page_without_https_says_what_to_set_and_still_speaks(house):
    with tab(house, "room=Attic", address=f"http://tablet.local:{house.run.port}") as face:
        expect(face.page.locator("#room-notice")).to_contain_text("Set face.https: true")
        face.button("Dismiss").click()
        wait_able(house, "attic", "speak")
        house.spy.send("cmd/say", {"text": "Hello from the attic.", "node": "attic"})
        until(face, SOUNDING)


def test_resampling_keeps_speech_whole_and_lets_no_high_tone_fold_down(kitchen):
    convert = """async ([from, to, hertz]) => {
        const resample = (await import("./room/resample.js")).resampler(from, to);
        const tone = Float32Array.from({length: from / 2}, (_, at) =>
            Math.sin(2 * Math.PI * hertz * at / from));
        const sound = [];
        for (let at = 0, size = 1; at < tone.length; at += size, size += 37)
            sound.push(...resample(tone.subarray(at, at + size)));
        return sound;
    }"""
    for source, target in [(48_000, RATE), (44_100, RATE), (8_000, RATE), (22_050, 48_000), (24_000, 44_100)]:
        sound = np.array(kitchen.page.evaluate(convert, [source, target, 3000]))
        ideal = np.sin(2 * np.pi * 3000 * np.arange(len(sound)) / target)
        assert 0.496 <= len(sound) / target <= 0.5 and np.abs(sound - ideal)[200:].max() < 0.001
    assert np.abs(kitchen.page.evaluate(convert, [48_000, RATE, 8500])[200:]).max() < 0.001


def test_a_room_comes_back_after_lost_wifi_and_a_restart_of_the_relay(house, kitchen):
    kitchen.page.context.set_offline(True)
    wait_microphone(kitchen, False)
    kitchen.page.context.set_offline(False)
    wait_microphone(kitchen, True)

    house.run.stop()
    kitchen.wait(state="lost")
    wait_microphone(kitchen, False)
    house.run = house.serve(house.run.port)
    wait_able(house, "kitchen", "listen", "speak")
    with saying(house, ONE_BREATH, kitchen=kitchen):
        assert "weather" in asked(house, "Sunny.")
    until(kitchen, SOUNDING)
