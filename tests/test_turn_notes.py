"""What rooms and satellites say of a spoken turn, on a real broker. The test plays agent and voice."""

import json
from contextlib import contextmanager

import pytest

from embody_mqtt.conversation import turn_notes
from embody_mqtt.conversation.turn_notes import Transcribed
from embody_mqtt.node.node import Node
from embody_mqtt.protocol.node import Dropped
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.transports.wyoming import assistant_state
from tests.peers.members import member
from tests.peers.spy import Spy
from tests.peers.talker import Talker
from tests.peers.waiting import wait_until
from tests.test_wyoming_assistant import WAIT, assisting


@pytest.fixture
def spy(mosquitto):
    with Spy(mosquitto.port) as watching:
        yield watching


@contextmanager
def den(broker):
    made = Talker(Node(member(broker.url, config={"node": {"id": "den"}})))
    with made.member:
        made.node.offer(Ability.SPEAK)
        wait_until(lambda: made.member.seen and made.do(lambda: made.member.roster.speaker_for("den")))
        yield made


def say(room, text, **how):
    room.do(lambda: room.sender.deliver(text, lambda: None, times=Transcribed(0.3, 0.2), **how))


def notes(spy, node="den"):
    return [json.loads(each) for each in spy.all(f"nodes/{node}/turn")]


def stages(spy, node="den"):
    return [stage for note in notes(spy, node) for stage in note["timings"]]


@pytest.fixture
def mute_agent(mosquitto):
    """It offers to take asks, and leaves the replies to the test."""
    with member(mosquitto.url) as made:
        made.offer(Ability.ASK)
        yield made


def test_each_stage_is_told_once_and_only_the_answer_counts_as_its_sound(mosquitto, spy, mute_agent):
    with den(mosquitto) as room:
        wait_until(lambda: room.do(lambda: room.member.roster.best(Ability.ASK)))
        say(room, "Will it")
        half = spy.wait_json("cmd/ask")["id"]
        room.resume()
        say(room, "Will it rain?", joins=True)
        ask = spy.wait_json("cmd/ask", text="Will it rain?")["id"]
        first = spy.wait_json("nodes/den/turn", id=ask, text="Will it rain?", replaces=half)
        assert first["timings"] == {"end_of_turn": 0.3, "transcription": 0.2}
        for seq, text in enumerate(["", "**No", "**, it stays dry."]):
            spy.send("reply", {"id": ask, "seq": seq, "text": text, "node": "den"})
        spy.send("nodes/den/said", {"text": "Dinner is ready."})
        spy.send("nodes/hall/said", {"text": "No, it stays dry."})
        spy.send("reply", {"id": half, "text": "Will it what?"})
        spy.send("cmd/stop", {"id": ask})
        wait_until(lambda: not room.sender.may_join)
        room.do(lambda: room.sender.notes.drop("den", Dropped.ECHO))
        spy.wait_json("nodes/den/turn", dropped=Dropped.ECHO)
        assert stages(spy)[4:] == ["first_words"]
        spy.send("nodes/den/said", {"text": "No, it stays dry."})
        wait_until(lambda: stages(spy)[4:] == ["first_words", "first_sound"])


def test_what_no_agent_takes_is_told_and_a_noisy_room_tells_once(mosquitto, spy, mute_agent, monkeypatch):
    monkeypatch.setattr(turn_notes, "ACKNOWLEDGE_SECONDS", 0.05)
    with den(mosquitto) as room:
        wait_until(lambda: room.do(lambda: room.member.roster.best(Ability.ASK)))
        room.do(lambda: [room.sender.notes.drop("den", Dropped.NOT_UNDERSTOOD) for _ in range(5)])
        say(room, "Will it rain?")
        spy.wait_json("nodes/den/turn", id=spy.wait_json("cmd/ask")["id"], dropped=Dropped.NO_AGENT)
        assert [each["dropped"] for each in notes(spy)] == [Dropped.NOT_UNDERSTOOD, None, Dropped.NO_AGENT]


def test_what_the_route_answers_is_noted_under_the_id_of_its_reply(mosquitto, spy):
    with den(mosquitto) as room:
        say(room, "Stop")
        spy.wait_json("nodes/den/turn", id=spy.wait_json("reply", aside=True)["id"], text="Stop")


def test_silence_at_a_satellite_never_shows_as_thinking(mosquitto, spy, monkeypatch):
    monkeypatch.setattr(assistant_state, "_HAND_OVER_SECONDS", 10 * WAIT)
    with assisting(mosquitto) as assistant:
        spy.wait("state", "away")
        with assistant.listening() as heard:
            spy.wait("state", "listening")
            heard.dropped = Dropped.NO_SPEECH, ""
        wait_until(lambda: spy.changes("state")[-2:] == ["listening", "away"])
        spy.wait_json("nodes/assist/turn", id=None, dropped=Dropped.NO_SPEECH)
        # Nor does what is typed next count as spoken.
        assistant.answer("What time is it?", {}).result(WAIT)
        spy.wait_json("nodes/assist/turn", text="What time is it?", timings={})
        assert "thinking" not in spy.changes("state")


def test_a_satellites_turn_is_timed_to_its_first_sound(mosquitto, spy, monkeypatch):
    monkeypatch.setattr(assistant_state, "_HAND_OVER_SECONDS", WAIT)
    with assisting(mosquitto) as assistant:
        with assistant.listening() as heard:
            heard.text, heard.times = "What time is it?", Transcribed(0.3, 0.2)
        assistant.answer(heard.text, {}).result(WAIT)
        # At once, so perhaps before the broker has returned the reply.
        assistant.speaks(0.1)
        wait_until(
            lambda: stages(spy, "assist") == ["end_of_turn", "transcription", "first_words", "first_sound"]
        )
        assert {each["id"] for each in notes(spy, "assist")} == {spy.wait_json("reply")["id"]}
