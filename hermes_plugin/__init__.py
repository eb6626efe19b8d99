"""The Hermes Agent plugin.

Hermes loads this for every command, so it imports only the standard library. The rest is loaded on a
thread of our own, and only by a process that turns out to be an agent.
"""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from . import host
from .inbox import HOOKS, Inbox
from .lifecycle import Lifecycle
from .offer import offer_all


def register(ctx: Any) -> None:
    has_private_copy = (Path(__file__).parent / "_vendor").is_dir()
    if not has_private_copy and not (find_spec("embody_mqtt") and find_spec("paho")):
        print(
            "embody-mqtt: the plugin is off, because Hermes cannot import the embody-mqtt package; "
            "run `embody install hermes`, which gives it a private copy",
            file=sys.stderr,
        )
        return
    inbox = Inbox()
    for name in host.known_hooks(HOOKS):
        ctx.register_hook(name, inbox.hook(name))
    lifecycle = Lifecycle(ctx, inbox)
    lifecycle.start()
    offer_all(ctx, lifecycle, inbox.refused)
