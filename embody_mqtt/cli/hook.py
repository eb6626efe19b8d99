"""`embody hook` runs inside a coding agent's turn.

There, exit status 2 blocks the user's tool call, and output is fed to the model. So typer never parses
this command's arguments, and every path ends silently with 0.
"""

import json
import os
import select
import signal
import sys
from pathlib import Path
from time import monotonic
from typing import NoReturn

_INPUT_SECONDS = 0.5
_INPUT_BYTES = 32 * 2**20


def hook() -> NoReturn:
    """Show a hook event of Claude Code or Codex. Prints nothing, and never fails."""
    try:
        for number in (signal.SIGALRM, signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: os._exit(0))
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, 1)
        os.dup2(nowhere, 2)
        _report(sys.argv[1:])
    finally:
        os._exit(0)


def _report(arguments: list[str]) -> None:
    # Codex's `notify` passes its event as the last argument.
    event = json.loads(arguments[-1] if arguments[-1].startswith("{") else _read_input())

    from embody_mqtt.app.hook import report

    report(event, _config_path(arguments))


def _read_input() -> str:
    """What has come when the input ends, or the time or the room runs out."""
    received, deadline = bytearray(), monotonic() + _INPUT_SECONDS
    while len(received) < _INPUT_BYTES and (left := deadline - monotonic()) > 0:
        if not select.select([0], [], [], left)[0] or not (chunk := os.read(0, 2**20)):
            break
        received += chunk
    return received.decode(errors="replace")


def _config_path(arguments: list[str]) -> Path | None:
    for before, word in zip(["", *arguments], arguments, strict=False):
        if before == "--config" or word.startswith("--config="):
            return Path(word.removeprefix("--config="))
    return None
