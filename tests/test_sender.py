"""What becomes of a transcript: a real broker and a real agent's queue, with a brain that the test works."""

from queue import SimpleQueue
from types import SimpleNamespace

import pytest

from embody_mqtt.agent.asks import AskQueue
from embody_mqtt.agent.questions import Questions
from embody_mqtt.agent.replies import Replies
from embody_mqtt.conversation.stopping import ends_in_stop, is_stop
from embody_mqtt.protocol.vocabulary import State
from embody_mqtt.voice.listening import asks as room_asks
from tests.peers import members
from tests.peers.members import member
from tests.peers.spy import Spy
from tests.peers.talker import talker
from tests.peers.waiting import wait_until


class Agent:
    def __init__(self, url):
        self.member = member(url, state="idle", config={"agent": {"trust_anonymous_broker": True}})
        self.started, self.stopped, self.reply = SimpleQueue(), [], None
        self.questions = Questions(self.member)
        AskQueue(self.member, Replies(self.member), self).open()

    def start(self, ask, reply):
        self.text, self.reply = ask.text, reply
        self.show("thinking")
        self.started.put(ask.text)

    def stop(self):
        if self.reply and not self.reply.is_closed:
            self.stopped.append(self.text)
            self.show("idle")

    def show(self, state):
        self.member.update(state=State(state), tool="terminal" if state == "working" else None)

    def write(self, text):
        self.member.loop.call(lambda: self.reply.write(text))

    def finish(self, text):
        self.member.loop.call(lambda: (self.reply.finish(text), self.show("idle")))

    def next(self):
        return self.started.get(timeout=10)


@pytest.fixture
def home(mosquitto, monkeypatch):
    monkeypatch.setattr(room_asks, "_TELL_SECONDS", 0.05)
    agent = Agent(mosquitto.url)
    with Spy(mosquitto.port) as spy, agent.member, talker(mosquitto.url) as den:

        def settle():
            """Until the room and the spy have heard all that the room and the agent have sent."""
            for source in (den.member, agent.member):
                count, heard = len(spy.all("mark")), SimpleQueue()
                with den.do(lambda heard=heard: den.member.on("cmd/mood", lambda *_: heard.put(1))):
                    source.publish("cmd/mood", "neutral")
                    source.publish("mark", "x")
                    heard.get(timeout=10)
                wait_until(lambda count=count: len(spy.all("mark")) > count)

        def asks():
            settle()
            return [each["text"] for each in spy.json("cmd/ask")]

        def begin(text, state="thinking"):
            den.say(text)
            assert agent.next() == text
            agent.show(state)
            den.sees(state)

        yield SimpleNamespace(agent=agent, den=den, spy=spy, settle=settle, asks=asks, begin=begin)


def test_a_name_turns_a_request_to_an_agent_that_is_free(home, mosquitto):
    home.begin("Build it", "working")
    with members.agent(mosquitto, name="Claude") as claude:
        wait_until(lambda: [each.takes_asks for each in home.den.member.agents.listed] == [True, True])
        home.den.say("Claude, is it green?")
        assert claude.started.get(timeout=10)[0] == "is it green?"
        home.spy.wait_json("cmd/ask", agent="Claude", interrupt=True)
        assert home.agent.started.empty() and not home.agent.stopped


def test_resumed_speech_withdraws_the_half_and_asks_the_whole(home):
    home.begin("Delete the files")
    home.spy.wait("state", "thinking")
    home.spy.forget()
    home.den.resume()
    home.den.sees("idle")
    assert home.den.sender.may_join
    home.den.say("Delete the files that end in tmp.", joins=True)
    assert home.agent.next() == "Delete the files that end in tmp."
    assert home.agent.stopped == ["Delete the files"]
    wait_until(lambda: home.spy.changes("state") == ["listening", "thinking"])


@pytest.mark.parametrize("is_withdrawn", [True, False])
def test_a_sound_with_no_words_asks_again_only_what_was_withdrawn(home, is_withdrawn):
    home.begin("What time is it?")
    if is_withdrawn:
        home.den.resume()
    home.den.say("What time is it?", joins=True)
    assert home.asks() == ["What time is it?"] * (1 + is_withdrawn)


@pytest.mark.parametrize("is_withdrawn", [True, False])
@pytest.mark.parametrize("how", ["all", "room", "id"])
def test_a_request_that_was_stopped_is_never_sent_again(home, how, is_withdrawn):
    home.begin("Delete it")
    if is_withdrawn:
        home.den.resume()
    stops = {"all": "stop", "room": {"node": "den"}, "id": {"id": home.agent.reply.ask.id}}
    home.spy.send("cmd/stop", stops[how])
    wait_until(lambda: not home.den.sender.may_join)
    for text in ("Delete it", "Delete it all."):
        home.den.say(text, joins=True)
    assert home.asks() == ["Delete it"]


