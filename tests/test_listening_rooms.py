"""Rooms on one `Hearing`, with the real models and broker. Their sources and speakers are worked by hand."""

import gc
import threading
import time
import weakref
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

from embody_mqtt.audio.samples import BLOCK, BLOCK_SECONDS, RATE, Block
from embody_mqtt.engines.hearing import Hearing
from embody_mqtt.engines.vad import SpeechDetector, SpeechModel
from embody_mqtt.engines.wake import WakeDetector
from embody_mqtt.node.node import Node
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.voice.listening import Listener, front_end
from tests.peers.listening_node import clip
from tests.peers.members import config_for, member
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

pytestmark = pytest.mark.xdist_group("recognition")

PATIENCE = 60
SECTIONS = {"persona": {"wake_word": "hey jarvis"}, "wakeword": {"enabled": True}, "stt": {"threads": 1}}
WAKE, COMMAND = clip("hey_jarvis"), clip("what_time_is_it")


class Source:
    def __init__(self, cancels_echo=True, problem=None):
        self.cancels_echo, self.problem = cancels_echo, problem
        self.is_wanted = self.is_recording = self.is_closed = False

    def describe(self):
        return "the test's microphone"

    def start(self, on_block, on_change):
        self.on_block, self.on_change = on_block, on_change
        on_change(self.problem)

    def want(self, is_wanted, *, is_recording=False):
        self.is_wanted, self.is_recording = is_wanted, is_recording

    def close(self):
        self.is_closed = True

    def say(self, sound, then=0.8, since=None):
        """All at once, as a network delivers what it has held back."""
        wait_until(lambda: self.is_wanted, PATIENCE)
        blocks = blocks_of(np.pad(sound, (0, int(then * RATE))))
        since = since or time.monotonic() - len(blocks) * BLOCK_SECONDS
        for number, samples in enumerate(blocks, 1):
            self.on_block(Block(since + number * BLOCK_SECONDS, samples))


