"""What a hook costs Hermes, and how soon the face hears of it.

    python -m benchmarks.spine

The plugin's own hooks, real Mosquitto, and `embody run` in a process of its own.
"""

import http.client
import itertools
import os
import signal
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue

from benchmarks.measure import BareClient, Scorecard, bare_hop, interleaved_medians
from embody_mqtt_hermes.inbox import Inbox
from embody_mqtt_hermes.plugin import Plugin
from tests.peers.brokers import Broker
from tests.peers.embody import Serving

ROUNDS = 400


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def tool_hooks(inbox: Inbox) -> Callable[[], None]:
    """Each call starts or ends a tool, and so changes the state."""
    inbox.hook("pre_llm_call")(turn_id="turn", session_id="session", platform="cli")
    hooks = itertools.cycle([inbox.hook("pre_tool_call"), inbox.hook("post_tool_call")])
    return lambda: next(hooks)(turn_id="turn", tool_call_id="call", tool_name="terminal", args={})


def frames_of(port: int) -> SimpleQueue[float]:
    arrivals: SimpleQueue[float] = SimpleQueue()
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("GET", "/events")

    def read() -> None:
        for line in connection.getresponse():
            if b'"state"' in line:
                arrivals.put(time.perf_counter())

    threading.Thread(target=read, daemon=True).start()
    return arrivals


def measure_latency(card: Scorecard, broker: Broker, hook: Callable[[], None]) -> None:
    with (
        Serving("run", "--only", "face", url=broker.url) as run,
        BareClient(broker.port) as sender,
        BareClient(broker.port, "bare") as receiver,
    ):
        frames = frames_of(run.port)
        time.sleep(2)
        while not frames.empty():
            frames.get()

        def hook_to_frame() -> float:
            began = time.perf_counter()
            hook()
            return frames.get(timeout=10) - began

        trials = {"ours": hook_to_frame, "bare": lambda: bare_hop(sender, receiver, "bare")}
        ours, bare = interleaved_medians(trials, ROUNDS).values()
    card.at_most("hook to SSE frame / bare hop", ours / bare, 4, f"{ours * 1e3:.2f} / {bare * 1e3:.2f} ms")


def measure_cost(card: Scorecard, case: str, hook: Callable[[], None], bare: BareClient) -> None:
    trials = {"ours": lambda: timed(hook), "bare": lambda: timed(lambda: bare.paho.publish("a", "working"))}
    ours, publish = interleaved_medians(trials, ROUNDS).values()
    detail = f"{ours * 1e6:.0f} / {publish * 1e6:.0f} µs"
    card.at_most(f"hook / connected publish(), {case}", ours / publish, 1, detail)


def main() -> int:
    card = Scorecard()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (
            Broker.mosquitto(folder) as ours,
            Broker.mosquitto(folder) as other,
            BareClient(other.port) as bare,
        ):
            os.environ.update(EMBODY_MQTT_URL=ours.url, XDG_CONFIG_HOME=name, XDG_STATE_HOME=name)
            inbox = Inbox()
            body = Plugin(folder, inbox)
            hook = tool_hooks(inbox)
            measure_latency(card, ours, hook)
            measure_cost(card, "broker up", hook, bare)
            ours.process.send_signal(signal.SIGSTOP)
            measure_cost(card, "broker frozen", hook, bare)
            ours.kill()
            measure_cost(card, "broker down", hook, bare)
            body.close()
    return card.exit_code


if __name__ == "__main__":
    raise SystemExit(main())
