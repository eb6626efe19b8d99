"""What real Hermes 0.19 cannot show: odd hook calls, and a release that runs hooks on a worker thread."""

import pytest

from embody_mqtt.agent.reporter import Reporter
from embody_mqtt_hermes.inbox import HOOKS, Inbox
from embody_mqtt_hermes.observer import Observer
from tests.peers.members import member
from tests.peers.spy import Spy


@pytest.mark.parametrize("name", HOOKS)
def test_a_hook_never_raises_or_returns_a_value(name):
    inbox = Inbox()
    inbox.wake = lambda: 1 / 0
    assert inbox.hook(name)("positional", turn_id=object(), from_a_later_release=1) is None


def test_with_no_call_to_watch_silence_after_the_last_try_ends_the_turn(mosquitto):
    with Spy(mosquitto.port) as spy, member(mosquitto.url, state="idle") as agent:
        observer = Observer(agent, Reporter(agent, {}))
        spy.wait("state", "idle")
        agent.loop.call(lambda: observer.observe("pre_llm_call", {"turn_id": "1", "turn_call": None}))
        agent.loop.call(lambda: observer.observe("api_request_error", {"turn_id": "1", "retryable": False}))
        spy.wait("state", "error")
        assert spy.changes("state")[-2:] == ["thinking", "error"]
