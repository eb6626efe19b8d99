"""The speaker on a real broker, heard through a real sound server."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

from embody_mqtt.config.voice import Voice
from embody_mqtt.engines.tts import Choice
from embody_mqtt.engines.tts.piper import Piper
from tests.peers.brokers import Broker
from tests.peers.members import agent, member
from tests.peers.sound import RATE, SoundServer
from tests.peers.speaking_node import speaking_node
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.aloud, pytest.mark.xdist_group("speaking")]

LONG = "This sentence goes on and on for a good while, so that there is plenty of time to cut it off. " * 3


class Home(ExitStack):
    def open(self, folder):
        self.broker = self.enter_context(Broker.mosquitto(folder))
        self.sound = self.enter_context(SoundServer())
        self.spy = self.enter_context(Spy(self.broker.port))
        return self

    @contextmanager
    def room(self, name, sound=None, **voice):
        with speaking_node(self.broker.url, (sound or self.sound).env, name, voice) as room:
            wait_until(lambda: self.can_speak(name), 150)
            yield room

    def can_speak(self, name):
        reports = self.spy.members().values()
        return any(
            each.get("node") == name and each["ready"] and "speak" in each["abilities"] for each in reports
        )

    def reply(self, id_, seq, text="", **fields):
        self.spy.send("reply", {"id": id_, "seq": seq, "text": text, **fields})

    def said(self, room="den"):
        return [each["text"] for each in self.spy.json(f"nodes/{room}/said")]

    def is_speaking(self, room="den"):
        return json.loads(self.spy.latest(f"nodes/{room}/settings") or "{}").get("speaking")

    def hear(self, *lines, room="den"):
        wait_until(lambda: self.said(room) == list(lines), 30, lambda: f"it said {self.said(room)}")

    def say_command(self, *arguments):
        argv = [sys.executable, "-m", "embody_mqtt", "say", *arguments]
        return subprocess.run(argv, env={"EMBODY_MQTT_URL": self.broker.url}, capture_output=True, text=True)


@pytest.fixture(scope="module")
def shared_home(tmp_path_factory):
    with Home() as home:
        home.den = home.enter_context(home.open(tmp_path_factory.mktemp("home")).room("den"))
        yield home


@pytest.fixture
def home(shared_home):
    shared_home.spy.send("cmd/stop", "stop")
    wait_until(lambda: not shared_home.is_speaking())
    shared_home.spy.messages = [each for each in shared_home.spy.messages if each[0].startswith("members/")]
    shared_home.den.done.clear()
    return shared_home


def test_a_reply_sounds_from_its_first_clause_and_moves_the_mouth(home):
    with home.sound.recording() as recording:
        home.reply("first", 1, "**Good morning**, it is 3.")
        home.hear("Good morning,")
        home.reply("first", 2, "5 degrees. 🎉", final=True)
        wait_until(lambda: home.den.done == ["it is 3.5 degrees."], 30)
        wait_until(lambda: home.is_speaking() is False)
    levels = home.spy.json("nodes/den/level")
    mouth = np.concatenate([each["mouth"] for each in levels])
    assert len(recording.loud_times()) / 100 == pytest.approx(np.sum(mouth > 0.015) * 0.02, rel=0.3)
    assert len(recording.samples) > RATE and mouth.max() > 0.3
    assert {"closed", "teeth", "wide"} <= {shape for each in levels for shape in each["visemes"]}
    assert "speaking" in home.spy.all("state")
    assert home.den.ask("describe") == "piper (en_US-ljspeech-medium)"


@pytest.mark.parametrize("how", ["stop", "stopped", "interrupt"])
def test_speech_is_cut_off_and_the_rest_of_the_reply_stays_unsaid(home, how):
    with home.sound.recording() as recording:
        home.reply(how, 1, LONG)
        # Sound before this may be the tail of an earlier test's.
        wait_until(
            lambda: home.said() and any(each.get("mouth") for each in home.spy.json("nodes/den/level")), 30
        )
        began = time.perf_counter()
        wait_until(lambda: max(recording.loud_times(), default=0) > began, 30)
        if how == "stopped":
            home.reply(how, 2, final=True, stopped=True, speak=False)
        else:
            home.spy.send("cmd/stop", "stop") if how == "stop" else home.den.ask("interrupt")
            home.reply(how, 2, "The rest.", final=True)
        home.spy.wait_json("nodes/den/level", stop=True)
        wait_until(lambda: time.perf_counter() - recording.loud_times()[-1] > 0.3, 3)
    home.spy.send("cmd/say", "Next.")
    home.hear(LONG[: len(LONG) // 3].strip(), "Next.")
    assert not home.den.done


def test_a_new_reply_replaces_the_old_and_announcements_queue(home):
    home.reply("old", 1, LONG)
    wait_until(home.said, 30)
    home.spy.send("cmd/say", {"text": "One.", "mood": "happy"})
    home.spy.send("cmd/say", "Two.")
    home.reply("silent", 1, "Not aloud.", final=True, speak=False)
    home.reply("new", 1, final=True, error="No model.")
    home.reply("old", 2, "Late.", final=True)
    home.hear(home.said()[0], "One.", "Two.", "No model.")
    assert "happy" in home.spy.all("mood")


def test_a_question_is_read_while_its_reply_is_open_and_no_open_reply_holds_up_the_rest(home):
    home.reply("endless", 1, "Wait.")
    home.hear("Wait.")
    asked = {"event_type": "question", "id": "q", "speak": True, "node": None}
    home.spy.send("event", asked | {"kind": "approval", "text": "Run it?"})
    home.spy.send("event", asked | {"kind": "choice", "text": "Which?", "choices": ["Tea"]})
    home.spy.send("cmd/say", "Post.")
    home.hear("Wait.", "Which?", "A: Tea", "Post.")
    assert home.den.done == ["A: Tea"]


def test_night_mode_lets_only_urgent_words_through(home):
    home.spy.send("cmd/sleep", "ON")
    home.spy.wait("sleep", "ON")
    refused = home.say_command("Post.")
    assert refused.returncode == 1 and "night mode" in refused.stderr
    assert home.say_command("Fire.", "--urgent").returncode == 0
    home.hear("Fire.")
    home.spy.send("cmd/sleep", "OFF")
    home.spy.wait("sleep", "OFF")


def test_each_room_keeps_its_own_speech_and_a_lost_speaker_is_found_again(home):
    with SoundServer() as sound, home.room("hall", sound, fallback=["system"], default_node="hall") as hall:
        home.reply("room", 1, LONG, node="den")
        home.spy.send("cmd/say", LONG)
        wait_until(lambda: home.is_speaking("den") and home.is_speaking("hall"), 30)
        home.spy.send("cmd/stop", {"node": "den"})
        wait_until(lambda: not home.is_speaking("den"))
        assert home.is_speaking("hall") and len(home.said("den")) == 1

        sound.stop()
        wait_until(lambda: not home.can_speak("hall") and not home.is_speaking("hall"), 30)
        wait_until(lambda: any("speaker" in each["error"] for each in home.spy.json("errors")))
        sound.start()
        wait_until(lambda: home.can_speak("hall"), 30)
        with sound.recording() as recording:
            hall.ask("announce", "Back.")
            wait_until(recording.loud_times, 30)

        agent = member(home.broker.url, state="idle", voice={"provider": "minimax"})
        with agent:
            wait_until(lambda: hall.ask("describe").startswith("system (en); minimax cannot speak"))


def test_say_fails_with_the_cause_when_nobody_can_speak(mosquitto):
    home = Home()
    home.broker = mosquitto
    with member(mosquitto.url) as director:
        wait_until(lambda: director.is_directing)
        refused = home.say_command("Hello.")
    assert refused.returncode == 1 and "no node can speak" in refused.stderr


def test_pipers_stretches_join_without_a_seam():
    piper = Piper(Choice("piper", None, None, Voice()))
    plan, _ = piper.model.plan(piper.inputs([1, *(each for id_ in range(20, 50) for each in (0, id_)), 0, 2]))
    (whole,), stretches = piper.model.sound(plan, first_frames=10_000), list(piper.model.sound(plan))
    assert len(stretches) > 2 and np.abs(np.concatenate(stretches) - whole).max() < np.abs(whole).max() / 100


def test_a_reply_goes_on_after_someone_cut_in_to_answer_its_question(home):
    with agent(home.broker) as ours:
        asked = []
        home.reply("asks", 1, "One moment.\n")
        home.hear("One moment.")
        ours.call(lambda: asked.append(ours.questions.notice("Which colour?", 60)))
        home.spy.question()
        home.den.ask("interrupt")
        ours.call(lambda: ours.questions.withdraw(asked[0]))
        home.spy.wait("question", "none")
        home.reply("asks", 2, "It is painted.", final=True)
        home.hear("One moment.", "It is painted.")
