"""Who gets a room, over real sockets. The host only notes its rooms; test_relay_voice.py has the real one."""

import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from unittest.mock import Mock

import httpx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from embody_mqtt.audio.clips import Clip
from embody_mqtt.config import Config
from embody_mqtt.errors import EngineError
from embody_mqtt.member import Member
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.report import Profile
from embody_mqtt.relay import tab_room
from embody_mqtt.relay.feed import Feed
from embody_mqtt.relay.relay import Relay
from embody_mqtt.relay.room_names import room_id
from embody_mqtt.relay.server import Server
from embody_mqtt.transports.browser import sink
from embody_mqtt.transports.browser.sink import TabSpeaker
from embody_mqtt.transports.browser.source import TabMicrophone
from tests.peers.brokers import free_port
from tests.peers.tab import Tab
from tests.peers.waiting import wait_until

HALF_SECOND = Clip(np.full(sink.RATE // 2, 0.5, np.float32), (1.0,) * 25)


class NotingHost:
    def __init__(self):
        self.rooms, self.opened = {}, []

    def why_not(self):
        return None

    @contextmanager
    def open(self, node, name, source, speaker):
        if node == "broken":
            raise EngineError("the model is missing")
        room = SimpleNamespace(source=source, speaker=speaker, blocks=[], problems=[])
        source.start(room.blocks.append, room.problems.append)
        speaker.start(lambda _: None, lambda *_: None)
        self.opened.append(node)
        self.rooms[node] = room
        yield
        del self.rooms[node]

    def ready(self, node):
        wait_until(lambda: node in self.rooms and self.rooms[node].problems == [None])
        return self.rooms[node]


@contextmanager
def serve(**face):
    port, host = free_port(), NotingHost()
    config = Config.model_validate({"face": {"port": port, **face}, "node": {"id": "desk"}})
    with Server(config) as server, Relay(Member(config, Profile(kind="relay")), server, rooms=host) as relay:
        yield relay, port, host
    assert not host.rooms


@pytest.mark.parametrize(
    ("name", "node"),
    [("Living Room", "living-room"), ("Küche", "kuche"), ("Kid’s  room!", "kids-room"), ("den_2", "den_2")],
)
def test_a_name_gives_a_readable_id(name, node):
    assert room_id(name) == node


@given(st.text(max_size=64))
def test_every_name_gives_an_id(name):
    assert re.fullmatch(limits.ID_PATTERN, room_id(name))


def test_names_in_other_scripts_stay_apart():
    assert len({room_id(name) for name in ("거실", "안방", "Кухня", "방 1", "홀 1", "?", "!")}) == 7
    assert room_id("Кухня") == room_id("кухня")


def test_no_tab_gets_the_id_that_means_every_room():
    assert room_id("All") != "all"


def test_a_second_tab_takes_over_and_a_reconnect_does_not_take_it_back():
    with serve() as (_, port, host), Tab(port, "Living Room") as first:
        assert (first.room["node"], first.room["name"]) == ("living-room", "Living Room")
        with Tab(port, "living room") as second:
            first.wait("room", replaced=True)
            assert first.post("/room/played", {"at": 0})[0] == 409
            with Tab(port, "Living Room", tab=first.id, resume=1) as again:
                assert again.room == {"replaced": True}
            with Tab(port, "Living Room", tab=second.id, resume=1) as resumed:
                assert resumed.post("/room/played", {"at": 0})[0] == 204
                wait_until(lambda: not second.is_connected)
        assert first.is_connected
        wait_until(lambda: host.opened == ["living-room"])


def test_each_refusal_names_its_cause_and_leaves_a_plain_face():
    with serve(token="a-long-enough-token") as (relay, port, _), ExitStack() as tabs:
        guard = relay.server.guard
        relay.feed.change_rooms(abilities={"Hall": frozenset()})

        def refusal(name, token=guard.token):
            with Tab(port, name, token=token) as tab:
                error = wait_until(lambda: tab.latest("room").get("error"))
                assert tab.is_connected
                return error

        assert "view-only" in refusal("den", guard.view_token)
        config = httpx.get(f"http://127.0.0.1:{port}/config?token={guard.view_token}", trust_env=False)
        assert "view-only" in config.json()["rooms"]["why_not"]
        assert "another node" in refusal("hall") and "another node" in refusal("Desk")
        assert "needs a name" in refusal(" ") and "64 characters" in refusal("x" * 65)
        assert "the model is missing" in refusal("broken")
        for number in range(limits.ROOMS):
            assert tabs.enter_context(Tab(port, f"room {number}", token=guard.token)).room["session"]
        assert f"{limits.ROOMS} rooms at most" in refusal("one more")


def test_bad_audio_is_refused_and_other_rooms_carry_on():
    with serve() as (_, port, host), Tab(port, "den") as den, Tab(port, "hall"):
        hall = host.ready("hall")
        hall.source.want(True, is_recording=True)
        for body, at, status, cause in [
            (b"odd", 0, 400, "16-bit"),
            (b"", 0, 400, "16-bit"),
            (b"ok", -1, 400, '"at"'),
            (b"ok", "9" * 5000, 400, '"at"'),
            (bytes(limits.AUDIO_POST_BYTES + 2), 0, 413, "64000"),
        ]:
            code, answer = den.post("/room/audio", body, at=at)
            assert code == status and cause in answer["error"]
        assert den.post("/room/status", b"{")[0] == den.post("/room/played", {"at": -1})[0] == 400
        assert den.post("/room/audio", b"ok", at=0, session="unknown")[0] == 409
        answers = [den.post("/room/audio", bytes(limits.AUDIO_POST_BYTES), at=0) for _ in range(20)]
        assert any(code == 429 and "faster" in answer["error"] for code, answer in answers)
        count = len(hall.blocks)
        wait_until(lambda: len(hall.blocks) > count)


def test_a_deserted_room_closes_and_can_be_opened_again(monkeypatch):
    monkeypatch.setattr(tab_room.TabRoom, "is_deserted", property(lambda room: not room.session))
    with serve() as (_, port, host):
        with Tab(port, "den"):
            room = host.ready("den")
        # The relay learns of a closed stream when it writes to it.
        wait_until(lambda: room.speaker.set_gain(1) or not host.rooms)
        with Tab(port, "den"):
            assert host.ready("den") is not room


def test_a_tab_is_not_blamed_for_a_stall_of_the_relay(monkeypatch):
    clock, ended = [0.0], []
    monkeypatch.setattr(tab_room, "monotonic", lambda: clock[0])
    room = tab_room.TabRoom("den", "Den", Feed("desk"))
    room.give_to("tab", Mock(end=lambda: ended.append(clock[0])))
    for clock[0] in (0.5, 20, 20.5, 21, 21.5, 22, 22.5):
        room.review()
    assert ended == [22]


def test_a_face_alone_loads_no_transport():
    check = "import sys, embody_mqtt.relay.relay; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", check], text=True).split()
    assert "flask" in loaded and not {"numpy", "embody_mqtt.transports"} & set(loaded)