def test_never_mind_after_a_pause_is_a_stop(home):
    home.begin("Delete it")
    home.den.resume()
    home.den.say("Delete it. No, never mind.", joins=True)
    assert home.asks() == ["Delete it"] and not home.den.sender.may_join


def test_a_half_that_runs_a_tool_keeps_it_and_the_agent_is_told(home):
    home.begin("Send the mail", "working")
    home.den.resume()
    home.den.say("Send the mail", joins=True)
    home.den.resume()
    home.den.say("Send the mail to Ann.", joins=True)
    assert len(home.asks()) == 2 and not home.agent.stopped
    home.agent.finish("Sent.")
    whole = home.agent.next()
    assert whole.startswith("Send the mail to Ann.") and "do not do it twice" in whole


def test_requests_wait_for_a_tool_in_order_and_the_person_is_told(home):
    home.begin("Back it up.", "working")
    for count, text in enumerate(("What time is it?", "Will it rain?"), 1):
        home.den.say(text)
        wait_until(lambda count=count: home.den.lines == ["queued"] * count)
        # Between two tools.
        home.agent.show("thinking")
        home.den.sees("thinking")
    for text in ("What time is it?", "Will it rain?"):
        home.agent.finish("Done.")
        assert home.agent.next() == text
    assert not home.agent.stopped


def test_a_waiting_half_is_withdrawn_and_the_tool_goes_on(home):
    home.begin("Back it up.", "working")
    home.den.say("Will it")
    home.den.resume()
    home.den.say("Will it rain?", joins=True)
    home.settle()
    home.agent.finish("Done.")
    assert home.agent.next() == "Will it rain?" and not home.agent.stopped


@pytest.mark.parametrize("has_used_tool", [False, True])
def test_a_request_replaces_a_turn_that_only_thinks_or_answers(home, has_used_tool):
    home.begin("Tell a story.", "working" if has_used_tool else "thinking")
    if has_used_tool:
        home.agent.show("thinking")
        home.agent.write("Once upon a time. ")
        home.settle()
    home.den.say("A joke instead.")
    assert home.agent.next() == "A joke instead."
    assert home.agent.stopped == ["Tell a story."] and not home.den.lines


def test_stop_ends_the_tool_and_what_waits(home):
    home.begin("Back it up.", "working")
    home.den.say("Will it rain?")
    home.den.say("Stop!")
    home.den.sees("idle")
    assert home.asks() == ["Back it up.", "Will it rain?"] and home.agent.started.empty()
    assert home.agent.stopped == ["Back it up."] and not home.den.sender.may_join


def test_another_rooms_tool_is_waited_for(home):
    home.spy.ask("Back it up.", node="hall")
    home.agent.next()
    home.agent.show("working")
    home.den.sees("working")
    home.den.say("Will it rain?")
    wait_until(lambda: home.den.lines == ["queued"])
    assert not home.agent.stopped


def test_at_an_approval_a_request_waits_and_no_stops(home):
    home.begin("Clean up.", "waiting")
    home.agent.member.loop.call(lambda: home.agent.questions.approval("rm a", print, 60))
    wait_until(lambda: home.den.member.snapshot.question)
    home.den.say("Will it rain?")
    home.settle()
    assert not home.agent.stopped
    home.den.say("No.")
    wait_until(lambda: home.agent.stopped == ["Clean up."])


@pytest.mark.parametrize("is_in_flight", [False, True])
def test_the_answer_to_a_withdrawn_half_is_never_said(home, is_in_flight):
    home.begin("Will it rain")
    if not is_in_flight:
        home.agent.finish("Not today.")
        wait_until(home.den.unsaid)
    half = home.agent.reply.ask.id
    home.den.resume()
    home.settle()
    if is_in_flight:
        home.spy.send("reply", {"id": half, "seq": 1, "text": "Not today.", "final": True, "node": "den"})
        home.settle()
    assert not home.den.unsaid()


def test_the_tools_answer_is_said_before_the_one_that_waited(home):
    home.begin("Back it up.")
    home.agent.write("Let me look. ")
    home.agent.show("working")
    wait_until(lambda: home.den.unsaid() and home.den.member.snapshot.tool == "terminal")
    # As the wake word does.
    home.den.speech.cancel(lambda _: True)
    home.den.say("Will it rain?")
    home.agent.show("thinking")
    home.agent.finish("It is saved.")
    home.agent.next()
    home.agent.finish("No rain.")
    wait_until(lambda: "No rain." in home.den.unsaid())
    assert home.den.unsaid() == "It is saved. No rain."


STOPS = "Stop.|stop it, please|Oh, never mind!|Stop, stop, stop|그만해.|취소해줘|Hör auf!|Arrête.|Olvídalo."
REQUESTS = "Stop the music.|Cancel my meeting.|Don't stop.|Find the bus stop|No.|Please.|음악 멈춰|"


def test_only_a_whole_sentence_is_a_stop():
    assert [text for text in STOPS.split("|") if not is_stop(text)] == []
    assert [text for text in REQUESTS.split("|") if is_stop(text) or ends_in_stop(text)] == []
