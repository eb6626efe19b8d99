"""The route on a real broker. The home is a step that the test works, and so is the agent's brain."""

from contextlib import ExitStack, contextmanager
from functools import partial
from queue import SimpleQueue
from threading import Event
from types import SimpleNamespace

import pytest

from embody_mqtt.app.routing import Routing
from embody_mqtt.config import Config
from embody_mqtt.protocol.timers import TimerCommand
from embody_mqtt.voice.listening.sender import TranscriptSender
from tests.peers.embody import Serving
from tests.peers.members import member
from tests.peers.spy import Spy
from tests.peers.talker import talker
from tests.peers.waiting import wait_until
from tests.test_sender import Agent

TRUSTED = {"agent": {"trust_anonymous_broker": True}}


class Home:
    """It takes "Turn …", expects "Turn off …", and leaves "… slowly" in `in_hand`."""

    def __init__(self):
        self.done, self.in_hand = [], SimpleQueue()

    def may_match(self, text):
        return text.startswith("Turn off")

    def take(self, sentence):
        if sentence.text.endswith("slowly"):
            self.in_hand.put(sentence)
        elif sentence.text == "Turn to dust":
            raise RuntimeError("a fault")
        elif sentence.text.startswith("Turn"):
            self.done.append(sentence.text)
            sentence.answer("Done.")
        else:
            sentence.pass_on()


@contextmanager
def router(url, **sections):
    made, home = member(url, config=sections), Home()
    with ExitStack() as stack:
        # The process's own steps, with the test's home in place of Home Assistant.
        routing = Routing(made, None, stack)
        routing.route._home = home
        routing.prepare()
        with made:
            wait_until(lambda: made.is_ready and made.seen)
            yield SimpleNamespace(member=made, route=routing.route, keeper=routing.keeper, home=home)


def hear(spy, text, id_, **options):
    spy.send("cmd/hear", {"text": text, "id": id_, **options})
    return spy.wait_json("reply", 30, id=id_, final=True)


def asked(spy):
    return [each["text"] for each in spy.json("cmd/ask")]


def pause_after(room, text, joins=False):
    """The speaker may go on. Returns the event that is set when the words have been handed over."""
    handed_over = Event()
    room.do(lambda: room.sender.deliver(text, handed_over.set, joins=joins, may_go_on=True))
    return handed_over


@pytest.fixture
def house(mosquitto, monkeypatch):
    agent = Agent(mosquitto.url)
    with Spy(mosquitto.port) as spy, agent.member, router(mosquitto.url, **TRUSTED) as run:
        monkeypatch.setattr("tests.peers.talker.TranscriptSender", partial(TranscriptSender, route=run.route))
        # Until the sentences have loaded, a room takes anything for a possible timer.
        hear(spy, "How much time is left on my timer?", "loaded", speak=False)
        spy.forget()
        with talker(mosquitto.url) as den:
            yield SimpleNamespace(spy=spy, agent=agent, den=den, **vars(run))


def test_a_face_alone_routes_and_keeps_timers_with_no_agent(mosquitto):
    with Spy(mosquitto.port) as spy, Serving("run", "--only", "face", url=mosquitto.url):
        wait_until(
            lambda: any(each["ready"] and "hear" in each["abilities"] for each in spy.members().values())
        )
        spy.send("cmd/hear", "What time is it?")
        assert any(map(str.isdigit, spy.wait_json("reply", 30, final=True)["text"]))
        assert not hear(spy, "Set a timer for an hour and a half.", "a", node="den")["error"]
        wait_until(lambda: [each["seconds"] for each in (spy.json("timers") or [[]])[-1]] == [5400])
        assert "no agent" in hear(spy, "What time is it in Tokyo?", "b")["error"]
        assert asked(spy) == ["What time is it in Tokyo?"]


def test_with_nothing_to_route_the_director_says_so(mosquitto):
    with Spy(mosquitto.port) as spy, member(mosquitto.url) as alone:
        wait_until(lambda: alone.is_directing)
        assert "embody run" in hear(spy, "What time is it?", "a")["error"]


