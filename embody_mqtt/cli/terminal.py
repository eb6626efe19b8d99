"""What the commands that keep running share: their log, their lines, and how they end."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import NoReturn

# The main thread never waits longer: it would sleep through a signal that another thread takes.
_SIGNAL_SECONDS = 0.2


@contextmanager
def until_stopped() -> Iterator[None]:
    """Ctrl-C and SIGTERM both unwind the block, and the command then ends as a success."""
    # sounddevice points descriptor 2 at nothing while PortAudio starts, and our lines would go with it.
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")
    logging.basicConfig(format="embody: %(message)s")
    logging.getLogger("embody_mqtt").setLevel(logging.INFO)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _unwind)
    with suppress(KeyboardInterrupt):
        yield


def _unwind(number: int, _frame: object) -> NoReturn:
    # A second Ctrl-C would cut short the goodbye that keeps the retained topics true.
    signal.signal(number, signal.SIG_IGN)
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
