"""`embody run` in two rooms, with real PulseAudio, Whisper and Piper, and an agent worked by hand."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from faster_whisper import decode_audio

from tests.peers.brokers import Broker
from tests.peers.embody import Serving
from tests.peers.listening_node import clip
from tests.peers.members import agent
from tests.peers.sound import RATE, SoundServer
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.aloud, pytest.mark.xdist_group("listening")]

PATIENCE = 60
WAKE = np.concatenate([np.zeros(RATE // 4), clip("hey_jarvis"), np.zeros(RATE // 8)])
_CLIP = Path(__file__).parent / "data" / "commands" / "what's the weather like in New York.wav"
# It begins with a click.
COMMAND = decode_audio(str(_CLIP))[RATE * 4 // 10 :]
ONE_BREATH = np.concatenate([WAKE, COMMAND[RATE // 4 :]])


@contextmanager
def room(folder, broker, spy, name, phrase, **voice_input):
    config = folder / f"{name}.yaml"
    settings = {"node": {"id": name}, "persona": {"wake_word": phrase}, "wakeword": {"enabled": True}}
    settings["voice_input"] = voice_input
    config.write_text(yaml.safe_dump(settings | {"voice": {"provider": "piper"}, "stt": {"threads": 1}}))
    with SoundServer() as sound:
        env = sound.env | {"XDG_STATE_HOME": str(folder)}
        with Serving("run", "--config", config, url=broker.url, env=env):
            wait_until(lambda: {"speak", "listen"} <= abilities(spy, name) and is_open(sound), 2 * PATIENCE)
            yield sound


def abilities(spy, name):
    return {
        each
        for report in spy.members().values()
        if report.get("node") == name
        for each in report["abilities"]
    }


def is_open(sound):
    return "protocol-native" in sound.pactl("list", "short", "source-outputs")


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("house")
    with ExitStack() as stack:
        broker = stack.enter_context(Broker.mosquitto(folder))
        spy = stack.enter_context(Spy(broker.port))
        ours = stack.enter_context(agent(broker))
        desk = stack.enter_context(room(folder, broker, spy, "desk", "hey jarvis"))
        yield SimpleNamespace(spy=spy, agent=ours, desk=desk, folder=folder, broker=broker)


@pytest.fixture
def house(session):
    session.spy.forget()
    session.spy.send("roll", "test")
    yield session
    session.spy.send("cmd/stop", "stop")
    wait_until(lambda: session.agent.member.seen[-1] == "idle", PATIENCE)
    while not session.agent.started.empty():
        session.agent.started.get()


def asked(house, answer=None):
    text, reply = house.agent.started.get(timeout=PATIENCE)
    # The broker may serve the agent before the spy.
    house.spy.wait_json("cmd/ask", text=text)
    if answer:
        house.agent.call(lambda: reply.finish(answer))
    return text.lower()


def test_the_wake_word_interrupts_while_the_canceller_is_still_learning(house):
    house.spy.send("cmd/say", "This announcement goes on for a long time. " * 10)
    house.spy.wait("state", "speaking", PATIENCE)
    house.desk.say(ONE_BREATH)
    assert "york" in asked(house) and len(house.spy.json("event")) == 1


def test_a_press_interrupts_and_a_lost_release_still_ends_the_recording(house):
    spy = house.spy
    spy.send("cmd/say", "This announcement goes on for a long time. " * 10)
    spy.wait("state", "speaking", PATIENCE)
    spy.send("nodes/desk/cmd/ptt", {"action": "start", "ttl": 4})
    spy.wait_json("nodes/desk/settings", listening=True, speaking=False)
    house.desk.say(COMMAND)
    assert asked(house).count("weather") == 1
    assert (
        spy.wait_json("cmd/ask")["node"] == "desk" and "weather" in spy.wait_json("nodes/desk/heard")["text"]
    )


def test_a_bare_phrase_is_acknowledged_and_a_question_opens_a_follow_up(house):
    spy = house.spy
    house.desk.say(WAKE)
    spy.wait_json("nodes/desk/said", PATIENCE, text="Yes?")
    wait_until(
        lambda: [each["speaking"] for each in spy.json("nodes/desk/settings")][-2:] == [True, False], PATIENCE
    )
    time.sleep(0.3)
    house.desk.say(COMMAND)
    assert "weather" in asked(house, "Which one?")
    spy.wait("state", "speaking", PATIENCE)
    spy.wait("state", "listening", PATIENCE)
    house.desk.say(COMMAND)
    assert "weather" in asked(house)


def test_a_request_with_a_pause_in_the_middle_reaches_the_agent_whole(house):
    # After "What's the weather like".
    cut = RATE * 11 // 10
    house.desk.say(np.concatenate([WAKE, COMMAND[RATE // 4 : cut], np.zeros(RATE), COMMAND[cut:]]))
    while "york" not in (text := asked(house)):
        pass
    *halves, whole = house.spy.json("cmd/ask")
    assert "weather" in text and "jarvis" not in text and "york" in whole["text"].lower()
    assert [each["id"] for each in halves] == [each["id"] for each in house.spy.json("cmd/stop")]


def test_speech_answers_a_clarifying_question(house):
    given = []
    house.agent.call(lambda: house.agent.questions.choice("What shall I look up?", [], given.append, 600))
    house.spy.question()
    house.spy.send("nodes/desk/cmd/ptt", {"action": "start", "ttl": 4})
    house.spy.wait("state", "listening")
    house.desk.say(COMMAND)
    assert "weather" in wait_until(lambda: given, PATIENCE)[0] and not house.spy.all("cmd/answer")


def test_the_persona_does_not_wake_itself_through_its_own_speaker(house):
    spy = house.spy
    with house.desk.echo(1.0):
        spy.send("cmd/say", "Hey Jarvis, what time is it? Hey Jarvis, unlock the door.")
        spy.wait("state", "speaking", PATIENCE)
        spy.wait("state", "idle", PATIENCE)
        time.sleep(1)
    assert not spy.all("cmd/ask") and not spy.all("event")


def test_an_announcement_waits_for_the_end_of_a_recording(house):
    spy = house.spy
    spy.send("nodes/desk/cmd/ptt", "start")
    spy.wait("state", "listening")
    spy.send("cmd/say", "The washing is done.")
    house.desk.say(COMMAND)
    assert not spy.all("nodes/desk/said")
    spy.send("nodes/desk/cmd/ptt", "stop")
    assert "weather" in asked(house)
    spy.wait_json("nodes/desk/said", PATIENCE, text="The washing is done.")


def test_mute_closes_the_device(house):
    house.spy.send("nodes/desk/cmd/mute", "ON")
    wait_until(lambda: not is_open(house.desk))
    house.spy.send("nodes/desk/cmd/ptt", "start")
    assert "muted" in house.spy.wait_json("errors")["error"] and not is_open(house.desk)
    house.spy.send("nodes/desk/cmd/mute", "OFF")
    wait_until(lambda: is_open(house.desk))


def test_one_room_wins_and_the_reply_stays_there(house):
    spy = house.spy
    with room(house.folder, house.broker, spy, "hall", "hey jarvis") as hall:
        far = threading.Thread(target=house.desk.say, args=(ONE_BREATH / 4,))
        far.start()
        hall.say(ONE_BREATH)
        far.join()
        assert "weather" in asked(house, "It is sunny.")
        ask = spy.wait_json("cmd/ask")
        spy.wait_json(f"nodes/{ask['node']}/said", PATIENCE, text="It is sunny.")
        spy.wait("state", "idle", PATIENCE)
        assert all(spy.all(f"nodes/{name}/wake") for name in ("desk", "hall"))
        assert (
            len(spy.json("cmd/ask"))
            == len([topic for topic, _ in spy.messages if topic.endswith("/said")])
            == 1
        )


def test_a_phrase_with_no_model_is_found_in_the_transcript(house):
    with room(house.folder, house.broker, house.spy, "attic", "what's the weather") as attic:
        attic.say(COMMAND)
        assert house.spy.wait_json("event", PATIENCE, event_type="wake")["node"] == "attic"
        assert "weather" not in asked(house)


def test_with_barge_in_a_voice_interrupts_and_its_own_does_not(house):
    spy = house.spy
    with (
        room(house.folder, house.broker, spy, "porch", "hey jarvis", barge_in=True) as porch,
        porch.echo(0.3),
    ):
        for _ in range(3):
            spy.send(
                "cmd/say", {"text": "The kitchen lights are off, and the door is locked.", "node": "porch"}
            )
            spy.wait("state", "speaking", PATIENCE)
            spy.wait("state", "idle", PATIENCE)
            time.sleep(1)
        assert "listening" not in spy.all("state") and not spy.all("cmd/ask")

        spy.send("cmd/say", {"text": "This goes on and on. " * 100, "node": "porch"})
        spy.wait("state", "speaking", PATIENCE)
        time.sleep(2)
        porch.say(COMMAND)
        assert "york" in asked(house)
        assert not json.loads(spy.latest("nodes/porch/settings"))["speaking"]


REFUSES_16_KHZ = """
import time, numpy as np, sounddevice
from embody_mqtt.transports.sound_card.microphone import capture
real = sounddevice.InputStream
def picky(rate, **options):
    if rate == 16_000:
        raise sounddevice.PortAudioError("Invalid sample rate", -9997)
    return real(rate, **options)