def test_two_machines_answer_once_and_keep_the_answer(house, mosquitto):
    spy = house.spy
    with router(mosquitto.url, **TRUSTED) as other:
        for _ in range(2):
            hear(spy, "Turn off the lights", "a", keep=True, speak=False)
        assert spy.wait_json("answers/a")["text"] == "Done."
        spy.send("cmd/hear", {"text": "Will it rain?", "id": "b", "node": "den", "keep": True})
        assert house.agent.next() == "Will it rain?"
        house.agent.finish("No.")
        assert spy.wait_json("answers/b")["text"] == "No."
        assert house.home.done + other.home.done == ["Turn off the lights"]
    assert [each["id"] for each in spy.json("reply") if each["final"]] == ["a", "b"]
    assert asked(spy) == ["Will it rain?"] and house.den.unsaid() == "No."


def test_an_ask_and_an_attachment_go_straight_to_the_agent(house):
    house.spy.ask("Turn off the lights")
    assert house.agent.next() == "Turn off the lights"
    house.agent.finish("")
    picture = {"media_type": "image/png", "data": "AAAA"}
    house.spy.send("cmd/hear", {"text": "Turn this round", "attachments": [picture]})
    assert house.agent.next() == "Turn this round" and not house.home.done


@pytest.mark.parametrize(
    ("sections", "text"),
    [
        ({}, "Turn off the lights"),
        ({"agent": {"trust_anonymous_broker": True, "allow_ask": False}}, "Turn off the lights"),
        (TRUSTED | {"route": {"home": False}}, "Turn off the lights"),
        (TRUSTED | {"route": {"everyday": False}}, "What time is it?"),
    ],
)
def test_a_step_that_is_off_or_not_trusted_is_passed_over(mosquitto, sections, text):
    with Spy(mosquitto.port) as spy, router(mosquitto.url, **sections) as run:
        hear(spy, text, "a")
        assert asked(spy) == [text] and not run.home.done


def test_what_nothing_takes_or_a_step_fails_at_gets_an_error(mosquitto):
    with Spy(mosquitto.port) as spy, router(mosquitto.url, **TRUSTED, route={"agent": False}):
        assert "cannot help" in hear(spy, "Will it rain?", "a")["error"]
        assert "went wrong" in hear(spy, "Turn to dust", "b")["error"]
        assert not asked(spy)


def test_the_open_question_comes_first_and_speech_never_approves(house):
    answers, questions = [], house.agent.questions
    house.agent.member.loop.call(lambda: questions.approval("rm a", answers.append, 60))
    wait_until(lambda: all(each.snapshot.question for each in (house.member, house.den.member)))
    assert "approval" in hear(house.spy, "Yes", "a", speak=False)["error"]
    house.den.say("Yes, go ahead.")
    assert "approval" in house.den.unsaid()
    assert not answers and not house.spy.all("cmd/choose") + house.spy.all("cmd/answer") + asked(house.spy)


@pytest.mark.parametrize("is_on", [True, False])
def test_a_choice_is_answered_unless_that_step_is_off(mosquitto, is_on):
    question = {"id": "q", "kind": "choice", "text": "Which?", "choices": ["red", "blue"], "answerable": True}
    with (
        Spy(mosquitto.port) as spy,
        member(mosquitto.url, 1, state="waiting", question=question),
        router(mosquitto.url, route={"question": is_on}) as run,
    ):
        wait_until(lambda: run.member.snapshot and run.member.snapshot.question)
        # Nobody refuses an ask while the director's role changes hands.
        wait_until(lambda: run.member.is_directing)
        hear(spy, "The second one.", "a")
        assert [each["choice"] for each in spy.json("cmd/choose")] == ["blue"] * is_on
        assert asked(spy) == ["The second one."] * (not is_on)


def test_a_home_command_waits_for_silence_and_resumed_speech_joins_it(house):
    den = house.den
    pause_after(den, "Turn off the lights")
    den.resume()
    handed_over = pause_after(den, "Turn off the lights in the garage.", joins=True)
    wait_until(lambda: den.sender._last.release)
    assert not house.home.done and den.sender.may_join
    den.do(den.sender.settle)
    assert handed_over.wait(10) and den.unsaid() == "Done."
    assert house.home.done == ["Turn off the lights in the garage."] and not den.sender.may_join


