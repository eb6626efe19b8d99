"""The real `embody` command, in a process of its own."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from tests.peers.brokers import free_port
from tests.peers.waiting import wait_until

PROGRAM = str(Path(sys.executable).with_name("embody"))


def _environment(url, env):
    return {**os.environ, **({"EMBODY_MQTT_URL": url} if url else {}), **(env or {})}


def embody(*arguments, url=None, env=None):
    """Run a command to its end."""
    argv = [PROGRAM, *map(str, arguments)]
    return subprocess.run(
        argv, env=_environment(url, env), stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=90
    )


def refusal(*arguments, **options):
    """Run a command that must fail with one line, and return the line."""
    done = embody(*arguments, **options)
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1, done
    return done.stderr


class Running:
    """A command that keeps running. `output` is all that it has printed, on either stream."""

    def __init__(self, *arguments, url=None, env=None):
        self.output = ""
        self.process = subprocess.Popen(
            [PROGRAM, *map(str, arguments)],
            env=_environment(url, env),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            self.output += line

    def wait_for(self, text, timeout=60):
        wait_until(lambda: text in self.output or not self._reader.is_alive(), timeout, lambda: self.output)
        assert text in self.output, self.output

    def type(self, line):
        print(line, file=self.process.stdin, flush=True)

    def stop(self, number=signal.SIGTERM):
        """Returns the exit status."""
        self.process.send_signal(number)
        self.process.wait(20)
        self._reader.join(5)
        return self.process.returncode

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)


class Serving(Running):
    """`embody run` or `embody demo` on a free port. Entering it waits until the face is up."""

    def __init__(self, command="run", *arguments, port=None, **options):
        self.port = port or free_port()
        self.address = f"http://127.0.0.1:{self.port}"
        super().__init__(command, "--port", self.port, *arguments, **options)

    def __enter__(self):
        try:
            self.wait_for(f":{self.port}/")
        except BaseException:
            self.__exit__()
            raise
        return self
