"""Several agents on one persona: their names, and asks that are for one of them."""

import json

import pytest

from embody_mqtt.conversation.agents import refusal_line
from embody_mqtt.conversation.approvals import approval_line
from embody_mqtt.conversation.hear import HearRouter
from embody_mqtt.conversation.route import Route
from embody_mqtt.persona.addressing import Refused, addressed, member_named, why_refused
from embody_mqtt.persona.agents import DEPARTED, agent_names, list_agents
from embody_mqtt.persona.roster import Roster
from embody_mqtt.protocol.messages import AgentStatus, Question
from embody_mqtt.protocol.report import Activity, Rank, Report
from tests.peers.embody import embody, refusal
from tests.peers.members import agent, member
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until


def report(name, rank=Rank.CLI, since=1):
    return Report(
        kind="agent", state="idle", name=name, rank=rank, since=since, ready=True, abilities=["ask"]
    )


def test_two_alike_are_numbered_by_seniority():
    reports = {"a": report("hermes", since=9), "b": report("Hermes"), "c": report("Hermes 2", since=20)}
    assert agent_names(reports) == {"b": "Hermes", "a": "hermes 3", "c": "Hermes 2"}


def test_scripts_are_listed_and_a_coding_agents_sessions_count_once():
    sources = {
        "hook-" + "0" * 16: "idle",
        "hook-" + "1" * 16: "waiting",
        "backup": "working",
        "ha-voice_09a1_assist_satellite": "listening",
        DEPARTED: "error",
    }
    listed = list_agents({}, [(id_, Activity(state=state)) for id_, state in sources.items()], {})
    assert [(each.name, each.needs_person) for each in listed] == [
        ("Backup", False),
        ("Coding agent", True),
        ("Home Assistant", False),
    ]


@pytest.mark.parametrize(
    ("said", "meant", "text"),
    [
        ("Claude, fix the build.", "Claude", "fix the build."),
        ("hey claude. Fix it", "Claude", "Fix it"),
        ("Hermès two, hello", "Hermes 2", "hello"),
        ("Hermes, 2 plus 2?", "Hermes", "2 plus 2?"),
        ("Claude fix it", "Claude", None),
        ("Backup, are you done?", "Backup", "are you done?"),
        ("Backup my photos", None, None),
        ("Claudette, hello", None, None),
        ("claude.md is what?", None, None),
        ("Claude's answer was wrong", None, None),
        ("Ask Claude, please", None, None),
        ("Claude.", None, None),
    ],
)
def test_a_name_at_the_start_addresses(said, meant, text):
    names = ("Hermes", "Hermes 2", "Claude", "Backup")
    agents = [AgentStatus(name=name, state="idle", takes_asks=name != "Backup") for name in names]
    assert addressed(said, agents) == (meant, text or said)
    assert addressed(said, agents[2:3]) == (None, said)


def test_an_agent_that_knows_no_names_is_never_raced():
    roster = Roster("", 30)
    roster.live.update(old=report(None, Rank.RUN), new=report("Claude"))
    assert member_named(roster, "agent") == "old"
    assert "until Agent is updated" in why_refused(roster, "Claude")
    roster.live.update(old=report(None, Rank.NEVER))
    assert member_named(roster, "Claude") == "new"
    assert member_named(roster, "Agent") is None


def test_an_ask_for_another_is_taken_back_from_an_agent_that_knows_no_names(mosquitto):
    with Spy(mosquitto.port) as spy, agent(mosquitto, name="Claude") as claude:
        wait_until(lambda: claude.member.is_directing)
        nameless = report(None, Rank.RUN).encode()
        wait_until(lambda: spy.send("members/old", nameless) or "old" in claude.member.roster.live)
        spy.ask("for anyone")
        spy.ask("for it", agent="Agent")
        for_claude = spy.ask("for Claude", agent="Claude")
        spy.wait_json("cmd/stop", id=for_claude)
        assert len(spy.all("cmd/stop")) == 1 and claude.started.empty()

        # It directs now, and keeps no list.
        wait_until(lambda: not claude.member.is_directing)
        spy.send("snapshot", {"state": "idle"})
        spy.wait("agents", "")


@pytest.mark.parametrize("language", ["de", "es", "fr", "ko"])
@pytest.mark.parametrize("kind", ["agent_unknown", "agent_takes_none", "agent_too_old"])
def test_a_refusal_is_said_in_each_language(language, kind):
    for able in ([], ["Ada"], ["Ada", "Bo", "{Cy}"]):
        said, english = (refusal_line(each, Refused(kind, "Zed", able, "Old")) for each in (language, "en"))
        assert all(name in said for name in ("Zed", *able)) and ("Old" in said) == (kind == "agent_too_old")
        assert " or " not in said and not any(part in said for part in english.split(". "))


def test_the_spoken_notice_names_its_agent():
    question = Question(id="q", kind="approval", text="rm x")
    assert approval_line("en", question, "Claude") == f"This is Claude. {approval_line('en', question)}"


def test_each_agent_is_listed_and_asked_by_name(mosquitto):
    router = member(mosquitto.url)
    HearRouter(router, Route(router.config))
    with (
        Spy(mosquitto.port) as spy,
        router,
        agent(mosquitto, Rank.GATEWAY, name="Hermes") as hermes,
        agent(mosquitto, name="Claude") as claude,
        agent(mosquitto, name="Shy", allow_ask=False),
    ):

        def listed(field):
            return [each[field] for each in json.loads(spy.latest("agents") or "[]")]

        wait_until(lambda: listed("takes_asks") == [True, True, False])
        assert listed("name") == ["Hermes", "Claude", "Shy"]
        named, plain = spy.ask("one", agent=" CLAUDE "), spy.ask("two")
        assert (claude.started.get(timeout=10)[0], hermes.started.get(timeout=10)[0]) == ("one", "two")
        wait_until(lambda: router.is_directing and router.roster.live[claude.member.id].asks)
        spy.send("cmd/hear", "Hey Claude stop")
        assert spy.answer(named)["stopped"]
        spy.send("cmd/hear", "Claude, three")
        assert claude.started.get(timeout=10)[0] == "three"
        assert not any(piece["final"] for piece in spy.pieces(plain))

        unknown = spy.answer(spy.ask("hi", agent="Bob"))["error"]
        assert unknown == "there is no agent named Bob; you can ask Hermes, Claude"
        spy.send("cmd/hear", {"text": "Shy, hello", "id": "shy"})
        assert spy.answer("shy")["error"] == "Shy takes no requests. You can ask Hermes or Claude."
        error = refusal("ask", "hi", "--agent", "shy", url=mosquitto.url)
        assert "Shy takes no asks" in error and "you can ask Hermes, Claude" in error

        answers = []
        claude.call(lambda: claude.questions.choice("Which?", ["a", "b"], answers.append, 600))
        wait_until(lambda: listed("needs_person") == [False, True, False])
        assert "Claude (idle, needs you)" in embody("status", url=mosquitto.url).stdout
        spy.wait_json("event", event_type="question", agent="Claude")
        spy.send("cmd/hear", {"text": "Hermes, a", "id": "other"})
        wait_until(lambda: spy.pieces("other"))
        assert not answers
        assert spy.answer(spy.ask("b", in_answer_to=listed("question")[1]))["error"] is None
        wait_until(lambda: answers == ["b"])
        assert hermes.started.empty()
    with Spy(mosquitto.port) as later:
        later.wait("agents", "[]")
