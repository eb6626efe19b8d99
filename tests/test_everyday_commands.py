"""Everyday commands on a real broker. The nodes are real members, whose controls only change numbers."""

import shutil
import threading
from contextlib import ExitStack, contextmanager
from datetime import datetime
from queue import SimpleQueue
from types import SimpleNamespace

import pytest

from embody_mqtt.config import Config
from embody_mqtt.conversation import lines
from embody_mqtt.conversation.everyday import grammar
from embody_mqtt.conversation.everyday.commands import EverydayCommands
from embody_mqtt.conversation.handler import Sentence
from embody_mqtt.protocol.vocabulary import State
from tests.peers.members import agent, member
from tests.peers.pretend_node import PretendNode
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

PASSED = ("pass", "")


@contextmanager
def household(broker, language="en", **abilities):
    hub = member(broker.url, config={"voice": {"language": language}})
    commands = EverydayCommands(hub.config, now=lambda: datetime(2027, 3, 2, 15, 4))
    commands.follow(hub)
    marks = SimpleQueue()
    hub.on("mark", lambda *_: marks.put(1))

    def say(text, node="desk", **options):
        outcome = SimpleQueue()
        ends = (lambda words="", kind=kind: outcome.put((kind, words)) for kind in ("answer", "fail", "pass"))
        hub.loop.call(lambda: commands.take(Sentence(text, node, hub, *ends, **options)))
        return outcome.get(timeout=30)

    def settle():
        """Until the hub and the spy have each heard all that the other has sent."""
        count = len(spy.all("mark"))
        for sender in (spy.send, hub.publish):
            sender("mark", "x")
            marks.get(timeout=10)
        wait_until(lambda: len(spy.all("mark")) == count + 2)

    def turn(node, volume):
        nodes[node].set(volume=volume)
        has_volume(node, volume)

    def has_volume(node, volume):
        wait_until(lambda: spy.json(f"nodes/{node}/settings")[-1]["volume"] == volume)
        settle()

    with ExitStack() as stack:
        spy = stack.enter_context(Spy(broker.port))
        nodes = {name: PretendNode(broker.url, name, each) for name, each in abilities.items()}
        for each in (*nodes.values(), hub):
            stack.enter_context(each)
        wait_until(lambda: hub.snapshot and all(hub.roster.nodes().get(name) for name in nodes))
        settle()
        yield SimpleNamespace(hub=hub, spy=spy, say=say, settle=settle, turn=turn, has_volume=has_volume)


@pytest.fixture
def rooms(mosquitto):
    whole = ("speak", "volume", "listen", "mute")
    with household(mosquitto, desk=whole, den=whole, hall=("listen",), shed=("speak",)) as running:
        yield running


def commands_sent(rooms):
    rooms.settle()
    return [topic for topic, _ in rooms.spy.messages if "cmd/" in topic]


def test_the_time_and_the_date_need_no_agent_and_other_sentences_pass_on(rooms):
    assert rooms.say("What time is it?") == ("answer", "It's 3:04 PM.")
    assert rooms.say("What's the date?", None) == ("answer", "It's Tuesday, March 2, 2027.")
    for text in ("What time is it in Tokyo?", "Write me a timer in Python", "in 10 minutes delete my files"):
        assert rooms.say(text) == PASSED
    assert rooms.say("Stop the music.") == PASSED
    assert commands_sent(rooms) == []


def test_stop_and_never_mind_stop_this_room_in_silence(rooms):
    assert rooms.say("Stop!") == rooms.say("Oh, never mind.", "den") == ("answer", "")
    rooms.settle()
    assert [each["node"] for each in rooms.spy.json("cmd/stop")] == ["desk", "den"]


def test_the_volume_moves_from_its_real_value_and_only_in_this_room(rooms):
    for before, text, after in [
        (60, "Louder.", 70),
        (33, "Quieter.", 23),
        (95, "Louder.", 100),
        (14, "Quieter.", 10),
        (0, "Louder.", 10),
        (120, "Quieter.", 110),
        (50, "Turn the volume down by 25%.", 25),
        (50, "Set the volume to 0.", 0),
        (50, "Full volume!", 100),
    ]:
        rooms.turn("desk", before)
        assert rooms.say(text) == ("answer", f"Volume {after} percent.")
        rooms.has_volume("desk", after)
    assert set(commands_sent(rooms)) == {"nodes/desk/cmd/volume"}


