"""The home's step of the route, by itself."""

from contextlib import closing, contextmanager
from queue import SimpleQueue

from embody_mqtt.config import Config
from embody_mqtt.conversation.handler import Sentence
from embody_mqtt.conversation.home import HomeCommands
from tests.peers.waiting import wait_until

PASSED_ON = ("pass_on", "")


@contextmanager
def home_commands(url, token, ready=True, **sections):
    config = Config.model_validate({"home_assistant": {"url": url, "token": token}, **sections})
    with closing(HomeCommands(config)) as commands:
        if ready:
            wait_until(lambda: commands.may_match("turn off the lights"), 60)
        yield commands


def give(commands, text, node=None, **more):
    """Returns the queue that gets each outcome."""
    outcomes = SimpleQueue()
    ends = {
        name: lambda words="", name=name: outcomes.put((name, words))
        for name in ("answer", "fail", "pass_on")
    }
    commands.take(Sentence(text, node, None, **ends, **more))
    return outcomes


def outcome(commands, text, node=None, **more):
    return give(commands, text, node, **more).get(timeout=30)