def test_asks_and_everyday_commands_do_not_wait(house):
    assert pause_after(house.den, "What time is it?").wait(10) and house.den.unsaid()
    house.den.resume()
    pause_after(house.den, "What time is it in Tokyo?", joins=True)
    assert house.agent.next() == "What time is it in Tokyo?"
    wait_until(lambda: not house.den.unsaid())


def test_a_stop_calls_off_a_home_command_that_waits(house):
    handed_over = pause_after(house.den, "Turn off the lights")
    house.spy.send("cmd/stop", "stop")
    assert handed_over.wait(10)
    house.den.do(house.den.sender.settle)
    assert not house.home.done and not house.den.sender.may_join


def test_a_length_with_a_pause_in_it_leaves_one_timer(house):
    den = house.den
    pause_after(den, "Set a timer for an hour")
    wait_until(lambda: den.sender._last.release or den.sender._last.answer, 30)
    den.resume()
    den.say("Set a timer for an hour and a half.", joins=True)
    assert [each.seconds for each in house.keeper.timers()] == [5400]


@pytest.mark.parametrize("is_carried_out", [True, False])
def test_a_half_that_the_home_has_in_hand_is_never_done_twice(house, is_carried_out):
    den = house.den
    pause_after(den, "Turn on the fan slowly")
    half = house.home.in_hand.get(timeout=30)
    assert not is_carried_out or half.is_wanted()
    den.resume()
    handed_over = pause_after(den, "Turn on the fan slowly please", joins=True)
    assert is_carried_out or not half.is_wanted()
    half.answer("It is on." if is_carried_out else "")
    assert handed_over.wait(10)
    assert house.home.done == ([] if is_carried_out else ["Turn on the fan slowly please"])
    assert den.unsaid() == ("It is on." if is_carried_out else "Done.") and not asked(house.spy)


@pytest.mark.parametrize("has_used_tool", [True, False])
def test_the_home_gets_a_withdrawn_ask_only_if_the_agent_has_done_nothing(house, has_used_tool):
    house.den.say("Um, the")
    house.agent.next()
    if has_used_tool:
        house.agent.show("working")
        house.den.sees("working")
    house.den.resume()
    house.den.say("Turn off the lights", joins=True)
    wait_until(lambda: len(asked(house.spy)) == 1 + has_used_tool)
    assert house.home.done == ["Turn off the lights"] * (not has_used_tool)


@pytest.mark.parametrize("ends_meanwhile", [True, False])
def test_an_answer_of_the_route_does_not_cost_the_agents(house, ends_meanwhile):
    den, agent = house.den, house.agent
    den.say("Tell a story.")
    agent.next()
    agent.write("Once upon a time. There ")
    wait_until(den.unsaid)
    # It has been said so far, and the wake word cuts in.
    den.do(lambda: [each.lines.clear() for each in den.speech._utterances])
    den.speech.cancel(lambda _: True)
    (agent.finish if ends_meanwhile else agent.write)("was a cat. ")
    wait_until(lambda: "cat" in str(house.spy.all("reply")))
    den.say("Turn on the lamp.")
    if not ends_meanwhile:
        agent.finish("")
    wait_until(lambda: den.unsaid() == "Done. There was a cat.", 10, den.unsaid)
    assert not agent.stopped


def test_stop_ends_the_ringing_and_not_the_turn_even_with_no_broker(house, mosquitto):
    def ring():
        house.keeper.apply(TimerCommand(seconds=0.01, node="den"))
        wait_until(lambda: house.route.is_ringing("den"))

    house.den.say("Back it up.")
    ring()
    house.den.say("Stop.")
    assert not house.keeper.timers() and not house.spy.all("cmd/stop")
    mosquitto.kill()
    wait_until(lambda: not house.den.member.is_connected)
    ring()
    house.den.say("Stop.")
    assert not house.keeper.timers()
    house.den.say("Will it rain?")
    assert house.den.lines == ["unanswered"]


def work(house, state="working"):
    house.den.say("Back it up.")
    house.agent.next()
    house.agent.show(state)
    house.den.sees(state)


def is_held(room):
    return room.do(lambda: bool(room.sender._last.release))


