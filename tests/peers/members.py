"""Our own members, in this process or in one that a test can kill or freeze."""

import subprocess
import sys
from contextlib import contextmanager
from queue import SimpleQueue
from types import SimpleNamespace

from embody_mqtt.agent.asks import AskQueue
from embody_mqtt.agent.questions import Questions
from embody_mqtt.agent.replies import Replies
from embody_mqtt.bus.timing import STANDARD
from embody_mqtt.config import Config
from embody_mqtt.member import Member
from embody_mqtt.protocol.report import Profile, Rank
from tests.peers.waiting import wait_until

# Leases of two seconds in place of twenty.
QUICK = STANDARD.scaled(0.1)

RUN_MEMBER = """
import signal, sys
from tests.peers.members import QUICK, member
member(sys.argv[1], rank=int(sys.argv[2]), state=sys.argv[3] or None, timing=QUICK).start()
signal.pause()
"""


def config_for(url, **sections):
    return Config.model_validate({**sections, "mqtt": {"url": url, **sections.get("mqtt", {})}})


def member(url, rank=Rank.RUN, timing=STANDARD, sleep_file=None, config=None, **profile):
    """Not yet started. `.seen` lists what a body on it would have shown."""
    profile = Profile(**{"kind": "agent" if profile.get("state") else "relay", "rank": rank, **profile})
    made = Member(config_for(url, **(config or {})), profile, timing=timing, sleep_file=sleep_file)
    made.seen = []
    made.follow(lambda snapshot: made.seen.append(snapshot.state if snapshot else "lost"))
    return made


@contextmanager
def member_process(url, rank, state=""):
    process = subprocess.Popen([sys.executable, "-c", RUN_MEMBER, url, str(int(rank)), state])
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def agent(broker, rank=Rank.CLI, sections=None, timing=STANDARD, **settings):
    """One that the test works by hand: `started` gets each ask's text and reply."""
    made = member(
        broker.url,
        rank,
        timing,
        state="idle",
        config={**(sections or {}), "agent": {"trust_anonymous_broker": True, **settings}},
    )
    started, stops = SimpleQueue(), []
    brain = SimpleNamespace(
        start=lambda ask, reply: started.put((ask.text, reply)), stop=lambda: stops.append(1)
    )
    AskQueue(made, Replies(made), brain).open()
    questions = Questions(made)
    with made:
        # An ask that comes before the broker has our ready report is refused.
        wait_until(lambda: made.seen and getattr(made.roster.live.get(made.id), "ready", False))
        yield SimpleNamespace(
            member=made, call=made.loop.call, started=started, stops=stops, questions=questions
        )
