"""What a room says and shows while an agent works, on a real broker. The test moves each sink by hand."""

import threading
from contextlib import contextmanager
from string import Formatter
from types import SimpleNamespace

import numpy as np
import pytest

from embody_mqtt.agent.questions import Questions
from embody_mqtt.agent.replies import Replies
from embody_mqtt.agent.reporter import Reporter
from embody_mqtt.conversation import lines, progress
from embody_mqtt.engines.tts import Audio
from embody_mqtt.protocol.messages import OpenAsk
from embody_mqtt.voice.speaking import player
from embody_mqtt_hermes import prompts
from embody_mqtt_hermes.labels import TOOL_LABELS
from embody_mqtt_hermes.questions import HermesQuestions
from tests.peers.members import member
from tests.peers.speaking_house import SECOND, open_house
from tests.peers.waiting import wait_until

GAP = 0.1


@pytest.fixture
def house(mosquitto, monkeypatch):
    with open_house(mosquitto, monkeypatch) as house:
        yield house


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(progress, "GAPS", (GAP,))


class Agent:
    def __init__(self, url):
        self.member = member(url)
        self.reporter, self.replies = Reporter(self.member, TOOL_LABELS), Replies(self.member)

    def do(self, *steps):
        """All in one go on its own thread, as an agent that needs no time does."""
        done = threading.Event()
        self.member.loop.call(lambda: ([step() for step in steps], done.set()))
        assert done.wait(10)

    def open(self, tool=None, **ask):
        self.reply = self.replies.open(OpenAsk(id="ask", **({"node": "den"} | ask)))
        self.reporter.begin("turn", "embody")
        if tool:
            self.reporter.start_tool("turn", "call", tool)
        self.reply.owes_acknowledgement = True
        self.reply.acknowledge()

    def finish(self, text):
        self.reply.finish(text)
        self.reporter.finish("turn", text)


@contextmanager
def agent_in(house):
    agent = Agent(house.url)
    agent.questions = Questions(agent.member)
    agent.hermes = HermesQuestions(agent.member, SimpleNamespace(speeches={}))
    with agent.member:
        wait_until(lambda: agent.member.seen and agent.member.roster.speaker_for(None))
        agent.do(lambda: agent.reporter.abandon("none"))
        house.spy.wait("state", "idle")
        yield agent


