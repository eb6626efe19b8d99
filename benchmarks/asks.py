"""How long the plugin takes to hand an ask to Hermes, and Hermes's text to `reply`.

    python -m benchmarks.asks

On Linux, `perf_counter` is one clock for every process.
"""

import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.measure import BareClient, Scorecard, bare_hop
from tests.peers.brokers import Broker
from tests.peers.hermes import Hermes
from tests.peers.spy import Spy

ROUNDS = 200
PREFIX = "embody/assistant/"


def one_ask(asker: BareClient) -> tuple[float, float]:
    began = time.perf_counter()
    asker.paho.publish(PREFIX + "cmd/ask", "hello")
    while True:
        arrived, payload = asker.arrivals.get(timeout=10)
        reply = json.loads(payload)
        if reply["text"]:
            handed_over, written = map(float, reply["text"].split())
            times = handed_over - began, arrived - written
        if reply["final"]:
            return times


def measure(port: int) -> list[float]:
    rows = []
    with BareClient(port, PREFIX + "reply") as asker, BareClient(port, "bare") as receiver:
        for _ in range(ROUNDS):
            time.sleep(0.02)
            hop = bare_hop(asker, receiver, "bare")
            time.sleep(0.02)
            rows.append((hop, *one_ask(asker)))
    return [statistics.median(column) for column in zip(*rows, strict=True)]


def main() -> int:
    with (
        tempfile.TemporaryDirectory() as folder,
        Broker.mosquitto(Path(folder)) as broker,
        Hermes(Path(folder), broker.url) as hermes,
    ):
        hermes.install(agent={"trust_anonymous_broker": True})
        argv = [hermes.program.with_name("python"), "-P", Path(__file__).with_name("asks_in_hermes.py")]
        with subprocess.Popen(argv, env=hermes.env) as far_end:
            try:
                with Spy(broker.port) as spy:
                    spy.wait_for_agent()
                bare, inward, outward = measure(broker.port)
            finally:
                far_end.kill()
    card = Scorecard()
    for name, ours in (("cmd/ask to Hermes's handle_message", inward), ("Hermes's text to reply", outward)):
        card.at_most(f"{name} / bare hop", ours / bare, 3, f"{ours * 1e3:.2f} / {bare * 1e3:.2f} ms")
    return card.exit_code


if __name__ == "__main__":
    raise SystemExit(main())
