"""`embody setup`."""

import logging
import signal
import sys
from contextlib import suppress
from typing import Annotated

import typer

from embody_mqtt.cli.install import Home
from embody_mqtt.cli.options import ConfigPath, config_path
from embody_mqtt.cli.terminal import until_stopped
from embody_mqtt.errors import EmbodyError


def setup(
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Ask nothing. It opens no port and installs no service.")
    ] = False,
    home: Home = None,
    config: ConfigPath = None,
) -> None:
    """Set up the agent, the microphone and the voice, and try them. It is safe to repeat."""
    from embody_mqtt.cli.setup_terminal import Asking, Telling

    if not yes and not (sys.stdin and sys.stdin.isatty()):
        raise EmbodyError("there is no terminal to ask questions in; run `embody setup --yes`")
    dialogue = Telling() if yes else Asking()
    with until_stopped(), suppress(typer.Abort):
        from embody_mqtt.app.setup import set_up

        # The steps tell what matters, in their own words.
        logging.getLogger("embody_mqtt").setLevel(logging.WARNING)
        set_up(dialogue, config_path(config), home)
        dialogue.heading("What is left")
        for number, task in enumerate(dialogue.left, 1):
            dialogue.tell(f"{number}. {task}")
        return
    print("\nStopped. What was done is kept; run `embody setup` again to go on.", flush=True)
    raise typer.Exit(128 + signal.SIGINT)
