"""The conversation agent behind the Wyoming port, on a real broker. The test works the agent's brain.

Home Assistant is real for areas and for a failed announcement, and a stand-in where its timing matters.
"""

from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from queue import SimpleQueue
from types import SimpleNamespace

import pytest

from embody_mqtt.agent.house import House
from embody_mqtt.agent.whereabouts import whereabouts
from embody_mqtt.app.routing import Routing
from embody_mqtt.conversation.lines import FOLDER, has_line, line
from embody_mqtt.protocol.commands import Ask
from embody_mqtt.protocol.timers import TimerCommand
from embody_mqtt.transports.wyoming import assistant_home, assistant_state, assistant_turns, satellites
from embody_mqtt.transports.wyoming.assistant import Answer, Assistant
from embody_mqtt.transports.wyoming.satellites import Origin
from hermes_plugin.actions import Actions
from tests.peers.assist_satellite import Satellite
from tests.peers.bare_room import room
from tests.peers.members import agent, member
from tests.peers.pretend_home import DRY_RUN, TOKEN, PretendHome
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

KITCHEN = {"satellite_id": "assist_satellite.kitchen", "device_id": "k1", "conversation_id": "c"}
DEN = {"satellite_id": "assist_satellite.den"}
NODE = Origin.of(KITCHEN).node
WAIT = 30
says = partial(line, "en")


class SatelliteHome(PretendHome):
    state, features = "idle", 1

    def announced(self):
        return [(each["service"], *each["service_data"].values()) for each in self.got("call_service")]

    def _result(self, request):
        satellite = {
            "entity_id": KITCHEN["satellite_id"],
            "state": self.state,
            "attributes": {"supported_features": self.features},
        }
        return {
            "get_states": [satellite],
            "config/device_registry/list": [{"id": "k1", "area_id": "a", "identifiers": []}],
            "config/area_registry/list": [{"area_id": "a", "name": "Küche"}],
        }.get(request["type"]) or super()._result(request)


def read(made, what):
    """From its roster, on the member's own thread."""
    result = SimpleQueue()
    made.loop.call(lambda: result.put(what(made.roster)))
    return result.get(timeout=WAIT)


def has_ask(roster):
    return any(each.asks for each in roster.live.values())


@contextmanager
def assisting(broker, home=None, timers=None, **sections):
    sections.setdefault("route", {"home": False})
    if home:
        sections["home_assistant"] = {"url": home.url, "token": getattr(home, "token", TOKEN)}
    made = member(broker.url, config=sections)
    with ExitStack() as stack:
        routing = Routing(made, timers, stack)
        assistant = stack.enter_context(Assistant(made, routing.route))
        stack.enter_context(made)
        wait_until(lambda: made.is_directing and made.seen)
        assistant.member, assistant.keeper = made, routing.keeper
        yield assistant


@pytest.fixture
def rig(mosquitto, monkeypatch):
    monkeypatch.setattr(assistant_home, "_POLL_SECONDS", 0.02)
    monkeypatch.setattr(satellites, "AREA_WAIT_SECONDS", WAIT)
    with ExitStack() as stack:
        spy = stack.enter_context(Spy(mosquitto.port))
        brain = stack.enter_context(agent(mosquitto, allow_approve=True))

        def start(*arguments, **options):
            made.assistant = stack.enter_context(assisting(mosquitto, *arguments, **options))
            wait_until(lambda: read(made.assistant.member, lambda roster: roster.best("ask")))
            return made.assistant

        def ask(text="Plan my week", context=KITCHEN):
            """The call, and the reply that the agent has opened for it."""
            call = made.assistant.answer(text, context)
            asked, reply = brain.started.get(timeout=WAIT)
            assert asked == text
            return call, reply

        def say(text, context=KITCHEN):
            return made.assistant.answer(text, context).result(WAIT)

        def ask_late():
            with monkeypatch.context() as patch:
                patch.setattr(assistant_turns, "SATELLITE_PATIENCE", 0.05)
                call, reply = ask()
                return call.result(WAIT), reply

        def told(reply):
            """What an agent is told beside this ask."""
            asked = Ask(text="x", node=reply.ask.node, speak=reply.ask.speak)
            return whereabouts(brain.member.config, read(brain.member, House.of), asked)

        def clarify(reply):
            chosen = SimpleQueue()
            brain.call(
                lambda: brain.questions.choice("Which day?", ["Monday", "Friday"], chosen.put, 99, reply.ask)
            )
            return chosen

        made = SimpleNamespace(spy=spy, brain=brain, start=start, ask=ask, say=say, ask_late=ask_late)
        made.told, made.clarify, made.broker = told, clarify, mosquitto
        made.finish = lambda reply, text: brain.call(partial(reply.finish, text))
        yield made


