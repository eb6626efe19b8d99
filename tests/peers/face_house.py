"""Fixtures for the page in real Chromium, through one real relay and Mosquitto.

The node is a stand-in, and a Spy plays the agent that answers.
"""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from embody_mqtt.protocol.messages import Question
from embody_mqtt.protocol.report import Rank
from tests.peers.brokers import Broker
from tests.peers.browser import chromium, face_in
from tests.peers.embody import Serving
from tests.peers.members import member
from tests.peers.pretend_node import PretendNode
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

TOKEN = "a-long-enough-token"
MARKUP = "<img src=x onerror=alert(1)> & <b>검색</b>"
APPROVAL = {"id": "q1", "kind": "approval", "text": "rm -r build", "answerable": True}


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    folder = tmp_path_factory.mktemp("house")
    config = folder / "config.yaml"
    config.write_text(f"face: {{token: {TOKEN}}}")
    env = {"XDG_STATE_HOME": str(folder), "XDG_CONFIG_HOME": str(folder)}
    with (
        Broker.mosquitto(folder) as broker,
        Serving("run", "--config", config, url=broker.url, env=env) as run,
        chromium() as browser,
    ):
        yield SimpleNamespace(broker=broker, run=run, browser=browser)


@pytest.fixture
def home(house):
    """The house, with an idle agent, and ways to add what a test needs."""
    url = house.broker.url
    with ExitStack() as stack:
        enter = stack.enter_context
        spy = enter(Spy(house.broker.port))
        agent = enter(member(url, rank=Rank.NEVER, state="idle", abilities=("ask",)))

        def face(query="", token=TOKEN, **options):
            # Less motion leaves the cores to the tests.
            options = {"reduced_motion": "reduce", **options}
            opened = enter(face_in(house.browser, f"{house.run.address}/?token={token}&{query}", **options))
            if token == TOKEN:
                opened.wait(state="idle")
            return opened

        def pose(**question):
            agent.update(state="waiting", question=Question(**question))

        yield SimpleNamespace(
            spy=spy, agent=agent, face=face, pose=pose, node=lambda **given: enter(PretendNode(url, **given))
        )
        spy.send("cmd/show", {"hide": True})
        spy.send("cmd/sleep", "OFF")


def until(face, condition):
    """Playwright's strings are evaluated, which the page's policy forbids in `wait_for_function`."""
    wait_until(lambda: face.page.evaluate(condition), 30, lambda: condition)
