"""What a face's Stop is aimed at, and what it says that it cannot reach."""

import pytest

from embody_mqtt.protocol.commands import Stop
from embody_mqtt.protocol.report import Report
from embody_mqtt.relay.stopping import aim, out_of_reach

HERE = Stop(node="desk")


def agent(state="thinking", **fields):
    return Report(kind="agent", state=state, **fields)


def room(node, state=None):
    return Report(kind="node", node=node, state=state, room_name=node.title())


@pytest.mark.parametrize(
    ("reports", "cause"),
    [
        ([agent(asks=[{"id": "a", "node": "desk"}])], None),
        ([agent(asks=[{"id": "a"}])], None),
        ([agent("idle"), room("desk", "speaking")], None),
        ([agent(unasked=["embody"])], None),
        ([agent(asks=[{"id": "a", "node": "hall"}]), room("hall")], "another room (Hall)"),
        ([agent("idle"), room("hall", "speaking")], "another room (Hall)"),
        ([agent(unasked=["cli"])], "asked in its terminal"),
        ([agent(unasked=["telegram"]), room("desk", "speaking")], "asked in Telegram"),
        ([agent("speaking")], "already ended"),
        ([agent("idle")], "Another program"),
    ],
)
def test_what_a_stop_leaves_running(reports, cause):
    said = out_of_reach(aim(HERE, reports), reports, "thinking")
    assert cause in said if cause else said is None


def test_subagents_are_stopped_only_if_no_other_room_is_cut_off():
    delegating = agent(unasked=["embody"])
    assert aim(HERE, [delegating]) == Stop()
    assert aim(HERE, [delegating, room("hall", "speaking")]) == HERE


def test_a_cards_stop_ends_the_turn_that_asked_and_no_later_one():
    reports = [agent("waiting", question={"id": "q2", "kind": "notice", "text": "?"}, question_ask="a")]
    assert aim(HERE, reports, "q2") == Stop(id="a")
    assert aim(HERE, reports, "q1") == aim(HERE, reports) == HERE
