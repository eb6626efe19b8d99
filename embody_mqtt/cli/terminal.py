"""What the commands that keep running share: their log, their lines, and how they end."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import NoReturn

# The main thread never waits longer: it would sleep through a signal that another thread takes.
_SIGNAL_SECONDS = 0.2
_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def until_stopped() -> Iterator[None]:
    """Ctrl-C, SIGTERM and a closed terminal all unwind the block, and the command then ends as a success."""
    # sounddevice points descriptor 2 at nothing while PortAudio starts, and our lines would go with it.
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")
    logging.basicConfig(format="embody: %(message)s")
    logging.getLogger("embody_mqtt").setLevel(logging.INFO)
    # Asked now, since a terminal that has closed no longer says that it is one.
    terminals = [each for each in (1, 2, sys.stderr.fileno()) if os.isatty(each)]
    for number in _ENDINGS:
        # Under nohup, the command is meant to outlive its terminal.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, partial(_unwind, terminals))
    with suppress(KeyboardInterrupt):
        yield


def _unwind(terminals: list[int], number: int, _frame: object) -> NoReturn:
    # A second signal would cut short the goodbye that keeps the retained topics true. A logout sends two.
    for each in _ENDINGS:
        signal.signal(each, signal.SIG_IGN)
    if number == signal.SIGHUP:
        # So would printing to a closed terminal, which fails.
        nowhere = os.open(os.devnull, os.O_WRONLY)
        for descriptor in terminals:
            os.dup2(nowhere, descriptor)
    raise KeyboardInterrupt


def wait_for_ever() -> NoReturn:
    while True:
        time.sleep(_SIGNAL_SECONDS)


def typed_lines() -> Iterator[str]:
    """Ends at once where there is no terminal to read, as in a service or a background job."""
    signal.signal(signal.SIGTTIN, signal.SIG_IGN)
    lines: SimpleQueue[str | None] = SimpleQueue()

    def read() -> None:
        with suppress(OSError):
            for line in sys.stdin.buffer if sys.stdin else ():
                lines.put(line.decode(errors="replace").strip())
        lines.put(None)

    threading.Thread(target=read, daemon=True).start()
    while True:
        with suppress(Empty):
            if (line := lines.get(timeout=_SIGNAL_SECONDS)) is None:
                return
            yield line


def tell(subject: str, text: str) -> None:
    # Flushed, because a service's output is a pipe.
    print(f"{subject:<8} {text}", flush=True)
