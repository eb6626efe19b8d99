"""Rooms as members of their own, on a real broker and with the real models. Only the devices stand in."""

import gc
import json
import os
import threading
import weakref
from contextlib import ExitStack, contextmanager

import pytest

from embody_mqtt.app.rooms import RoomHost
from embody_mqtt.errors import AudioError
from embody_mqtt.protocol.report import Rank
from embody_mqtt.protocol.vocabulary import Ability
from tests.peers.members import config_for, member
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

SECTIONS = {"voice": {"provider": "system", "fallback": ["system"]}, "node": {"allow_power_off": True}}
ABILITIES = {"listen", "mic_gain", "mute", "speak", "volume"}


class Source:
    cancels_echo = True

    def __init__(self):
        self.wishes = []

    def describe(self):
        return "a silent microphone"

    def start(self, on_block, on_change):
        on_change(None)

    def want(self, is_wanted, *, is_recording=False):
        self.wishes.append(is_wanted)

    def close(self):
        pass


class Sink:
    """It plays everything at once."""

    rate, played, gain = 16000, 0, None

    def describe(self):
        return "a speaker"

    def start(self, on_change, on_sound):
        on_change(None)

    def play(self, clip):
        self.played += len(clip.samples)

    def set_gain(self, gain):
        self.gain = gain

    def flush(self):
        pass

    prepare = close = flush


@pytest.fixture
def director(mosquitto):
    with member(mosquitto.url) as running:
        wait_until(lambda: running.is_directing)
        yield running


@pytest.fixture
def host(mosquitto):
    with RoomHost(config_for(mosquitto.url, **SECTIONS)) as running:
        yield running


@contextmanager
def room(host, director, name):
    source, sink = Source(), Sink()
    with host.open(name, name.title(), source, sink) as node:
        wait_until(lambda: director.roster.nodes().get(name) == ABILITIES, 90, lambda: node.abilities)
        yield node, source, sink
    wait_until(lambda: name not in director.roster.nodes())


def test_each_room_is_a_node_of_its_own_and_keeps_its_settings(mosquitto, director, host):
    with Spy(mosquitto.port) as spy:
        with room(host, director, "den") as (den, _, sink), room(host, director, "hall") as (hall, _, other):
            report = director.roster.live[den.member.id]
            assert (report.node, report.room_name, report.rank) == ("den", "Den", Rank.NEVER)
            spy.send("nodes/den/cmd/volume", "40")
            spy.send("nodes/den/cmd/mic_gain", "70")
            spy.send("nodes/den/cmd/mute", "ON")
            spy.send("cmd/say", {"text": "Hello.", "node": "den"})
            wait_until(lambda: sink.played and sink.gain == 0.4, 30)
            wait_until(lambda: den.settings.mute and den.settings.mic_gain == 70)
            assert not other.played and hall.settings.volume == 100 and not hall.settings.mute
        spy.wait("nodes/den/status", "offline")
        last = json.loads(spy.retained()["nodes/den/settings"])
        assert not last.get("speaking") and not last.get("listening")
        with room(host, director, "den") as (den, source, sink):
            wait_until(lambda: sink.gain == 0.4 and den.gain[Ability.MIC_GAIN] == 0.7)
            assert den.settings.mute and not any(source.wishes)


def test_rooms_come_and_go_without_a_leak(mosquitto, director, host):
    def come_and_go(times):
        for _ in range(times):
            with ExitStack() as rooms:
                for name in ("den", "hall"):
                    node, source, sink = rooms.enter_context(room(host, director, name))
                    gone.extend(map(weakref.ref, (node, node.member, source, sink)))

    def held():
        gc.collect()
        return {
            "threads": threading.active_count(),
            "descriptors": len(os.listdir("/dev/fd")),  # noqa: PTH208
            "rooms' objects": sum(each() is not None for each in gone),
            "members": len(director.roster.live) + len(director.roster.silent),
            "routes": len(director._routes),
            "members' topics": sum("/members/" in each for each in list(director._routes_of)),
            "nodes": len(director._director._node_topics),
            "retained topics": len(director._director._retained._wanted),
        }

    gone = []
    come_and_go(2)
    wait_until(lambda: held()["rooms' objects"] == 0, 20, held)
    before, objects = held(), len(gc.get_objects())
    come_and_go(15)
    wait_until(
        lambda: all(count <= before[name] for name, count in held().items()), 20, lambda: (before, held())
    )
    gone.clear()
    # One room is several hundred objects.
    assert len(gc.get_objects()) - objects < 300
    with Spy(mosquitto.port) as spy:
        assert [topic for topic in spy.retained() if "members/" in topic] == [f"members/{director.id}"]


def test_a_host_with_no_voice_says_why():
    config = config_for(None, voice={"enabled": False}, voice_input={"enabled": False})
    with RoomHost(config) as host:
        assert "voice.enabled" in host.why_not()
        with pytest.raises(AudioError, match=r"voice\.enabled"), host.open("den", "Den", Source(), Sink()):
            pass