@pytest.fixture
def pretend():
    with SatelliteHome() as home:
        yield home


def held(assistant):
    return list(assistant._satellites._known.values())[-1].held


def test_an_answer_is_speakable_and_no_room_says_it(pretend, rig):
    rig.start(pretend)
    with room(rig.broker.url, "den", "Küche"):
        call, reply = rig.ask()
        told = rig.told(reply)
        rig.brain.call(partial(reply.write, "**Rest** 😀 first. See [the plan](https://exam"))
        rig.finish(reply, "ple.org/plan).")
        assert call.result(WAIT) == Answer("Rest first. See the plan.")
        assert 'in the room "Küche"' in told and "spoken aloud" in told
        assert not reply.ask.speak
        assert rig.say("Say that again").text == "Rest first. See the plan."
        assert rig.say("Louder") == Answer(says("no_volume"), is_error=True)
        wait_until(lambda: "den" in read(rig.brain.member, House.of).names)
        assert read(rig.brain.member, House.of).find("Küche") == "den"

    for context in ({}, {"satellite_id": ["x"], "device_id": "a/#"}):
        call, reply = rig.ask(context=context)
        assert "in the room" not in rig.told(reply) and reply.ask.node == "assist"
        rig.finish(reply, "Shall I go on?")
        assert call.result(WAIT) == Answer("Shall I go on?", keeps_listening=True)

    call, reply = rig.ask()
    rig.brain.call(partial(reply.fail, "The model is down."))
    assert call.result(WAIT) == Answer("The model is down.", is_error=True)
    assert rig.say(" ").is_error and "longer than" in rig.say("a" * 40_000).text


def test_a_question_is_answered_by_the_next_words_and_an_approval_never(rig):
    assistant = rig.start()
    call, reply = rig.ask()
    rig.brain.call(partial(reply.write, "Let me see."))
    chosen = rig.clarify(reply)
    assert call.result(WAIT) == Answer("Let me see. Which day? A: Monday\nB: Friday", keeps_listening=True)

    call = assistant.answer("friday.", DEN)
    assert chosen.get(timeout=WAIT) == "Friday"
    decided = []
    rig.brain.call(lambda: rig.brain.questions.approval("rm -r old", decided.append, 99, reply.ask))
    assert call.result(WAIT) == Answer(says("approve_on_screen"))
    assert rig.say("Yes", DEN) == Answer(says("approval"), is_error=True)
    assert rig.say("Stop", DEN).text in ("", says("noted"))
    assert rig.spy.answer(reply.ask.id)["stopped"] and not decided and not rig.spy.all("cmd/answer")

    # The approval still shows, but it is not the next turn's.
    call, reply = rig.ask()
    rig.finish(reply, "Planned.")
    assert call.result(WAIT) == Answer("Planned.")


def test_a_name_picks_the_agent_and_each_question_stays_with_its_own_turn(rig):
    assistant = rig.start(voice={"language": "de"})
    with agent(rig.broker, name="Claude") as claude, agent(rig.broker, name="Shy", allow_ask=False):

        def listed(field):
            return [getattr(each, field) for each in assistant.member.agents.listed]

        wait_until(lambda: listed("takes_asks") == [True, True, False], WAIT)
        wait_until(lambda: all(len(each.member.agents.listed) == 3 for each in (claude, rig.brain)), WAIT)
        refused = "Shy nimmt keine Anfragen an. Du kannst Agent oder Claude fragen."
        assert rig.say("Shy, hallo") == Answer(refused, is_error=True)

        first, planning = rig.ask("Agent plan my week")
        second = assistant.answer("Claude, fix the build", KITCHEN)
        asked, fixing = claude.started.get(timeout=WAIT)
        assert asked == "fix the build"
        branch = SimpleQueue()
        claude.call(lambda: claude.questions.choice("Which?", ["main", "next"], branch.put, 99, fixing.ask))
        assert second.result(WAIT) == Answer("Claude: Which? A: main\nB: next", keeps_listening=True)
        day = rig.clarify(planning)
        assert first.result(WAIT).text.startswith("Agent: Which day?")

        # Only one of the two questions shows, so answer the other first.
        wait_until(lambda: all(listed("question")[:2]) and assistant.member.snapshot.question, WAIT)
        turns = [("Agent", "Friday", day, rig.brain, planning), ("Claude", "next", branch, claude, fixing)]
        if assistant.member.snapshot.question.text == "Which day?":
            turns.reverse()
        for name, choice, chosen, brain, reply in turns:
            call = assistant.answer(f"{name}, {choice}", KITCHEN)
            assert chosen.get(timeout=WAIT) == choice
            brain.call(partial(reply.finish, f"{name} is done."))
            assert call.result(WAIT) == Answer(f"{name} is done.")


