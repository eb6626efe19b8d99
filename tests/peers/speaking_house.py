"""Real speakers on a real broker, with an engine that hums and sinks that a test moves by hand."""

from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

from embody_mqtt.engines.tts import Audio, fallback
from embody_mqtt.engines.tts.shared import SharedTts
from embody_mqtt.node.node import Node
from embody_mqtt.voice.speaking import Speaker, player
from tests.peers.members import config_for, member
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

SECOND = 16_000


class Sink:
    def __init__(self):
        self.rate, self.played, self.given, self.gain, self.is_closed = SECOND, 0, 0, None, False

    def start(self, on_change, _on_sound):
        self.on_change = on_change

    def play(self, clip):
        self.given += len(clip.samples)

    def flush(self):
        self.played = self.given

    def prepare(self):
        pass

    def set_gain(self, gain):
        self.gain = gain

    def close(self):
        self.is_closed = True

    def lose(self):
        self.on_change("the speaker is gone")
        self.flush()

    def wait_to_hold(self, seconds):
        wait_until(lambda: self.given - self.played == pytest.approx(seconds * self.rate, abs=20))


class House:
    """Its engine takes a second to say any sentence."""

    def __init__(self, url, spy, tts):
        self.url, self.spy, self.tts = url, spy, tts
        self.opened, self.made = [], []

    def open_engine(self, choice):
        self.opened.append(choice.provider)
        return SimpleNamespace(voice="hum", speak=self.speak)

    def speak(self, text):
        self.made.append(text)
        yield Audio(np.full(SECOND, 0.2, np.float32), SECOND)

    @contextmanager
    def room(self, name="den", **config):
        node, sink, done = Node(member(self.url, config={"node": {"id": name}, **config})), Sink(), []
        with Speaker(node, self.tts, sink) as speaker, node.member:
            speaker.when_done.append(done.append)
            sink.on_change(None)
            wait_until(lambda: node.member.seen and node.member.roster.speaker_for(name) == name)
            yield SimpleNamespace(node=node, sink=sink, speaker=speaker, done=done)

    def reply(self, text, **fields):
        self.spy.send("reply", {"id": "r", "seq": 1, "text": text, "final": True, **fields})

    def said(self, room="den"):
        return [each["text"] for each in self.spy.json(f"nodes/{room}/said")]

    def hear(self, *lines, room="den"):
        wait_until(lambda: self.said(room) == list(lines))

    def speaking(self):
        return [each.get("speaking") for each in self.spy.json("nodes/den/settings")]

    def wait_for_speaking(self, value):
        wait_until(lambda: self.speaking()[-1:] == [value])


@contextmanager
def open_house(mosquitto, monkeypatch):
    with Spy(mosquitto.port) as spy, SharedTts(config_for(mosquitto.url)) as tts:
        house = House(mosquitto.url, spy, tts)
        monkeypatch.setattr(fallback, "open_engine", house.open_engine)
        # These sinks stand still between the steps of a test.
        monkeypatch.setattr(player, "_STALL_SECONDS", 600)
        yield house
