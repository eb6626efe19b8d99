import pytest
from hypothesis import given
from hypothesis import strategies as st

from embody_mqtt.errors import PayloadError
from embody_mqtt.persona.expressions import expression_of, reaction_to
from embody_mqtt.persona.labels import tool_label
from embody_mqtt.persona.merge import merge
from embody_mqtt.persona.overrides import InForce, Overrides
from embody_mqtt.persona.roster import Roster
from embody_mqtt.protocol.commands import SetExpression, SetMood, SetSleep, SetState, Touch
from embody_mqtt.protocol.report import Holdings, Report
from embody_mqtt.protocol.vocabulary import Expression, Mood, State, Zone

PRIORITY = ["listening", "speaking", "waiting", "working", "thinking", "error", "sleeping", "idle", "away"]

reports = st.builds(
    Report,
    kind=st.just("agent"),
    rank=st.integers(0, 3),
    ready=st.booleans(),
    state=st.none() | st.sampled_from(State),
    tool=st.sampled_from([None, "terminal", "web_search"]),
    label=st.none() | st.text(max_size=80),
)
households = st.dictionaries(st.sampled_from("abcdef"), reports)
ttls = st.none() | st.integers(0, 20)
commands = st.one_of(
    st.builds(SetState, state=st.sampled_from(State), source=st.sampled_from("xyz"), ttl=ttls),
    st.builds(SetMood, mood=st.sampled_from(Mood), ttl=ttls),
    st.builds(SetExpression, expression=st.sampled_from(Expression), ttl=ttls),
    st.builds(SetSleep, sleep=st.booleans()),
    st.builds(Touch, zone=st.sampled_from(Zone)),
)


def merged(household, **in_force):
    return merge(household, InForce(**in_force), "Minnie", {})


def roster_of(own_id, household):
    roster = Roster(own_id, gone_after=30)
    for member_id, report in household.items():
        roster.hear(member_id, report, now=0)
    return roster


@given(households, st.booleans())
def test_the_most_urgent_state_wins(household, sleep):
    present = {report.state for report in household.values()} | {"sleeping" if sleep else "away"}
    assert merged(household, sleep=sleep).state == next(state for state in PRIORITY if state in present)


@given(households, st.randoms())
def test_the_order_of_arrival_changes_nothing(household, random):
    shuffled = dict(random.sample(list(household.items()), len(household)))
    assert merged(shuffled) == merged(household)


@given(households)
def test_a_tool_is_named_only_while_somebody_runs_it(household):
    running = {report.tool for report in household.values() if report.state == "working" and report.tool}
    snapshot = merged(household)
    assert snapshot.tool in (running or {"none"})
    assert 0 < len(snapshot.label) <= 64 and "\n" not in snapshot.label


@given(households, st.sets(st.sampled_from("abcdef")))
def test_once_all_are_ready_exactly_the_best_directs_whoever_did_before(household, incumbents):
    household = {id_: report.model_copy(update={"ready": True}) for id_, report in household.items()}
    directors = [
        id_ for id_ in household if roster_of(id_, household).should_direct(directing=id_ in incumbents)
    ]
    eligible = sorted((-report.rank, id_) for id_, report in household.items() if report.rank)
    assert directors == [id_ for _, id_ in eligible[:1]]


@given(households)
def test_at_most_one_takes_the_role_and_never_before_it_is_ready(household):
    takers = [id_ for id_ in household if roster_of(id_, household).should_direct(directing=False)]
    assert len(takers) <= 1 and all(household[id_].ready for id_ in takers)


def test_a_director_yields_only_to_a_better_member_that_is_ready():
    household = {"cli": Report(kind="agent", rank=1, ready=True), "run": Report(kind="relay", rank=3)}
    assert roster_of("cli", household).should_direct(directing=True)
    assert not roster_of("cli", household).should_direct(directing=False)


def test_a_member_is_gone_after_thirty_silent_seconds():
    roster = roster_of("a", {"b": Report(kind="agent")})
    roster.expire(29.9)
    assert list(roster.live) == ["b"]
    roster.expire(30)
    assert (roster.live, roster.silent) == ({}, {"b"})


def test_the_sixty_fifth_member_or_source_is_refused():
    roster = roster_of("m0", {f"m{n}": Report(kind="agent") for n in range(64)})
    with pytest.raises(PayloadError, match="64 members"):
        roster.hear("late", Report(kind="agent"), now=0)
    holder = Overrides(mood_hold=8)
    for n in range(64):
        holder.apply(SetState(state="idle", source=f"s{n}"), now=0)
    with pytest.raises(PayloadError, match="64 sources"):
        holder.apply(SetState(state="working", source="late"), now=0)
    holder.apply(SetState(state="working", source="s0"), now=0)


@given(st.lists(commands), st.integers(0, 70))
def test_a_newcomer_with_another_clock_ends_up_holding_the_same(sent, later):
    veteran, newcomer = Overrides(mood_hold=8), Overrides(mood_hold=8)
    for second, command in enumerate(sent):
        veteran.apply(command, now=second)
    now, offset = len(sent), 5000
    veteran.adopt(newcomer.holdings(now + offset), now)
    newcomer.adopt(Holdings.parse(veteran.holdings(now).encode().encode()), now + offset)
    assert newcomer.in_force(now + offset + later) == veteran.in_force(now + later)


def test_a_mood_lasts_through_speech_and_then_for_the_hold():
    holder = Overrides(mood_hold=8)
    holder.apply(SetMood(mood="happy"), now=0)
    holder.note_speech(True, now=1)
    holder.note_speech(False, now=100)
    assert [holder.in_force(now).mood for now in (107.9, 108)] == ["happy", "neutral"]
    holder.note_speech(True, now=200)
    assert holder.in_force(200).mood == "neutral"


def test_a_mood_ends_with_the_last_agent_but_outlasts_its_last_words():
    holder = Overrides(8)
    holder.note_agent(True, speaking=False)
    holder.apply(SetMood(mood="happy", ttl=600), 0)
    holder.apply(SetExpression(expression="goofy", ttl=600), 0)
    before = holder.holdings(0)
    holder.note_agent(False, speaking=True)
    assert holder.in_force(1).mood == "happy"
    holder.note_agent(False, speaking=False)
    holder.adopt(before, 2)
    assert holder.in_force(2) == InForce()

    # With no agent, a touch or a script still sets one.
    holder.apply(SetMood(mood="sad"), 3)
    holder.note_agent(False, speaking=False)
    assert holder.in_force(4).mood == "sad"


def test_every_expression_can_be_reached_without_naming_it():
    reached = {expression_of(state, mood) for state in State for mood in Mood}
    reached |= {reaction_to(zone, times).expression for zone in Zone for times in range(1, 10)}
    assert reached == set(Expression)


@pytest.mark.parametrize(
    ("tool", "label"),
    [
        ("terminal", "hacking…"),
        ("browser_click", "browsing…"),
        ("mcp__github__createIssue", "using github create issue…"),
        ("___", "using a tool…"),
    ],
)
def test_tool_labels(tool, label):
    assert (
        tool_label(tool, {"terminal": "hacking…"}, {"terminal": "typing…", "browser_*": "browsing…"}) == label
    )