def play(house, room, *said):
    def has_said():
        room.sink.played = min(room.sink.given, room.sink.played + SECOND // 2)
        return house.said(room.node.id)[: len(said)] == list(said)

    wait_until(has_said, 10, lambda: f"it said {house.said(room.node.id)}")


def let_gaps_pass():
    threading.Event().wait(4 * GAP)


def states_since(house, state):
    states = house.spy.all("state")
    return states[states.index(state) :]


@pytest.mark.parametrize(
    ("config", "tool", "said"),
    [
        ({}, "web_search", ["Searching the web.", "I'm still on it."]),
        ({}, None, ["Let me think.", "I'm still on it."]),
        ({"voice": {"language": "de-DE"}}, "web_search", ["Ich suche im Internet.", "Ich bin noch dabei."]),
        ({"voice": {"language": "ko"}}, "mcp_odd_tool", ["작업하고 있어요."]),
    ],
)
def test_only_the_room_that_asked_hears_what_the_agent_does(house, quick, config, tool, said):
    with house.room(**config) as den, house.room("attic") as attic, agent_in(house) as agent:
        agent.do(lambda: agent.open(tool))
        play(house, den, *said)
        assert not attic.sink.given and not den.done and not den.speaker.has_begun_reply
        assert "idle" not in states_since(house, "working" if tool else "thinking")


def test_the_gaps_grow_from_three_seconds():
    assert progress.GAPS[0] == 3 and list(progress.GAPS) == sorted(set(progress.GAPS))


@pytest.mark.parametrize("why", ["switched off", "silent ask", "no room asked", "waiting", "listening"])
def test_no_progress_line(house, quick, why):
    ask = {"silent ask": {"speak": False}, "no room asked": {"node": None}}.get(why, {})
    with house.room(voice={"progress": why != "switched off"}) as den, agent_in(house) as agent:
        den.node.set(listening=why == "listening")
        agent.do(
            lambda: agent.open("terminal", **ask),
            lambda: why == "waiting" and agent.reporter.wait("turn", "call"),
        )
        wait_until(lambda: any(each.asks for each in list(den.node.member.roster.live.values())))
        let_gaps_pass()
        assert not house.made


@pytest.mark.parametrize("stage", ["sounding", "in the engine"])
def test_the_answer_does_not_wait_for_a_progress_line(house, quick, stage):
    speak, engine_may_go_on = house.speak, threading.Event()

    def slow(text):
        if stage == "in the engine" and text != "Done.":
            house.made.append(text)
            engine_may_go_on.wait(30)
        yield from speak(text)

    house.speak = slow
    with house.room() as den, agent_in(house) as agent:
        agent.do(lambda: agent.open("terminal"))
        wait_until(lambda: den.sink.given if stage == "sounding" else house.made)
        before = den.sink.given
        agent.do(lambda: agent.finish("Done."))
        # The line is flushed, though the test has played none of it.
        wait_until(lambda: (den.sink.played, den.sink.given) == (before, before + SECOND), 4)
        play(house, den, "Done.")
        assert den.speaker.has_begun_reply and not house.spy.all("errors")
        house.spy.send("cmd/ask", {"text": "More?", "node": "den"})
        wait_until(lambda: not den.speaker.has_begun_reply)
        engine_may_go_on.set()


def test_the_state_is_thinking_until_sound_and_between_sentences(house):
    speak, may_speak = house.speak, threading.Semaphore(0)

    def slow(text):
        assert may_speak.acquire(timeout=30)
        yield from speak(text)

    def agent_is_idle():
        return any(each.get("state") == "idle" for each in house.spy.members().values())

    house.speak = slow
    with house.room(voice={"progress": False}) as den, agent_in(house) as agent:
        agent.do(agent.open, lambda: agent.finish("First one. Second one."))
        house.spy.wait("state", "thinking")
        wait_until(agent_is_idle)
        for then in ("thinking", "idle"):
            may_speak.release()
            den.sink.wait_to_hold(1)
            assert house.spy.latest("state") == "thinking"
            den.sink.played += 100
            wait_until(lambda: house.spy.latest("state") == "speaking")
            den.sink.played = den.sink.given
            wait_until(lambda then=then: house.spy.latest("state") == then)
        assert states_since(house, "thinking") == ["thinking", "speaking", "thinking", "speaking", "idle"]


def test_a_late_clip_does_not_break_its_sentence(house, monkeypatch):
    monkeypatch.setattr(player, "_PAUSE_SECONDS", 0)
    may_go_on = threading.Event()

    def halting(_text):
        yield Audio(np.full(SECOND, 0.2, np.float32), SECOND)
        may_go_on.wait(30)
        yield Audio(np.full(SECOND, 0.2, np.float32), SECOND)

    house.speak = halting
    with house.room() as den:
        house.reply("Hello.")
        wait_until(lambda: den.sink.given)
        den.sink.played = 100
        house.wait_for_speaking(True)
        den.sink.played = den.sink.given
        let_gaps_pass()
        may_go_on.set()
        wait_until(lambda: setattr(den.sink, "played", den.sink.given) or den.done)
        house.wait_for_speaking(False)
        assert house.speaking().count(True) == 1


@pytest.mark.parametrize(
    ("platform", "is_asked", "where"),
    [
        (None, True, "Please give it on a screen or with a button."),
        ("embody", True, "Please ask again in the agent's own terminal or chat, and approve it there."),
        ("cli", False, "Please give it in the terminal."),
        ("telegram", True, "Please give it in Telegram."),
        ("telegram", False, None),
    ],
)
def test_an_approval_is_told_once_without_its_command(house, quick, monkeypatch, platform, is_asked, where):
    monkeypatch.setattr(prompts, "approval_seconds", lambda: 60)

    def ask():
        if platform:
            agent.hermes.approval("turn", "call", platform, {"command": "rm photos", "surface": "gateway"})
        else:
            agent.questions.approval("rm photos", print, 60)

    with house.room() as den, house.room("hall") as hall, agent_in(house) as agent:
        agent.do(lambda: is_asked and agent.open("terminal", node="hall"), ask)
        wait_until(lambda: den.node.member.snapshot.question)
        told, other = (hall, den) if is_asked else (den, hall)
        if where:
            wait_until(
                lambda: setattr(told.sink, "played", told.sink.given) or where in house.said(told.node.id)
            )
        agent.do(lambda: agent.reporter.wait("turn", "call"))
        let_gaps_pass()
        assert house.made[1:] == ([where] if where else []) and "photos" not in "".join(house.made)
        assert not other.sink.given and not told.done


def test_speech_for_all_is_said_in_every_room(house):
    with house.room() as den, house.room("hall") as hall:
        house.spy.send("cmd/say", {"text": "Dinner.", "node": "all"})
        play(house, den, "Dinner.")
        play(house, hall, "Dinner.")


def test_the_chime_is_no_speech_even_with_speech_behind_it(house):
    with house.room() as den:
        den.speaker.chime()
        wait_until(lambda: den.sink.given)
        length = den.sink.given
        den.speaker.announce("Yes?")
        wait_until(lambda: den.sink.given > length)
        den.sink.played = length - 1
        let_gaps_pass()
        assert length < SECOND / 4 and not any(house.speaking()) and not house.spy.all("nodes/den/level")
        play(house, den, "Yes?")


@pytest.mark.parametrize("language", ["ko", "de", "fr", "es"])
def test_each_language_has_every_line_and_only_labels_that_exist(language):
    from embody_mqtt.brains import runner

    def fields(table):
        # A language may put its own way of writing a time in place of Babel's. Those are no lines.
        spoken = {key: text for key, text in table.items() if not key.endswith("_pattern")}
        return {
            key: {name for _, name, *_ in Formatter().parse(text) if name} for key, text in spoken.items()
        }

    assert fields(lines._table(language, "lines")) == fields(lines._table("en", "lines"))
    labels = {each.rstrip("…") for each in (*TOOL_LABELS.values(), *runner.TOOL_LABELS.values())}
    assert set() < lines._table(language, "labels").keys() <= labels


def test_an_unknown_language_gets_english_lines_and_no_english_label():
    assert lines.line("sw", "woken") == "Yes?" and lines.spoken_label("sw", "browsing…") is None
