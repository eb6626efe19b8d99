"""The blueprints that ask, announce, notify and react, each fired in real Home Assistant."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta
from queue import SimpleQueue
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from embody_mqtt.agent.approvals import Display
from embody_mqtt.agent.reporter import Reporter
from embody_mqtt.protocol.report import Rank
from tests.peers.home_assistant import PASSWORD
from tests.peers.members import agent
from tests.peers.phone import phone
from tests.peers.pretend_node import PretendNode
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("home-assistant")]

PERSONA = "sensor.minnie_state"
AWKWARD = ['It\'s "on"\n{{ 1 + 1 }} {% raw %} \\n é🎉', "1.50", "[1,2]", '{"a": true}', "None"]


@pytest.fixture
def pool():
    with ThreadPoolExecutor(8) as pool:
        yield pool


def use(home, blueprint, **inputs):
    entity = home.ha.use_blueprint(f"{blueprint}.yaml", **{"persona": PERSONA, **inputs})

    def has_subscribed():
        home.spy.send("event", {"event_type": "wake"})
        time.sleep(0.1)
        return "/event" in str(
            home.ha.ws("trace/list", domain="automation", item_id=entity.partition(".")[2])
        )

    if blueprint.endswith("tell_my_phone"):
        wait_until(has_subscribed, 30)
    return entity


def run(home, script, **fields):
    return home.ha.call(script, response=True, **fields)


def next_ask(home):
    return home.agent.started.get(timeout=20)


def on_agent(home, action, *arguments):
    done = SimpleQueue()
    home.agent.call(lambda: done.put(action(*arguments)))
    return done.get(timeout=10)


def heard(home, topic, count):
    wait_until(lambda: len(home.spy.all(topic)) >= count, describe=lambda: home.spy.all(topic))
    return home.spy.json(topic)


def test_assist_gives_the_answer_or_the_cause(home, pool):
    use(home, "automation/ask_from_assist")
    for question, end, words, spoken in [
        ("42", "finish", "1.50", "1.50"),
        ("what's up", "finish", "It's {{ 1 }}.", None),
        (
            "how",
            "finish",
            "**Run** 2**3 🎉 at https://example.org/a\n\n| a | b |\n|---|---|\n| 1 | 2 |",
            None,
        ),
        ("do it", "finish", "", "Done."),
        ("why", "fail", "no **credit** 🎉", "The agent could not answer. (no credit)"),
    ]:
        answer = pool.submit(home.ha.converse, f"ask the agent {question}")
        text, reply = next_ask(home)
        on_agent(home, getattr(reply, end), words)
        spoken = spoken or home.spy.wait_json(f"answers/{reply.ask.id}")["spoken"]
        assert (text, reply.ask.speak, answer.result()) == (question, False, spoken)
        assert not any(mark in spoken for mark in ("23", "🎉", "https", "|", "**Run"))


def test_assist_reads_out_a_question_and_the_next_sentence_answers_it(home, pool):
    use(home, "automation/ask_from_assist", how_to_reply="Well?", patience=30)
    given = SimpleQueue()

    def says(words):
        return pool.submit(home.ha.converse, f"ask the agent {words}")

    answer = says("paint it")
    reply = next_ask(home)[1]
    try:
        with asking(home, "choice", "Which **colour**? 🎨", ["Red", "`Blue`"], given.put, 60):
            assert answer.result() == "Which colour? Red, Blue. Well?"
            answer = says("red")
            assert given.get(timeout=20) == "Red"
        with asking(home, "choice", "How many coats?", [], given.put, 60):
            assert answer.result() == "How many coats? Well?"
            answer = says("2")
            assert given.get(timeout=20) == "2"
    finally:
        on_agent(home, reply.finish, "Painted.")
    assert answer.result() == "Painted."

    # Nobody at Assist has heard this one, so their words are not taken for the reply.
    home.spy.ask("make tea", speak=False)
    reply = next_ask(home)[1]
    try:
        with asking(home, "choice", "Milk?", [], given.put, 60):
            home.ha.wait("binary_sensor.minnie_needs_attention", "on")
            assert says("what is new").result() == "First, the agent has a question. Milk? Well?"
            assert (says("no").result(), given.get(timeout=20)) == ("Done.", "no")
    finally:
        on_agent(home, reply.finish)
    assert len(home.spy.all("cmd/ask")) == 2
    assert not [each for each in home.ha.rest("/api/states") if "embody_told" in each["entity_id"]]


def test_an_ask_that_times_out_on_a_person_says_so_or_lets_go(home):
    use(home, "automation/ask_from_assist", patience=1)
    script = use(home, "script/ask", patience=1)
    on_agent(home, lambda: home.agent.member.update(state="waiting"))
    try:
        home.ha.wait(PERSONA, "waiting")
        assert run(home, script, question="hi")["error"] == "timeout"
        assert home.spy.answer(next_ask(home)[1].ask.id)["stopped"]
        spoken = home.ha.converse("ask the agent hi")
        on_agent(home, next_ask(home)[1].finish)
    finally:
        on_agent(home, lambda: home.agent.member.update(state="idle"))
        home.ha.wait(PERSONA, "idle")
    assert spoken == "The agent is waiting for someone to approve or answer something."


def test_a_silent_agent_times_out(home, pool):
    use(home, "automation/ask_from_assist", sentences=["minnie {question}"], patience=1, speak=True)
    script = use(home, "script/ask", patience=1)
    spoken, returned = (
        pool.submit(home.ha.converse, "minnie hi"),
        pool.submit(run, home, script, question="hi"),
    )
    try:
        assert spoken.result() == "The agent has not answered yet."
        assert returned.result() == {"text": "", "error": "timeout"}
    finally:
        for _ in range(2):
            on_agent(home, next_ask(home)[1].finish)
    assert {ask["speak"] for ask in home.spy.json("cmd/ask")} == {True, False}


def test_an_offline_persona_is_reported(home):
    home.ha.wait(PERSONA, "idle")
    use(home, "automation/ask_from_assist", offline_answer="Nobody home.")
    ask, announce = use(home, "script/ask"), use(home, "script/announce")
    with unavailable(home):
        assert home.ha.converse("ask the agent anything") == "Nobody home."
        assert run(home, ask, question="anything") == {"text": "", "error": "offline"}
        assert run(home, announce, message="Fire", urgent=True) == {"result": "offline"}
    assert not home.spy.all("cmd/ask") + home.spy.all("cmd/say")


def test_a_persona_with_no_agent_is_reported(home):
    use(home, "automation/ask_from_assist")
    script = use(home, "script/ask")
    on_agent(home, lambda: home.agent.member.update(state=None))
    try:
        home.ha.wait(PERSONA, "away")
        assert home.ha.converse("ask the agent anything") == "The agent is offline."
        assert run(home, script, question="anything") == {"text": "", "error": "offline"}
    finally:
        on_agent(home, lambda: home.agent.member.update(state="idle"))
        home.ha.wait(PERSONA, "idle")


@contextmanager
def unavailable(home):
    """The live director would repair its status at once, so this is done in Home Assistant."""
    before = {"state": home.ha.state(PERSONA), "attributes": home.ha.attributes(PERSONA)}
    home.ha.rest(f"/api/states/{PERSONA}", {"state": "unavailable"})
    try:
        yield
    finally:
        home.ha.rest(f"/api/states/{PERSONA}", before)


@pytest.mark.parametrize("way", ["script", "assist"])
def test_eight_asks_at_once_each_get_their_own_answer_from_a_slow_agent(home, pool, way):
    if way == "script":
        script, questions = use(home, "script/ask"), [*AWKWARD, "six", "seven", "0"]
        answers = pool.map(lambda question: run(home, script, question=question)["text"], questions)
    else:
        use(home, "automation/ask_from_assist")
        questions = [f"number {number}" for number in range(8)]
        answers = pool.map(lambda question: home.ha.converse(f"ask the agent {question}"), questions)
    wait_until(lambda: sum("busy" in (each["error"] or "") for each in home.spy.json("reply")) >= 2, 20)
    for _ in questions:
        text, reply = next_ask(home)
        on_agent(home, reply.finish, text)
    assert list(answers) == questions
    assert home.agent.started.empty()


def test_the_ask_script_returns_errors(home, pool):
    script = use(home, "script/ask")
    assert run(home, script, question=" ")["error"] == "the question is empty"
    assert run(home, script, question="é" * 16385)["error"] == "the question is longer than 32 KiB"
    answer = pool.submit(run, home, script, question="why")
    on_agent(home, next_ask(home)[1].fail, "no credit")
    assert answer.result() == {"text": "", "error": "no credit"}


@contextmanager
def speaker(home, node):
    with PretendNode(home.url("embody"), node, ("speak",), config=home.sections):
        home.spy.wait(f"nodes/{node}/status", "online")
        wait_until(lambda: home.ha.state(f"binary_sensor.minnie_{node}_speaking"), 30)
        yield
    home.spy.wait(f"nodes/{node}/status", "offline")
    # The other tests share this Home Assistant.
    home.spy.client.publish(f"homeassistant/device/embody_minnie/{node}/config", "", qos=1, retain=True)
    home.ha.wait(f"binary_sensor.minnie_{node}_speaking", None)


def test_announce_keeps_text_as_it_is_and_tells_what_became_of_it(home):
    script = use(home, "script/announce", quiet_from="00:00:00", quiet_until="00:00:00")

    def refusal(**fields):
        outcome = run(home, script, **{"message": "Tea", **fields})
        assert outcome["result"] == "refused"
        return outcome["error"]

    with speaker(home, "101"):
        for text in AWKWARD:
            assert run(home, script, message=text) == {"result": "sent"}
        assert run(home, script, message="Tea", mood="neutral", room=" 101 ") == {"result": "sent"}
        said = heard(home, "cmd/say", len(AWKWARD) + 1)
        assert len({each.pop("id") for each in said}) == len(said)
        assert said == [
            *({"text": text, "urgent": False, "mood": None, "node": None} for text in AWKWARD),
            {"text": "Tea", "urgent": False, "mood": "neutral", "node": "101"},
        ]
        assert "attic is not connected" in refusal(room="attic")
        home.spy.send("cmd/sleep", "ON")
        try:
            home.spy.wait("sleep", "ON")
            assert run(home, script, message="Tea") == {"result": "quiet"}
            assert run(home, script, message="Fire", urgent=True) == {"result": "sent"}
        finally:
            home.spy.send("cmd/sleep", "OFF")
            home.spy.wait("sleep", "OFF")
    assert "no node can speak" in refusal()
    assert refusal(message=" ") == "the message is empty"
    assert refusal(message="é" * 16385) == "the message is longer than 32 KiB"
    assert "not a node's id" in refusal(room="the kitchen")
    assert "not one of neutral, happy" in refusal(mood="cross")


# Hours from now. Each span comes both ways round, so two of them always cross midnight.
@pytest.mark.parametrize(
    ("start", "end", "is_quiet"), [(-1, 1, True), (1, -1, False), (2, 1, True), (1, 2, False)]
)
def test_in_quiet_hours_only_the_urgent_is_announced(home, start, end, is_quiet):
    now = datetime.now(ZoneInfo(home.ha.ws("get_config")["time_zone"]))
    start, end = (f"{now + timedelta(hours=hours):%H:%M:%S}" for hours in (start, end))
    script = use(home, "script/announce", quiet_from=start, quiet_until=end)
    # This house has no speaker.
    assert run(home, script, message="Tea")["result"] == ("quiet" if is_quiet else "refused")
    run(home, script, message="Fire", urgent=True)
    home.spy.wait_json("cmd/say", text="Fire", urgent=True)
    assert len(home.spy.all("cmd/say")) == (1 if is_quiet else 2)


def test_a_reaction_has_a_mood_a_line_and_a_cooldown(home):
    automation = use(
        home,
        "automation/react_to_event",
        when=[{"trigger": "event", "event_type": "doorbell"}],
        only_if=[{"condition": "template", "value_template": "{{ trigger.event.data.who != 'cat' }}"}],
        line="{{ trigger.event.data.who }} is here",
        room="desk",
        cooldown={"hours": 1},
    )
    for who in ("cat", AWKWARD[0], "too soon"):
        home.ha.fire("doorbell", who=who)
    heard(home, "cmd/say", 1)
    # Ends the cooldown.
    home.ha.call("automation.turn_off", entity_id=automation)
    home.ha.call("automation.turn_on", entity_id=automation)
    home.ha.fire("doorbell", who="Post")
    assert heard(home, "cmd/say", 2) == [
        {"text": f"{who} is here", "mood": "surprised", "node": "desk"} for who in (AWKWARD[0], "Post")
    ]
    home.ha.wait("sensor.minnie_mood", "surprised")
    home.spy.send("cmd/mood", "neutral")
    home.ha.wait("sensor.minnie_mood", "neutral")


def test_an_entity_that_comes_back_causes_no_reaction(home):
    when = [{"trigger": "state", "entity_id": "sensor.washer"}]
    line = "{{ trigger.from_state.state }} to {{ trigger.to_state.state }}"
    use(home, "automation/react_to_event", when=when, mood="neutral", line=line)
    for state in ("rinse", "unavailable", "rinse", "unknown", "spin", "done"):
        home.ha.rest("/api/states/sensor.washer", {"state": state})
    assert heard(home, "cmd/say", 1) == [{"text": "spin to done", "mood": "neutral", "node": None}]


@pytest.fixture(scope="module")
def phones(house):
    with phone(house.ha, "Apple") as apple, phone(house.ha, "Google") as android:
        yield {"apple": apple, "android": android}


def tell(home, mine, **inputs):
    use(home, "automation/tell_my_phone", phone=mine.device_id, **inputs)
    # It starts by catching up: there is no question.
    assert_cleared(mine)
    return mine


def assert_cleared(mine):
    push = mine.next()
    assert (push["message"], push["data"]) == ("clear_notification", {"tag": PERSONA})


@contextmanager
def asking(home, kind, *arguments):
    pending = on_agent(home, getattr(home.agent.questions, kind), *arguments)
    try:
        yield pending.question.id
    finally:
        on_agent(home, home.agent.questions.withdraw, pending)


def test_a_phone_answers_only_the_approval_that_it_was_shown(home, phones):
    mine, given, old = tell(home, phones["apple"]), SimpleQueue(), "embody/minnie 123456 approve"
    for choice in ("Approve", "Deny"):
        with asking(home, "approval", AWKWARD[0], given.put, 60) as question_id:
            push = mine.next()
            assert (push["title"], push["message"]) == ("Minnie needs you", f"Allow this? {AWKWARD[0]}")
            assert push["data"]["tag"] == PERSONA
            buttons = {each["title"]: each for each in push["data"]["actions"]}
            assert [each["authenticationRequired"] for each in buttons.values()] == [True, True]
            for wrong in (old, f"embody/other {question_id} approve", "APPROVE"):
                mine.press(wrong)
            mine.press(buttons[choice]["action"])
            assert given.get(timeout=20) == choice.lower()
            assert_cleared(mine)
            wait_until(lambda: question_id in str(home.spy.all("cmd/answer")))
            assert sum(question_id in each for each in home.spy.all("cmd/answer")) == 1
            old = buttons["Approve"]["action"]
    assert given.empty()


def test_a_phone_offers_approve_only_for_a_command_that_it_shows_whole(home, phones):
    mine, resolve = tell(home, phones["android"]), [].append
    for question, message, titles in [
        (
            ("approval", "a <b >c \\n &", resolve, 60),
            "Allow this? a &lt;b >c &#92;n &amp;",
            ["Approve", "Deny"],
        ),
        (("approval", "x" * 301, resolve, 60), f"Too long to approve here: {'x' * 299}…", ["Deny"]),
        (("approval", Display("Not shown", False), resolve, 60), "Waiting: Not shown", ["Deny"]),
        (("choice", "Which?", ["tea", "deny"], resolve, 60), "Waiting: Which? (tea, deny)", []),
        (("notice", "command_dnd"), "Waiting: command_dnd", []),
    ]:
        with asking(home, *question):
            push = mine.next()
        assert_cleared(mine)
        assert push["message"] == message
        buttons = [(each["title"], each["authenticationRequired"]) for each in push["data"]["actions"]]
        assert buttons == [(title, "true") for title in titles]
    given = SimpleQueue()
    with asking(home, "approval", Display("Not shown", False), given.put, 60):
        mine.press(mine.next()["data"]["actions"][0]["action"])
        assert given.get(timeout=20) == "deny"
        assert_cleared(mine)


def test_a_phone_is_told_which_of_several_agents_it_is(home, phones):
    mine, broker = tell(home, phones["apple"]), SimpleNamespace(url=home.url("agent"))

    def is_listed():
        return "Claude" in str(home.ha.attributes("sensor.minnie_agents"))

    with agent(broker, Rank.NEVER, home.sections, name="Claude") as claude:
        wait_until(lambda: is_listed() and len(claude.member.agents.listed) > 1, 30)
        with asking(SimpleNamespace(agent=claude), "approval", "ls", [].append, 60):
            assert mine.next()["title"] == "Claude needs you"
        assert_cleared(mine)
        reporter = Reporter(claude.member, {})
        claude.call(lambda: (reporter.begin("turn", "cli"), reporter.fail("turn")))
        assert mine.next()["title"] == "Claude has failed"
        claude.call(lambda: claude.member.update(state="idle"))
    wait_until(lambda: not is_listed(), 30)


def test_a_phone_hears_of_failures_and_long_tasks(home, phones):
    mine = tell(home, phones["apple"])
    home.spy.client.publish("embody/other/event", '{"event_type": "turn_failed", "seconds": 1}', qos=1)
    for kind, seconds in [("turn_finished", 119.9), ("turn_failed", 3.2), ("turn_finished", 600)]:
        home.spy.send("event", {"event_type": kind, "platform": "cli", "seconds": seconds})
    assert [(push["title"], push["message"]) for push in (mine.next(), mine.next())] == [
        ("Minnie has failed", "The task failed after 3 s."),
        ("Minnie has finished", "The task took 10 min."),
    ]


def test_a_phone_approves_under_another_root(home, phones):
    mine, given, sensor = phones["apple"], SimpleQueue(), "sensor.butler_state"
    sections = {"mqtt": {"root": "attic"}, "persona": {"id": "butler"}}
    with Spy(home.broker.port, "homeassistant/", ("embody", PASSWORD)) as discovery:
        with agent(SimpleNamespace(url=home.url("agent")), sections=sections) as butler:
            home.ha.wait(sensor, "idle")
            inputs = {"persona": sensor, "phone": mine.device_id, "root": "attic"}
            home.ha.use_blueprint("automation/tell_my_phone.yaml", **inputs)
            assert mine.next()["message"] == "clear_notification"
            butler.call(lambda: butler.questions.approval("ls", given.put, 60))
            mine.press(mine.next()["data"]["actions"][0]["action"])
            assert given.get(timeout=20) == "approve" and mine.next()["message"] == "clear_notification"
            home.ha.clear()
        # The other tests share this Home Assistant.
        for topic in {topic for topic, _ in discovery.messages if "butler" in topic}:
            discovery.send(topic, "", retain=True)
    home.ha.wait(sensor, None)


def test_a_phone_can_be_spared_questions_and_failures(home, phones):
    mine = phones["apple"]
    use(home, "automation/tell_my_phone", phone=mine.device_id, on_question=False, on_failure=False)
    with asking(home, "notice", "Come here"):
        home.ha.wait("binary_sensor.minnie_needs_attention", "on")
        for kind in ("turn_failed", "turn_finished"):
            home.spy.send("event", {"event_type": kind, "platform": "cli", "seconds": 600})
            wait_until(lambda kind=kind: home.ha.attributes("event.minnie_event").get("event_type") == kind)
        assert mine.next()["title"] == "Minnie has finished"


def test_the_notification_goes_when_the_persona_is_lost(home, phones):
    mine = tell(home, phones["apple"])
    with asking(home, "notice", "Come here"):
        assert mine.next()["message"] == "Waiting: Come here"
        home.ha.wait("binary_sensor.minnie_needs_attention", "on")
        with unavailable(home):
            assert_cleared(mine)
    assert_cleared(mine)
