"""What `embody run` costs without a voice: to start, at rest, to stop, and under ten times the usual load.

python -m benchmarks.footprint
"""

import json
import os
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from benchmarks.measure import BareClient, Scorecard
from tests.peers.brokers import Broker, free_port, is_listening
from tests.peers.embody import PROGRAM, Serving
from tests.peers.waiting import wait_until

BARE = """
import asyncio, sys, threading
from amqtt.broker import Broker
from flask import Flask
async def broker():
    listeners = {"default": {"type": "tcp", "bind": "127.0.0.1:18830"}}
    await Broker({"listeners": listeners, "plugins": {}}).start()
    await asyncio.Event().wait()
threading.Thread(target=lambda: asyncio.run(broker()), daemon=True).start()
app = Flask("bare")
app.get("/")(lambda: "hello")
app.run("127.0.0.1", int(sys.argv[1]))
"""
NO_VOICE = ("run", "--only", "face,leds,controls")
PREFIX = "embody/assistant/"
STARTS = 31
CROWD, EVENTS, BATCH = 20, 100_000, 100


def usage(process: subprocess.Popen[str]) -> tuple[float, float]:
    """Seconds of processor time, its children's included, and megabytes in memory."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
    return sum(map(int, fields[13:17])) / os.sysconf("SC_CLK_TCK"), int(fields[23]) * os.sysconf(
        "SC_PAGE_SIZE"
    ) / 1e6


def get(port: int, path: str) -> socket.socket:
    connection = socket.create_connection(("127.0.0.1", port))
    connection.sendall(f"GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n".encode())
    connection.recv(1)
    return connection


def first_answer(*argv: str, path: str = "/", with_broker: bool = False) -> float:
    port, began = free_port(), time.perf_counter()
    with subprocess.Popen(
        [*argv, str(port)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        wait_until(lambda: is_listening(port) and (not with_broker or is_listening(18830)), 30)
        get(port, path).close()
        seconds = time.perf_counter() - began
        process.kill()
    return seconds


def measure_life(card: Scorecard) -> None:
    ours = partial(first_answer, PROGRAM, *NO_VOICE, "--port")
    rounds = [
        (ours(), first_answer(sys.executable, "-c", BARE, with_broker=True), ours(path="/state.json"))
        for _ in range(STARTS)
    ]
    page, bare, state = map(statistics.median, zip(*rounds, strict=True))
    detail = f"{page:.2f} / {bare:.2f} s; the first state after {state:.2f} s"
    card.at_most("first page / bare Flask and amqtt", page / bare, 1.5, detail)
    with Serving(*NO_VOICE) as run:
        time.sleep(2)
        before, _ = usage(run.process)
        time.sleep(20)
        after, megabytes = usage(run.process)
        card.at_most("% of a core at rest", (after - before) / 20 * 100, 1)
        card.at_most("MB at rest", megabytes, 100)
        began = time.perf_counter()
        run.stop(signal.SIGINT)
        card.at_most("seconds from Ctrl-C to exit", time.perf_counter() - began, 2)


def drain(connection: socket.socket) -> None:
    with suppress(OSError):
        while connection.recv(1 << 16):
            pass


def measure_load(card: Scorecard, folder: Path) -> None:
    with ExitStack() as stack:
        broker = stack.enter_context(Broker.mosquitto(folder))
        run = stack.enter_context(Serving(*NO_VOICE, url=broker.url))
        crowd = stack.enter_context(BareClient(broker.port, PREFIX + "errors"))
        for _ in range(CROWD):
            threading.Thread(
                target=drain, args=(stack.enter_context(get(run.port, "/events")),), daemon=True
            ).start()
        marks = [usage(run.process)]
        for event in range(1, EVENTS + 1):
            number, turn = event % (2 * CROWD), event // (2 * CROWD)
            agent = {"kind": "agent", "state": "working", "tool": f"tool_{turn}"}
            node = {"kind": "node", "node": f"room{number}", "abilities": ["light"]}
            report = (agent if number < CROWD else node) | {"ready": True, "stamp": event}
            crowd.paho.publish(f"{PREFIX}members/m{number:02}", json.dumps(report))
            if event % BATCH == 0:
                # Its refusal shows that `run` has dealt with all that came before.
                crowd.paho.publish(PREFIX + "cmd/unknown", "x")
                crowd.arrivals.get(timeout=60)
            if event % (EVENTS // 10) == 0:
                marks.append(usage(run.process))
    first, whole = marks[1][0] - marks[0][0], marks[-1][0] - marks[0][0]
    card.at_most("time for 10 times the events", whole / first, 12, f"{whole:.1f} / {first:.1f} s")
    card.at_most(
        "MB of growth after the first tenth", marks[-1][1] - marks[1][1], 2, f"from {marks[1][1]:.0f}"
    )


def main() -> int:
    card = Scorecard()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(XDG_CONFIG_HOME=folder, XDG_STATE_HOME=folder)
        measure_life(card)
        measure_load(card, Path(folder))
    return card.exit_code


if __name__ == "__main__":
    raise SystemExit(main())