def test_a_late_answer_waits_for_the_satellite_and_is_held_if_it_cannot_be_said(pretend, rig):
    assistant = rig.start(pretend)
    first, reply = rig.ask_late()
    assert first == Answer(says("answer_follows"))
    pretend.state = "listening"
    rig.finish(reply, "It is {{ done }}.")
    wait_until(lambda: len(pretend.got("get_states")) > 3)
    assert not pretend.announced()
    pretend.state = "idle"
    [(action, entity, text)] = wait_until(pretend.announced)
    assert (action, entity) == ("announce", KITCHEN["satellite_id"])
    assert text.startswith(says("late_answer")) and "done" in text

    for pretend.state, pretend.faults in (("unavailable", {}), ("idle", {"call_service": "drop"})):
        rig.finish(rig.ask_late()[1], "It is sunny.")
        wait_until(lambda: held(assistant))
        assert rig.say("Stop") == Answer("")
        assert rig.say("What time is it?").text.startswith(f"{says('late_answer')} It is sunny. It")
        assert "sunny" not in rig.say("What time is it?").text


def test_a_late_question_opens_the_microphone_where_the_satellite_can(pretend, rig):
    pretend.features = 3
    assistant = rig.start(pretend)
    reply = rig.ask_late()[1]
    chosen = rig.clarify(reply)
    [(action, _, text)] = wait_until(pretend.announced)
    assert action == "start_conversation" and text.startswith("Which day?")
    call = assistant.answer("Monday", KITCHEN)
    assert chosen.get(timeout=WAIT) == "Monday"
    rig.finish(reply, "Booked.")
    assert call.result(WAIT) == Answer("Booked.")


def test_without_a_token_nothing_is_promised_and_nothing_is_lost(rig):
    assistant = rig.start()
    first, reply = rig.ask_late()
    assert first == Answer(says("answer_held")) and "in the room" not in rig.told(reply)
    chosen = rig.clarify(reply)
    wait_until(lambda: (turn := assistant._turns.that_asks("Monday")) and turn.unheard)
    again = rig.say("Any news?")
    assert again.keeps_listening and again.text.startswith("Which day?") and chosen.empty()
    assert rig.say("Stop") == Answer("")
    assert rig.spy.answer(reply.ask.id)["stopped"]


def test_a_timer_that_cannot_ring_says_so(rig):
    rig.start()
    assert rig.say("Set a timer").keeps_listening
    assert rig.say("Ten minutes").text.endswith(says("cannot_ring"))


def test_a_refused_token_is_tried_once(pretend, rig, monkeypatch, caplog):
    monkeypatch.setattr(satellites, "AREA_KEPT_SECONDS", 0)
    pretend.token = "a-wrong-token"
    rig.start(pretend)
    rig.say("What time is it?")
    assert rig.ask_late()[0] == Answer(says("answer_held"))
    assert pretend.logins == 1 and "home_assistant.token" in caplog.text and pretend.token not in caplog.text


def test_hanging_up_stops_a_turn_unless_a_tool_has_run(pretend, rig):
    assistant = rig.start(pretend)
    call, reply = rig.ask()
    assert call.cancel() and rig.spy.answer(reply.ask.id)["stopped"]

    call, reply = rig.ask()
    wait_until(lambda: read(assistant.member, has_ask))
    rig.brain.member.update(state="working")
    rig.spy.wait("state", "working")
    assert call.cancel()
    rig.finish(reply, "Tidied.")
    assert wait_until(pretend.announced)[0][2].endswith("Tidied.")


def test_a_timer_rings_on_its_satellite_even_after_a_restart(pretend, mosquitto, tmp_path):
    with assisting(mosquitto, pretend, tmp_path / "timers.json") as assistant:
        answer = assistant.answer("Set a pasta timer for ten minutes", KITCHEN).result(WAIT)
        assert "pasta" in answer.text.lower() and says("cannot_ring") not in answer.text
    with assisting(mosquitto, pretend, tmp_path / "timers.json") as assistant:
        [timer] = assistant.keeper.timers()
        seconds = 0.5 - assistant.keeper.left(timer)
        assistant.keeper.apply(TimerCommand.of({"action": "add", "id": timer.id, "seconds": seconds}))
        assert wait_until(pretend.announced)[0][1:] == (KITCHEN["satellite_id"], "Your pasta timer is up.")
        assert assistant.answer("Stop", KITCHEN).result(WAIT) == Answer("")
        assert not assistant.keeper.timers()