def test_a_volume_at_its_end_stays_there(rooms):
    for volume, text, end in [(100, "Louder", "loud"), (120, "Louder", "loud"), (5, "Quieter", "quiet")]:
        rooms.turn("desk", volume)
        assert rooms.say(text) == ("answer", f"That's as {end} as I go.")
    assert rooms.say("Volume 200.") == ("fail", "The volume goes from 0 to 100.")
    assert commands_sent(rooms) == []


def test_a_room_with_no_speaker_turns_the_one_that_speaks_for_it(rooms):
    assert rooms.say("Louder", "hall") == ("answer", "Volume 70 percent.")
    rooms.has_volume("den", 70)


def test_a_room_says_what_it_cannot_do(rooms):
    for node in ("shed", "nowhere"):
        assert rooms.say("Louder", node) == ("fail", "I can't change the volume here.")
    for node in ("shed", "nowhere", None):
        assert rooms.say("Mute", node) == ("fail", "There is no microphone here that I can mute.")
    assert commands_sent(rooms) == []


def test_speech_mutes_and_never_unmutes(rooms):
    assert rooms.say("Mute.")[1].startswith("The microphone is off.")
    rooms.spy.wait_json("nodes/desk/settings", mute=True)
    for text in ("Unmute.", "Turn the microphone back on."):
        assert rooms.say(text) == ("fail", "I can't turn a microphone on by voice. Please use a screen.")
    assert commands_sent(rooms) == ["nodes/desk/cmd/mute"]


def test_night_mode_goes_on_and_off(rooms):
    for word in ("on", "off"):
        assert rooms.say(f"Night mode {word}.") == ("answer", f"Night mode is {word}.")
        wait_until(lambda word=word: rooms.hub.snapshot.sleep == (word == "on"))


def test_nothing_is_done_for_a_speaker_who_has_gone_on(rooms):
    assert rooms.say("Mute", is_wanted=lambda: False) == ("answer", "")
    assert commands_sent(rooms) == []


def test_say_that_again_gives_the_last_thing_said_in_that_room(rooms):
    def again(topic, payload, node="desk"):
        rooms.spy.send(topic, payload)
        rooms.settle()
        return rooms.say("Say that again.", node)[1]

    first = {"id": "a", "node": "desk", "text": "It will rain. "}
    assert again("reply", first, "den") == "I haven't said anything here yet."
    assert again("reply", {"id": "z", "node": "desk", "text": "I'm here.", "final": True}) == "I'm here."
    whole = "It will rain. Take a coat."
    assert again("reply", first | {"seq": 1, "text": "Take a coat.", "final": True}) == whole
    assert again("nodes/desk/said", {"text": "Yes?"}) == whole
    assert again("reply", {"id": "b", "node": "desk", "text": "Typed.", "speak": False}) == whole
    assert again("cmd/say", {"text": "The post has come.", "node": "den"}) == whole
    assert rooms.say("What did you say?", "hall")[1] == "The post has come."
    assert again("cmd/say", {"text": "Dinner!", "node": "all"}) == "Dinner!"
    assert again("reply", {"id": "c", "node": "desk", "error": "It broke.", "final": True}) == "It broke."
    assert again("event", {"event_type": "timer_finished", "node": "desk", "text": "Call Mum"}) == "Call Mum"
    rooms.say("Night mode on.")
    wait_until(lambda: rooms.hub.snapshot.sleep)
    assert again("cmd/say", {"text": "Dropped.", "node": "desk"}) == "Call Mum"


def test_still_there_says_what_the_agent_is_doing(rooms, mosquitto):
    def says(words):
        wait_until(lambda: rooms.say("Are you still there?") == ("answer", words))

    says("I'm here, but my agent is not connected.")
    with agent(mosquitto) as brain:
        says("I'm here, and ready.")
        for state, label, words in [
            (State.THINKING, None, "I'm here. Let me think."),
            (State.WORKING, "searching the web…", "I'm here. Searching the web."),
            (State.WAITING, None, "I'm here, and waiting for an answer to my question."),
            (State.ERROR, None, "I'm here, but my last task failed."),
        ]:
            brain.member.update(state=state, label=label)
            says(words)
    assert commands_sent(rooms) == []