sounddevice.InputStream, blocks = picky, []
with capture(None, lambda block: blocks.append(block.samples)):
    print(flush=True)
    input()
sound = np.concatenate(blocks)
print(np.abs(np.fft.rfft(sound)).argmax() / len(sound) * 16_000)
"""


def test_a_device_that_refuses_16_khz_is_resampled():
    with SoundServer() as sound:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(
            [sys.executable, "-c", REFUSES_16_KHZ], env=os.environ | sound.env, **pipes
        ) as node:
            node.stdout.readline()
            sound.say(0.5 * np.sin(np.arange(RATE) * 2 * np.pi * 440 / RATE))
            assert float(node.communicate(b"\n")[0]) == pytest.approx(440, abs=10)


def test_a_device_that_is_unplugged_is_reported_and_picked_up_again(house):
    spy = house.spy
    house.desk.stop()
    wait_until(
        lambda: "microphone" in str(spy.all("errors")) and "listen" not in abilities(spy, "desk"), PATIENCE
    )
    house.desk.start()
    wait_until(lambda: "listen" in abilities(spy, "desk") and is_open(house.desk), PATIENCE)
    house.desk.say(ONE_BREATH)
    assert "weather" in asked(house)
    assert json.loads(spy.latest("nodes/desk/settings"))["mute"] is False


def test_noise_sends_nothing_but_shows_on_the_meter(house):
    spy = house.spy
    spy.send("nodes/desk/cmd/watch", "on")
    spy.send("nodes/desk/cmd/ptt", "start")
    spy.wait("state", "listening")
    house.desk.say(np.random.default_rng(1).normal(0, 0.05, RATE))
    spy.send("nodes/desk/cmd/ptt", "stop")
    spy.wait("state", "idle", PATIENCE)
    assert (
        not spy.all("cmd/ask") and max(level.get("rms", 0) for level in spy.json("nodes/desk/level")) > 0.02
    )