def test_the_agents_own_timer_rings_on_the_satellite(pretend, rig, monkeypatch):
    monkeypatch.setattr("hermes_plugin.host.review_test", lambda: lambda: False)
    rig.start(pretend)
    ours = rig.brain.member
    actions = Actions(ours, lambda _: "embody", lambda: read(ours, House.of), lambda _: NODE)
    rig.say("What time is it?")
    wait_until(
        lambda: (
            NODE in read(ours, House.of).bells
            and actions.answer("embody_timer_list", {}, "s") == {"timers": []}
        )
    )
    result = actions.answer("embody_timer_set", {"seconds": 1}, "s")
    assert result["timer"]["room"] == "Küche" and "warning" not in result
    assert wait_until(pretend.announced)[0][2] == "Your timer is up."


def test_a_home_command_gets_the_satellites_device(pretend, rig, monkeypatch):
    monkeypatch.setattr("embody_mqtt.conversation.home_assist.OTHER_SECONDS", WAIT)
    rig.start(pretend, route={"home": True})
    assert rig.say("Turn on the lamp").text == "Done"
    assert pretend.got(DRY_RUN)[-1]["device_id"] == "k1"


def test_the_state_follows_a_turn_and_never_sticks(rig, monkeypatch):
    monkeypatch.setattr(assistant_state, "_HAND_OVER_SECONDS", WAIT)
    assistant, spy = rig.start(), rig.spy
    spy.wait("state", "idle")
    spy.forget()
    with assistant.listening() as heard:
        heard.text = "Plan my week"
        spy.wait("state", "listening")
    call, reply = rig.ask()
    spy.wait("state", "thinking")
    rig.finish(reply, "Done.")
    call.result(WAIT)
    assistant.speaks(1)
    wait_until(lambda: spy.changes("state")[-2:] == ["speaking", "idle"])
    assert spy.changes("state")[-4:] == ["listening", "thinking", "speaking", "idle"]

    monkeypatch.setattr(assistant_state, "_HAND_OVER_SECONDS", 0.05)
    with suppress(ConnectionError), assistant.listening():
        spy.wait("state", "listening")
        raise ConnectionError
    spy.wait("state", "idle")


def test_every_call_ends_and_every_member_leaves(mosquitto, monkeypatch):
    monkeypatch.setattr(satellites, "MOST_SATELLITES", 2)
    with Spy(mosquitto.port) as spy:
        with assisting(mosquitto) as assistant:
            for device in "abcd":
                answer = assistant.answer("Plan my week", {"device_id": device}).result(WAIT)
                assert answer.is_error and "no agent is connected" in answer.text
            wait_until(lambda: len(spy.members()) == 4)
            with agent(mosquitto) as brain:
                wait_until(lambda: read(assistant.member, lambda roster: roster.best("ask")))
                call = assistant.answer("Plan my week", {})
                brain.started.get(timeout=WAIT)
                assistant.__exit__()
                assert call.result(0).is_error and assistant.answer("Hello", {}).result(0).is_error
        wait_until(lambda: not spy.members(), describe=spy.members)


def test_an_ask_that_is_lost_with_the_broker_ends(rig, monkeypatch):
    monkeypatch.setattr(assistant_turns, "LOST_SECONDS", 0.2)
    assistant = rig.start()
    call, _ = rig.ask()
    wait_until(lambda: read(assistant.member, has_ask))
    rig.broker.kill()
    assert call.result(WAIT) == rig.say("Plan my week") == Answer(says("unanswered"), is_error=True)
    assert not rig.say("What time is it?").is_error


def test_each_language_has_the_lines():
    keys = [row.split(":")[0].strip() for row in (FOLDER / "assist" / "en.yaml").read_text().splitlines()[1:]]
    assert all(has_line(language, key) for language in ("de", "es", "fr", "ko") for key in keys)


@pytest.mark.slow
@pytest.mark.xdist_group("home-assistant")
def test_real_home_assistant_gives_the_area_and_a_refused_announcement_is_held(house, rig, monkeypatch):
    monkeypatch.setattr(satellites, "AREA_KEPT_SECONDS", 0)
    ha, assistant = house.ha, rig.start(house.ha)
    with Satellite("Larder speaker") as satellite, satellite.placed(ha, "Larder 🥫"):
        context = {"satellite_id": satellite.entity, "device_id": satellite.device_id}
        for each in ({"device_id": satellite.device_id}, context):
            call, reply = rig.ask(context=each)
            assert 'in the room "Larder 🥫"' in rig.told(reply)
            rig.finish(reply, "Done.")
            call.result(WAIT)

        ha.ws("config/device_registry/update", device_id=satellite.device_id, area_id=None)
        monkeypatch.setattr(assistant_turns, "SATELLITE_PATIENCE", 0.05)
        call, reply = rig.ask(context=context)
        assert "in the room" not in rig.told(reply) and call.result(WAIT).text == says("answer_follows")
        # Its pipeline has no voice.
        rig.finish(reply, "It is sunny.")
        wait_until(lambda: held(assistant), WAIT)
        assert "It is sunny." in rig.say("What time is it?", context).text