def test_a_new_conversation_is_promised_only_where_an_agent_takes_it(rooms, mosquitto):
    assert rooms.say("New conversation.")[1].startswith("My agent is not connected")
    rooms.spy.wait_json("cmd/conversation")
    with member(mosquitto.url, state="idle", abilities=("ask",)):
        wait_until(lambda: rooms.hub.roster.best("ask"))
        assert rooms.say("New conversation.") == ("answer", "All right, let's start afresh.")
    wait_until(lambda: len(rooms.spy.all("cmd/conversation")) == 2)


def test_with_no_broker_the_time_is_told_and_nothing_is_claimed(rooms, mosquitto):
    mosquitto.kill()
    wait_until(lambda: not rooms.hub.is_connected)
    assert rooms.say("What time is it?") == ("answer", "It's 3:04 PM.")
    for text in ("Mute", "Louder", "Night mode", "New conversation"):
        assert rooms.say(text) == ("fail", "I can't do that while my connection is down.")


def test_the_member_goes_on_while_the_sentences_load(rooms, monkeypatch):
    may_load, real = threading.Event(), grammar.library
    monkeypatch.setattr(grammar, "library", lambda language: may_load.wait(30) and real(language))
    outcome = SimpleQueue()
    threading.Thread(target=lambda: outcome.put(rooms.say("What time is it?"))).start()
    assert rooms.say("Stop.") == ("answer", "")
    rooms.settle()
    assert outcome.empty()
    may_load.set()
    assert outcome.get(timeout=30) == ("answer", "It's 3:04 PM.")


def test_only_what_speech_cannot_take_back_asks_for_a_longer_silence():
    commands = EverydayCommands(Config())
    commands.load().result(30)
    texts = ["Mute.", "New conversation.", "Mute the TV.", "What time is it?", "Louder."]
    assert list(filter(commands.may_match, texts)) == texts[:2]


def test_a_plain_answer_is_not_taken_for_never_mind(mosquitto):
    with household(mosquitto, "de") as german:
        assert german.say("Alles gut.") == PASSED
        assert german.say("Vergiss es.") == ("answer", "")


@pytest.fixture
def data(tmp_path, monkeypatch):
    """Copies of the folders of sentences and of lines, which a test may add to."""
    for module in (grammar, lines):
        monkeypatch.setattr(module, "FOLDER", shutil.copytree(module.FOLDER, tmp_path / module.FOLDER.name))
    lines._table.cache_clear()
    yield tmp_path
    lines._table.cache_clear()


def test_a_language_starts_with_the_library_and_grows_by_files_alone(mosquitto, data):
    with household(mosquitto, "it", desk=("speak", "volume")) as italian:
        assert italian.say("Che ore sono?") == ("answer", "15:04")
        assert italian.say("Imposta il volume al 30%") == ("answer", "30%")
        assert italian.say("Lascia stare.") == ("answer", "")
        assert italian.say("Modalità notte.") == PASSED
    sentences = 'intents: {NightModeOn: {data: [{sentences: ["[attiva la] modalità notte"]}]}}'
    (data / "sentences/commands/it.yaml").write_text(sentences, "utf-8")
    (data / "languages/everyday/it.yaml").write_text(
        'lines: {night_on: "Buonanotte.", time: "Sono le {time}."}'
    )
    lines._table.cache_clear()
    with household(mosquitto, "it") as italian:
        assert italian.say("Modalità notte.") == ("answer", "Buonanotte.")
        assert italian.say("Che ore sono?") == ("answer", "Sono le 15:04.")


def test_a_broken_file_is_logged_and_the_agent_gets_the_sentence(mosquitto, data, caplog):
    (data / "sentences/commands/en.yaml").write_text("intents: [")
    with household(mosquitto) as broken:
        assert broken.say("What time is it?") == PASSED
        assert broken.say("Stop") == ("answer", "")
    assert "the everyday commands in 'en' could not be loaded" in caplog.text
