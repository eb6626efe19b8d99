"""One of our members, in a process that can be killed or frozen: member.py KIND SCALE CONFIG_JSON"""

import json
import signal
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from embody_mqtt.agent.reporter import Reporter
from embody_mqtt.brains.brain import FunctionBrain
from embody_mqtt.brains.runner import Runner
from embody_mqtt.bus.timing import STANDARD
from embody_mqtt.config import Config
from embody_mqtt.member import Member
from embody_mqtt.node.node import Node
from embody_mqtt.node.saved import SavedSettings
from embody_mqtt.protocol.report import Profile, Rank
from embody_mqtt.protocol.vocabulary import Ability, State


def timing(scale):
    """Only the long timers shrink, so a crash and a recovery take their real time."""
    return replace(
        STANDARD,
        **{name: getattr(STANDARD, name) * scale for name in ("renew", "lease", "gone_after", "pulse")},
    )


def answer(text):
    print("ran", text, flush=True)
    time.sleep(0.3)
    return text


def serve(kind, scale, config):
    rank = {"worker": Rank.GATEWAY, "thinker": Rank.CLI}.get(kind, Rank.RUN)
    member = Member(
        config,
        Profile(kind=kind, rank=rank, state=State.IDLE if rank < Rank.RUN else None),
        timing=timing(scale),
    )
    reporter, thaws = Reporter(member, {}), []
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGCONT, lambda *_: thaws.append(1))
    with ExitStack() as stack:
        if kind == "relay":
            from tests.peers.relay import relay_for

            stack.enter_context(relay_for(member))
        elif kind == "node":
            from embody_mqtt.node.leds.strip import Strip

            node = Node(member)
            stack.enter_context(Strip(node, SavedSettings(None)))
        else:
            Runner(member, reporter, FunctionBrain(answer))
            member.loop.call(partial(reporter.begin, "long", "cli"))
        # So that no reply is mimed, and the truth stays simple.
        member.offer(Ability.SPEAK)
        stack.enter_context(member)
        print("up", member.id, flush=True)
        # The agent's own thread goes on with its turn, as a hook would.
        step = partial(reporter.start_tool, "long", "call", "terminal") if kind == "worker" else lambda: None
        while True:
            thawed, began = len(thaws), time.monotonic()
            member.loop.call(step)
            took = time.monotonic() - began
            time.sleep(0.1)
            if took > 0.05 and thawed == len(thaws):
                print("delayed", took, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], float(sys.argv[2]), Config.model_validate(json.loads(sys.argv[3])))