def blocks_of(sound):
    return sound[: len(sound) // BLOCK * BLOCK].reshape(-1, BLOCK)


@pytest.fixture(scope="module")
def hearing():
    with Hearing(config_for("mqtt://127.0.0.1", **SECTIONS)) as shared:
        yield shared


@pytest.fixture
def spy(mosquitto):
    with Spy(mosquitto.port) as watching:
        yield watching


@contextmanager
def room(broker, hearing, name, source, **voice_input):
    node = Node(member(broker.url, config=SECTIONS | {"node": {"id": name}, "voice_input": voice_input}))
    interrupted = threading.Event()
    speaker = SimpleNamespace(
        when_sounding=[],
        when_done=[],
        interrupt=interrupted.set,
        hold=lambda _: None,
        chime=lambda: None,
        announce=lambda _: None,
    )
    with Listener(node, hearing, source, speaker) as listener, node.member:
        if not source.problem:
            wait_until(lambda: source.is_wanted and Ability.LISTEN in node.abilities, PATIENCE)
        yield SimpleNamespace(node=node, listener=listener, interrupted=interrupted, speaker=speaker)


def test_each_room_hears_only_its_own_source(mosquitto, spy, hearing):
    den, hall = Source(), Source()
    with room(mosquitto, hearing, "den", den), room(mosquitto, hearing, "hall", hall):
        hall.say(COMMAND)
        den.say(np.concatenate([np.zeros(RATE, np.float32), WAKE]), then=0.2)
        wait_until(lambda: den.is_recording, PATIENCE)
        den.say(COMMAND, since=time.monotonic())
        assert "time" in spy.wait_json("nodes/den/heard", PATIENCE)["text"].lower()
        note = spy.wait_json("nodes/den/turn", id=spy.wait_json("cmd/ask", PATIENCE)["id"], dropped=None)
        assert "time" in note["text"].lower() and note["timings"]["end_of_turn"] > 0
        assert not spy.all("nodes/hall/turn")
        assert not spy.all("nodes/hall/heard") and not spy.all("nodes/hall/wake")


@pytest.mark.parametrize("echo_cancellation", [True, False])
def test_a_source_that_cancels_its_echo_needs_no_canceller_for_barge_in(
    mosquitto, spy, hearing, monkeypatch, echo_cancellation
):
    monkeypatch.delattr(front_end, "Canceller")
    source = Source()
    with room(mosquitto, hearing, "den", source, barge_in=True, echo_cancellation=echo_cancellation) as den:
        den.node.set(speaking=True)
        spy.wait_json("nodes/den/settings", speaking=True)
        source.say(COMMAND)
        assert "time" in spy.wait_json("nodes/den/heard", PATIENCE)["text"].lower()
        assert den.interrupted.is_set()


def test_with_nothing_to_take_the_echo_out_our_own_voice_is_no_speech():
    ears = front_end.FrontEnd(Source(cancels_echo=False), None, None, may_cancel=True)
    block = Block(100, blocks_of(COMMAND)[20])
    heard = ears.process(block, 1, is_speaking=True)
    assert heard.block.may_be_echo and not heard.is_free_of_echo
    assert not ears.process(block._replace(at=101), 1, is_speaking=False).block.may_be_echo


def test_the_models_load_only_for_a_microphone_and_its_loss_is_told(mosquitto, spy, hearing, monkeypatch):
    loads, load = [], hearing.load
    monkeypatch.setattr(hearing, "load", lambda done: (loads.append(1), load(done)))
    source = Source(problem="the microphone was refused")
    with room(mosquitto, hearing, "den", source) as den:
        wait_until(lambda: den.node.member.seen)
        den.listener.toggle()
        spy.wait_json("errors", error="the microphone was refused")
        assert not loads and not source.is_wanted and not den.node.abilities
        source.on_change(None)
        wait_until(lambda: source.is_wanted and Ability.LISTEN in den.node.abilities, PATIENCE)
        source.on_change("it was unplugged")
        spy.wait_json("errors", error="it was unplugged")
        wait_until(lambda: not source.is_wanted and not den.node.abilities)


def test_mute_releases_the_source(mosquitto, spy, hearing):
    source = Source()
    with room(mosquitto, hearing, "den", source) as den:
        den.node.set(mute=True)
        wait_until(lambda: not source.is_wanted)
        den.listener.toggle()
        spy.wait_json("nodes/den/turn", dropped="the microphone was muted")
        den.node.set(mute=False)
        wait_until(lambda: source.is_wanted)


def test_a_room_that_leaves_frees_its_threads_its_models_and_its_jobs(mosquitto, hearing, monkeypatch):
    def detectors():
        return sum(type(each) in (SpeechDetector, WakeDetector) for each in gc.get_objects())

    begun, go_on = [], threading.Event()
    monkeypatch.setattr(hearing.recogniser, "transcribe", lambda _: str((begun.append(1), go_on.wait(60))))
    gc.collect()
    threads, before, source = set(threading.enumerate()), detectors(), Source()
    with room(mosquitto, hearing, "den", source) as den:
        for _ in range(2):
            den.listener.toggle()
            wait_until(lambda: source.is_recording)
            source.say(COMMAND, since=time.monotonic())
            wait_until(lambda: begun and not source.is_recording, PATIENCE)
    wait_until(lambda: source.is_closed and set(threading.enumerate()) <= threads)
    assert detectors() == before and not den.speaker.when_sounding and not den.speaker.when_done
    listener = weakref.ref(den.listener)
    del den, source.on_block, source.on_change
    go_on.set()
    wait_until(lambda: gc.collect() is not None and listener() is None)
    assert len(begun) == 1


def test_a_listener_that_leaves_before_its_member_takes_its_handlers_along(mosquitto, hearing):
    node = Node(member(mosquitto.url, config=SECTIONS))
    with node.member:
        with Listener(node, hearing, Source(), None) as listener:
            wait_until(lambda: node.abilities, PATIENCE)
        listener = weakref.ref(listener)
        wait_until(lambda: gc.collect() is not None and listener() is None and not node.abilities)


def test_detectors_that_share_the_speech_model_do_not_share_what_they_have_heard():
    model = SpeechModel()
    alone, ours, theirs = (SpeechDetector(model) for _ in range(3))
    for block in blocks_of(COMMAND):
        theirs.chance(block[::-1])
        assert ours.chance(block) == alone.chance(block)


def test_a_wake_phrase_does_not_join_up_across_a_break(hearing):
    def fires(is_broken):
        detector, fired = hearing.wake_detector(), False
        blocks = blocks_of(np.pad(WAKE, RATE))
        loud = np.flatnonzero(blocks.std(axis=1) > 0.01)
        for number, block in enumerate(blocks):
            if is_broken and number == loud[len(loud) * 2 // 3]:
                detector.reset()
            fired |= detector.fires(block)
        return fired

    assert fires(is_broken=False) and not fires(is_broken=True)


def test_keep_listening_opens_the_microphone_after_a_reply_that_asks_nothing(mosquitto, spy, hearing):
    source = Source()
    with room(mosquitto, hearing, "den", source, keep_listening=2) as den:
        den.listener.toggle()
        wait_until(lambda: source.is_recording)
        source.say(COMMAND, since=time.monotonic())
        spy.send("reply", {"id": spy.wait_json("cmd/ask", PATIENCE)["id"], "text": "Noon.", "final": True})
        wait_until(lambda: not den.node.settings.listening, PATIENCE)
        den.speaker.when_done[0]("Noon.")
        wait_until(lambda: source.is_recording)
        wait_until(lambda: not source.is_recording, PATIENCE)
