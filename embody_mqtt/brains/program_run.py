"""One run of a program, in a process group of its own."""

import os
import re
import selectors
import signal
import subprocess
import threading
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

from embody_mqtt.errors import BrainError

_COLOURS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.5


def end_group(process_id: int, number: int = signal.SIGKILL) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process_id, number)


def plain(printed: bytes | bytearray) -> str:
    return _COLOURS.sub("", printed.decode(errors="replace")).strip()


class Run:
    def __init__(
        self, argv: list[str], folder: Path | None, stopped: threading.Event, variables: dict[str, str]
    ) -> None:
        self._argv, self._folder, self._stopped, self._variables = argv, folder, stopped, variables
        # Both are complete once `output` has ended.
        self.status = 0
        self.end_of_stderr = b""

    def output(self) -> Generator[bytes, None, None]:
        """Starts the program. A stop ends it, and so does closing this generator."""
        try:
            process = subprocess.Popen(
                self._argv,
                cwd=self._folder,
                # opencode believes this variable over its real folder.
                env={**os.environ, **self._variables, "PWD": str(Path(self._folder or ".").absolute())},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise BrainError(f"cannot start {Path(self._argv[0]).name}: {error.strerror}") from None
        with process, selectors.DefaultSelector() as selector:
            assert process.stdout and process.stderr
            selector.register(process.stdout, selectors.EVENT_READ)
            selector.register(process.stderr, selectors.EVENT_READ)
            try:
                # A child that it leaves behind may hold the pipes, so their end is not waited for.
                while not self._stopped.is_set():
                    has_exited = process.poll() is not None
                    ready = selector.select(0 if has_exited else _POLL_SECONDS)
                    if has_exited and not ready:
                        break
                    for key, _ in ready:
                        if not (data := os.read(key.fd, 65536)):
                            selector.unregister(key.fileobj)
                        elif key.fileobj is process.stderr:
                            self.end_of_stderr = (self.end_of_stderr + data)[-1000:]
                        else:
                            yield data
            finally:
                if process.poll() is None or self._stopped.is_set():
                    end_group(process.pid, signal.SIGTERM)
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(_GRACE_SECONDS)
                    end_group(process.pid)
        self.status = process.returncode
