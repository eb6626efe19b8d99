"""The `embody` command. One file a command, which parses and prints; `app` does the work.

A command imports what it needs inside its function, so that `embody --help` loads no heavy library.
"""

import gc
import io
import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress

from embody_mqtt.errors import EmbodyError


def command_name(arguments: Sequence[str]) -> str | None:
    """The first word that is no option, nor the value of `--config`."""
    pairs = zip(["", *arguments], arguments, strict=False)
    return next((word for before, word in pairs if before != "--config" and not word.startswith("-")), None)


def main() -> None:
    name = command_name(sys.argv[1:])
    if name in ("run", "hook"):
        # Importing makes little garbage, and the search for it slows the start. `run` resumes it once up.
        gc.disable()
    if name == "hook":
        from embody_mqtt.cli.hook import hook

        hook()
    from embody_mqtt.cli.app import make_app

    status: object = 0
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        make_app(None if "--help" in sys.argv else name)(prog_name="embody")
    except EmbodyError as error:
        print(f"embody: {error}", file=sys.stderr)
        status = 1
    except SystemExit as end:
        status = end.code or 0
    if threading.active_count() > 1:
        # A model may still be loading or running, and would abort the interpreter's orderly end.
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(status if isinstance(status, int) else 1)
    raise SystemExit(status)