def test_words_after_a_press_are_about_the_ring_that_it_ended(house):
    def ring_and_press():
        house.keeper.apply(TimerCommand(seconds=0.01, node="den", name="tea"))
        wait_until(lambda: house.route.is_ringing("den"))
        house.spy.send("nodes/den/cmd/ptt", "start")
        wait_until(lambda: not house.route.is_ringing("den"))

    work(house)
    alarm = house.keeper.apply(TimerCommand(seconds=80000, kind="alarm"))
    for text in ("Stop the alarm.", "Stop."):
        ring_and_press()
        house.den.say(text)
        assert house.keeper.timers() == alarm and not house.spy.all("cmd/stop")
    house.den.say("Stop.")
    wait_until(lambda: house.agent.stopped)
    ring_and_press()
    house.den.say("Snooze.")
    assert [(each.name, each.seconds) for each in house.keeper.timers()] == [("tea", 600), ("", 80000)]


def test_an_answer_waits_for_silence_and_resumed_speech_joins_it(house):
    den, answers = house.den, SimpleQueue()
    house.agent.member.loop.call(lambda: house.agent.questions.choice("Which?", [], answers.put, 60))
    wait_until(lambda: den.member.snapshot.question)
    pause_after(den, "All of them")
    den.resume()
    pause_after(den, "All of them except the photos.", joins=True)
    assert is_held(den)
    den.do(den.sender.settle)
    assert answers.get(timeout=10) == "All of them except the photos."


def test_the_rest_of_a_request_does_not_answer_a_question_that_came_meanwhile(house):
    house.den.say("Delete them")
    house.agent.next()
    house.agent.member.loop.call(lambda: house.agent.questions.choice("Which?", [], print, 60))
    wait_until(lambda: house.den.member.snapshot.question)
    house.den.resume()
    house.den.say("Delete them all.", joins=True)
    assert house.agent.next() == "Delete them all."


def test_the_start_of_a_longer_command_does_not_end_a_tool(house):
    den = house.den
    work(house)
    for half in ("Cancel", "Stop"):
        house.keeper.apply(TimerCommand(seconds=600, name="pasta"))
        pause_after(den, f"{half}.")
        den.resume()
        den.say(f"{half}. The pasta timer.", joins=True)
        assert not house.keeper.timers() and not house.spy.all("cmd/stop")
    pause_after(den, "Stop!")
    den.resume()
    den.say("Stop! That is the wrong disk.", joins=True)
    wait_until(lambda: house.agent.stopped)
    assert asked(house.spy) == ["Back it up."]


def test_which_stops_wait_for_silence(house):
    for state, text, waits in (
        ("thinking", "Stop.", False),
        ("thinking", "Cancel.", True),
        ("working", "Stop.", True),
        ("working", "Stop it!", False),
    ):
        work(house, state)
        pause_after(house.den, text)
        assert is_held(house.den) == waits, (state, text)
        house.den.do(house.den.sender.settle)
        house.den.sees("idle")


def test_no_refuses_an_approval_that_another_room_or_no_room_asked_for(house):
    agent, den, answers = house.agent, house.den, SimpleQueue()
    house.spy.ask("Clean up.", node="hall")
    agent.next()
    agent.member.loop.call(lambda: agent.questions.approval_elsewhere("In a terminal", answers.put, 60))
    wait_until(lambda: den.member.snapshot.question)
    den.say("No.")
    assert answers.get(timeout=10) == "deny" and not agent.stopped
    agent.member.loop.call(lambda: agent.questions.approval("rm a", print, 60, agent.reply.ask))
    wait_until(lambda: getattr(den.member.snapshot.question, "text", None) == "rm a")
    den.say("No.")
    wait_until(lambda: agent.stopped == ["Clean up."])


def test_home_assistants_address_falls_back_on_the_variables_of_hermes(monkeypatch):
    monkeypatch.setenv("HASS_URL", "http://127.0.0.1:1/")
    monkeypatch.setenv("HASS_TOKEN", "hidden")
    config = Config()
    assert config.home_assistant.url == "http://127.0.0.1:1"
    assert config.home_assistant.token.get_secret_value() == "hidden" not in config.model_dump_json()
    given = Config.model_validate({"home_assistant": {"url": "127.0.0.1:2", "token": "own"}}).home_assistant
    assert (given.url, given.token.get_secret_value()) == ("http://127.0.0.1:2", "own")
