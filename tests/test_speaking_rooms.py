"""Rooms that share their voices, on a real broker. The test moves each sink's position by hand."""

import gc
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from embody_mqtt.engines.tts.shared import SharedTts
from embody_mqtt.node.node import Node
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.voice.speaking import Speaker, player
from embody_mqtt.voice.speaking import speaker as speaker_module
from tests.peers.browser_voice import browser_voice
from tests.peers.members import config_for, member
from tests.peers.speaking_house import SECOND, Sink, open_house
from tests.peers.waiting import wait_until


@pytest.fixture
def house(mosquitto, monkeypatch):
    with open_house(mosquitto, monkeypatch) as house:
        yield house


@pytest.mark.parametrize("new_rate", [SECOND, 44_100])
def test_a_reply_goes_on_from_the_sentence_that_a_short_loss_cut(house, new_rate):
    with house.room() as den:
        house.reply("First one. Second one. Third one.")
        den.sink.wait_to_hold(3)
        assert not den.speaker.is_speaking
        den.sink.played = SECOND * 3 // 2
        house.hear("First one.", "Second one.")
        house.wait_for_speaking(True)

        den.sink.lose()
        house.wait_for_speaking(False)
        house.spy.wait_json("nodes/den/level", stop=True)
        den.sink.rate = new_rate
        den.sink.on_change(None)
        den.sink.wait_to_hold(2)
        assert not den.done and not den.speaker.is_speaking
        den.sink.played += 100
        house.wait_for_speaking(True)
        den.sink.played = den.sink.given
        house.hear("First one.", "Second one.", "Second one.", "Third one.")
        wait_until(lambda: den.done == ["Third one."])
        house.wait_for_speaking(False)
    assert len(house.made) == 3 and not house.spy.all("errors")


def test_after_a_long_loss_the_reply_is_dropped(house, monkeypatch):
    monkeypatch.setattr(speaker_module, "GRACE_SECONDS", 0.1)
    with house.room() as den:
        house.reply("First one. Second one.")
        den.sink.wait_to_hold(2)
        den.sink.lose()
        house.spy.wait_json("errors", error="the speaker is gone")
        assert Ability.SPEAK not in den.node.abilities
        den.sink.on_change(None)
        wait_until(lambda: Ability.SPEAK in den.node.abilities)
        den.speaker.announce("Back.")
        den.sink.wait_to_hold(1)
        den.sink.played = den.sink.given
        house.hear("Back.")
        assert not den.done


def test_a_stop_for_speech_that_waits_leaves_what_sounds_alone(house):
    with house.room() as den:
        house.spy.send("cmd/say", "Post.")
        den.sink.wait_to_hold(1)
        house.reply("Never said.\n", final=False)
        wait_until(lambda: len(house.made) == 2)
        house.reply("", seq=2, stopped=True)
        house.spy.send("cmd/say", "Last.")
        wait_until(lambda: len(house.made) == 3)
        assert (den.sink.played, den.sink.given) == (0, SECOND)
        den.sink.played = SECOND
        den.sink.wait_to_hold(1)
        den.sink.played += 100
        house.hear("Post.", "Last.")


def test_a_sink_that_stands_still_is_not_speaking(house, monkeypatch):
    monkeypatch.setattr(player, "_STALL_SECONDS", 0.1)
    with house.room() as den:
        house.reply("Hello.")
        den.sink.wait_to_hold(1)
        for times in (1, 2):
            den.sink.played += 100
            wait_until(lambda times=times: house.speaking().count(True) == times)
            house.wait_for_speaking(False)


def test_the_volume_reaches_the_sink(house):
    with house.room() as den:
        den.node.gain[Ability.VOLUME] = 0.3
        den.node.set(volume=30)
        wait_until(lambda: den.sink.gain == 0.3)


def test_rooms_share_one_engine_and_leave_nothing_behind(house):
    with Speaker(Node(member(house.url)), house.tts, Sink()):
        assert not house.opened
    with house.room("hall"):
        threads = set(threading.enumerate())
        with ExitStack() as stack:
            rooms = {name: stack.enter_context(house.room(name)) for name in ("den", "attic")}
            for name, room in rooms.items():
                house.spy.send("cmd/say", {"text": f"To the {name}.", "node": name})
                room.sink.wait_to_hold(1)
                room.sink.played = 100
                house.hear(f"To the {name}.", room=name)
        assert all(each.sink.is_closed for each in rooms.values())
        speakers = [weakref.ref(each.speaker) for each in rooms.values()]
        del rooms, room
        wait_until(lambda: set(threading.enumerate()) <= threads)
        gc.collect()
        assert not any(each() for each in speakers)
    assert house.opened == ["piper"]


def test_a_room_that_has_finished_does_not_look_at_its_sink(house):
    class Watched(Sink):
        looks = 0

        def __getattribute__(self, name):
            Watched.looks += name == "played"
            return super().__getattribute__(name)

    with house.room() as den:
        house.reply("Hello.")
        den.sink.wait_to_hold(1)
        den.sink.played = den.sink.given
        wait_until(lambda: den.done)
        den.sink.__class__ = Watched
        # Twenty ticks' time. One last look may be on its way.
        threading.Event().wait(0.2)
        assert Watched.looks <= 2


@pytest.mark.slow
def test_piper_speaks_for_several_rooms_at_once():
    texts = ["One.", "Good morning to all of you in the kitchen."] * 3
    user = SimpleNamespace(on_voices_changed=list, on_voice_problem=pytest.fail)

    def lip_closures(text):
        (first, *_) = tts.speak(text, lambda: True)
        return sum(shape == "closed" for _, shape in first.visemes)

    config = config_for("mqtt://127.0.0.1", voice={"provider": "piper", "fallback": [], "timeout": 60})
    with SharedTts(config) as tts, ThreadPoolExecutor(len(texts)) as threads:
        tts.join(user)
        wait_until(lambda: tts.is_ready, 150)
        assert list(threads.map(lip_closures, texts)) == [0, 1] * 3


def test_the_browsers_voice_keeps_to_the_rooms_rules(mosquitto):
    with browser_voice(mosquitto) as (spy, told):
        spy.send("reply", {"id": "r", "seq": 1, "text": "One **moment**."})
        wait_until(lambda: told)
        spy.send("cmd/stop", {"node": "anywhere"})
        spy.send("reply", {"id": "r", "seq": 2, "text": "The rest.", "final": True})
        spy.send("cmd/sleep", "ON")
        spy.wait("sleep", "ON")
        spy.send("cmd/say", "Post.")
        spy.send("cmd/say", {"text": "Fire.", "urgent": True})
        wait_until(
            lambda: [each.get("text", each) for each in told] == ["One moment.", {"stop": True}, "Fire."]
        )
        wait_until(lambda: any("night mode" in each["error"] for each in spy.json("errors")))


def test_the_browsers_voice_loads_no_numpy():
    code = "import sys, embody_mqtt.relay.browser_voice; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
