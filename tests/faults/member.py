"""One of our members, in a process that can be killed or frozen: member.py KIND SCALE CONFIG_JSON"""

import json
import logging
import signal
import sys
import time
from contextlib import ExitStack, suppress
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

PARTS = {"hub": ["face", "wyoming"], "desk": ["leds"]}


def timing(scale):
    """Only the long timers shrink, so a crash and a recovery take their real time."""
    return replace(
        STANDARD,
        **{name: getattr(STANDARD, name) * scale for name in ("renew", "lease", "gone_after", "pulse")},
    )


def answer(text):
    print("ran", text, flush=True)
    time.sleep(0.3 if text.startswith("ask") else 0)
    return text


def run(parts, scale, config):
    """The process of `embody run --only PARTS`."""
    from embody_mqtt.app.serving import serving

    # Its members and rooms all take the standard timing, which no setting changes.
    vars(STANDARD).update(vars(timing(scale)))
    with serving(config, parts) as running:
        print("up", running.process.member.id, flush=True)
        while True:
            signal.pause()


def serve(kind, scale, config):
    rank = {"worker": Rank.GATEWAY, "thinker": Rank.CLI}.get(kind, Rank.RUN)
    member = Member(
        config,
        Profile(kind=kind, rank=rank, state=State.IDLE if rank < Rank.RUN else None),
        timing=timing(scale),
    )
    reporter, thaws = Reporter(member, {}), []
    signal.signal(signal.SIGCONT, lambda *_: thaws.append(1))
    with ExitStack() as stack:
        if kind == "node":
            from embody_mqtt.node.leds.strip import Strip

            stack.enter_context(Strip(Node(member), SavedSettings(None)))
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
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(name)s: %(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    kind, given = sys.argv[1], (float(sys.argv[2]), Config.model_validate(json.loads(sys.argv[3])))
    with suppress(KeyboardInterrupt):
        if kind in PARTS:
            run(PARTS[kind], *given)
        else:
            serve(kind, *given)
