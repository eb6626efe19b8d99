"""Reports one hook event of a coding agent."""

import signal
from pathlib import Path
from typing import Any

from embody_mqtt.brains.hook_events import commands_for
from embody_mqtt.bus.client import Client
from embody_mqtt.config import load_config

# For each step that can block. Importing is not counted, so that a slow machine still reports.
_STEP_SECONDS = 0.7


def report(event: Any, config_path: Path | None) -> None:
    """A step that takes too long raises SIGALRM, which the caller handles."""
    signal.setitimer(signal.ITIMER_REAL, _STEP_SECONDS)
    config = load_config(config_path)
    signal.setitimer(signal.ITIMER_REAL, 0)
    if commands := commands_for(event, config.agent.tool_labels):
        signal.setitimer(signal.ITIMER_REAL, _STEP_SECONDS)
        with Client(config) as client:
            for command in commands:
                client.send(command)
