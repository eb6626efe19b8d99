"""Closing the terminal that a command runs in."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.peers.embody import PROGRAM
from tests.peers.spy import Spy
from tests.peers.strips import Wled
from tests.peers.waiting import wait_until

WAITER = """
import os, pathlib, signal, sys
from embody_mqtt.cli.terminal import tell, until_stopped, wait_for_ever
with until_stopped():
    try:
        pathlib.Path("ready").write_text(repr(signal.getsignal(signal.SIGHUP)))
        wait_for_ever()
    finally:
        for number in (signal.SIGHUP, signal.SIGTERM):
            signal.raise_signal(number)
        tell("goodbye", "to nobody")
        print("goodbye", file=sys.stderr)
        pathlib.Path("unwound").touch()
"""


@contextmanager
def on_a_terminal(*argv, folder):
    """Yields the process, and the end of its terminal that a window would hold."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        ["setsid", "--ctty", *argv], stdin=theirs, stdout=theirs, stderr=theirs, cwd=folder
    )
    os.close(theirs)
    with process, os.fdopen(ours, "rb") as window:
        try:
            yield process, window
        finally:
            process.kill()


def written(path):
    return wait_until(lambda: path.exists() and path.read_text().strip(), 60)


def test_run_darkens_the_leds_and_ends_the_brains_program(mosquitto, tmp_path):
    with Wled() as wled, Spy(mosquitto.port) as spy:
        (tmp_path / "config.yaml").write_text(
            f"mqtt: {{url: '{mosquitto.url}'}}\n"
            "agent: {trust_anonymous_broker: true}\n"
            f"leds: {{backend: wled, host: 127.0.0.1, port: {wled.port}, count: 3}}\n"
            "brain: {name: command, command: [sh, -c, 'echo $$ > pid; exec sleep 60', '{text}']}"
        )
        argv = ("env", "--default-signal=HUP", PROGRAM, "run", "--only", "leds", "--config", "config.yaml")
        dark = [(0, 0, 0)] * 3
        with on_a_terminal(*argv, folder=tmp_path) as (process, window):
            spy.wait_for_agent()
            spy.ask("think")
            stat = Path(f"/proc/{written(tmp_path / 'pid')}/stat")
            wait_until(lambda: wled.frames and wled.frames[-1] != dark, 30)
            window.close()
            assert process.wait(30) == 0
        wait_until(lambda: wled.frames[-1] == dark)
        wait_until(lambda: not stat.exists() or " Z " in stat.read_text())


def test_neither_printing_nor_another_signal_cuts_the_goodbye_short(tmp_path):
    argv = ("env", "--default-signal=HUP", sys.executable, "-c", WAITER)
    with on_a_terminal(*argv, folder=tmp_path) as (process, window):
        written(tmp_path / "ready")
        window.close()
        assert process.wait(30) == 0 and (tmp_path / "unwound").exists()


def test_nohup_is_respected(tmp_path):
    with on_a_terminal("nohup", sys.executable, "-c", WAITER, folder=tmp_path):
        assert written(tmp_path / "ready") == repr(signal.SIG_IGN)