def test_the_microphone_passes_on_only_what_is_wanted_and_each_batch_once():
    microphone, blocks, asked = TabMicrophone(), [], []
    microphone.start(blocks.append, lambda _: None)
    microphone.connect(lambda _, data: asked.append(tuple(data.values())))
    microphone.report(None, cancels_echo=True)
    pcm = np.full(640, -16384, "<i2").tobytes()
    microphone.receive(0, pcm)
    microphone.want(True)
    microphone.want(True, is_recording=True)
    for at in (640, 640, 1280):
        microphone.receive(at, pcm)
    microphone.want(False)
    microphone.receive(1920, pcm)
    assert [block.samples.mean() for block in blocks] == [-0.5, -0.5]
    assert [is_open for is_open, _ in asked] == [False, True, True, False]
    assert asked[2][1] < asked[1][1]


def connected(speaker):
    sent = []
    speaker.connect(lambda name, data: name == "audio" and sent.append(data))
    return sent


def test_a_long_reply_is_sent_a_little_ahead():
    speaker = TabSpeaker()
    sent = connected(speaker)
    speaker.report(None)
    for _ in range(600):
        speaker.play(HALF_SECOND)
    assert sent[-1]["at"] == sink.AHEAD_SECONDS * sink.RATE and speaker.played == 0
    speaker.hear(sink.RATE)
    assert [each["at"] for each in sent] == [number * sink.RATE // 2 for number in range(9)]
    speaker.flush()
    speaker.hear(0)
    assert speaker.played == 300 * sink.RATE


@pytest.mark.parametrize("how", ["reload", "takeover", "problem"])
def test_a_speaker_is_lost_at_once_and_keeps_nothing_for_the_next_tab(how):
    feed, changes = Mock(), []
    room = tab_room.TabRoom("den", "Den", feed)
    room.speaker.start(lambda problem: changes.append((problem, room.speaker.played)), lambda *_: None)
    room.give_to("first", Mock())
    room.report(None, None, cancels_echo=True)
    room.speaker.play(HALF_SECOND)
    feed.reset_mock()
    if how == "problem":
        room.report(None, "the page needs a touch", cancels_echo=True)
    else:
        room.give_to("first" if how == "reload" else "second", Mock())
    room.report(None, None, cancels_echo=True)
    problem = "the page needs a touch" if how == "problem" else "the tab has gone"
    # The room hears of the loss before the position jumps, or it would take the clip for played.
    assert changes == [(None, 0), (problem, 0), (None, len(HALF_SECOND.samples))]
    assert "audio" not in [call.args[2] for call in feed.tell_one.call_args_list]
