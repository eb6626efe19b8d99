"""What `embody run` costs without a voice: to start, at rest, to stop, and under ten times the usual load.

python -m benchmarks.footprint [--only-start] [--starts N]
"""

import argparse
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
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from benchmarks.measure import BareClient, Scorecard
from embody_mqtt.config.mqtt import EMBEDDED_PORT
from tests.peers.brokers import Broker, free_port, is_listening
from tests.peers.embody import PROGRAM, Serving
from tests.peers.waiting import wait_until

BARE = """
import asyncio, sys, threading
from amqtt.broker import Broker
from flask import Flask
async def broker():
    listeners = {"default": {"type": "tcp", "bind": f"127.0.0.1:{sys.argv[1]}"}}
    await Broker({"listeners": listeners, "plugins": {}}).start()
    await asyncio.Event().wait()
threading.Thread(target=lambda: asyncio.run(broker()), daemon=True).start()
app = Flask("bare")
app.get("/")(lambda: "hello")
app.run("127.0.0.1", int(sys.argv[2]))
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


def body(port: int, path: str) -> bytes:
    with get(port, path) as connection, connection.makefile("rb") as answer:
        return answer.read().partition(b"\r\n\r\n")[2]


def has_page(port: int) -> bool:
    return is_listening(port) and bool(body(port, "/"))


def has_broker(_port: int) -> bool:
    return is_listening(EMBEDDED_PORT)


def has_true_state(port: int) -> bool:
    """Until the relay has heard from the broker, it says `lost`."""
    return bool(json.loads(body(port, "/state.json"))["state"] != "lost")


def seconds_until(argv: list[str], *milestones: Callable[[int], bool]) -> list[float]:
    """From the launch to each milestone in turn. The page's port is added to `argv`."""
    port, began, times = free_port(), time.perf_counter(), []
    with subprocess.Popen([*argv, str(port)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        try:
            for is_reached in milestones:
                wait_until(partial(is_reached, port), 30)
                times.append(time.perf_counter() - began)
        finally:
            run.kill()
    return times


def measure_start(card: Scorecard, starts: int) -> None:
    rounds = [
        (
            *seconds_until([PROGRAM, *NO_VOICE, "--port"], has_page, has_true_state),
            seconds_until([sys.executable, "-c", BARE, str(EMBEDDED_PORT)], has_page, has_broker)[-1],
        )
        for _ in range(starts)
    ]
    page, state, bare = map(statistics.median, zip(*rounds, strict=True))
    detail = f"{state:.2f} / {bare:.2f} s; the page alone after {page:.2f} s"
    card.at_most("first true state / bare Flask and amqtt", state / bare, 1.5, detail)


def measure_life(card: Scorecard) -> None:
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
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only-start", action="store_true", help="measure nothing but the start")
    parser.add_argument("--starts", type=int, default=STARTS, help="how often to start each side")
    given = parser.parse_args()
    if is_listening(EMBEDDED_PORT):
        parser.error(f"the embedded broker's port, {EMBEDDED_PORT}, is in use; stop what uses it")
    card = Scorecard()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(XDG_CONFIG_HOME=folder, XDG_STATE_HOME=folder)
        measure_start(card, given.starts)
        if not given.only_start:
            measure_life(card)
            measure_load(card, Path(folder))
    return card.exit_code


if __name__ == "__main__":
    raise SystemExit(main())
