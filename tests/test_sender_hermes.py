"""A room talks to a real `hermes gateway run` while it thinks, and while it runs a slow command."""

from types import SimpleNamespace

import pytest

from tests.peers.brokers import Broker
from tests.peers.hermes import PATIENCE, Hermes
from tests.peers.members import member
from tests.peers.scripted_model import Script, shell
from tests.peers.spy import Spy
from tests.peers.talker import talker
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("hermes-sender")]


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sender")
    with (
        Broker.mosquitto(folder) as broker,
        Spy(broker.port) as spy,
        member(broker.url),
        Hermes(folder, broker.url, {"platform_toolsets": {"embody": ["terminal"]}}) as hermes,
    ):
        hermes.install(agent={"trust_anonymous_broker": True})
        hermes.gateway()
        spy.wait_for_agent()
        hermes.model.scripts["rain"] = Script(reply="No rain.")
        yield SimpleNamespace(spy=spy, model=hermes.model, folder=hermes.workspace, url=broker.url)


@pytest.fixture
def den(session):
    with talker(session.url) as room:
        room.sees("idle", PATIENCE)
        session.spy.forget()
        yield room


def answers(spy, count):
    wait_until(lambda: len(spy.json("cmd/ask")) == count)
    return [spy.answer(ask["id"]) for ask in spy.json("cmd/ask")]


def test_a_request_waits_for_the_command_that_runs(session, den):
    go, done = session.folder / "go", session.folder / "done"
    session.model.scripts["job"] = shell(
        f"until [ -e {go} ]; do sleep 0.1; done; touch {done}", reply="Saved."
    )
    den.say("back up @job")
    den.sees("working", PATIENCE)
    den.say("will it @rain")
    wait_until(lambda: den.lines == ["queued"])
    go.touch()
    assert [each["text"] for each in answers(session.spy, 2)] == ["Saved.", "No rain."]
    assert done.exists()


def test_stop_stops_it(session, den):
    den.say("wait @slowtool")
    den.sees("working", PATIENCE)
    den.say("Stop.")
    assert answers(session.spy, 1)[0]["stopped"]


def test_the_half_that_was_withdrawn_runs_no_command(session, den):
    session.model.scripts["half"] = shell(f"touch {session.folder}/half")
    with session.model.hold("begin @half") as held:
        den.say("begin @half")
        held.wait()
        den.resume()
        den.sees("idle", PATIENCE)
    den.say("begin, or rather, will it @rain", joins=True)
    half, whole = answers(session.spy, 2)
    assert half["stopped"] and whole["text"] == "No rain." and not (session.folder / "half").exists()
