"""What the benchmarks share: the bare baselines, and how a figure is set beside its target."""

import socket
import statistics
import time
from collections.abc import Callable, Mapping
from queue import SimpleQueue
from typing import Self

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion


class Scorecard:
    def __init__(self) -> None:
        self.has_missed = False

    def at_most(self, name: str, figure: float, target: float, detail: str = "") -> None:
        self._note(name, figure, f"at most {target:g}", figure <= target, detail)

    def at_least(self, name: str, figure: float, target: float, detail: str = "") -> None:
        self._note(name, figure, f"at least {target:g}", figure >= target, detail)

    def _note(self, name: str, figure: float, target: str, is_met: bool, detail: str) -> None:
        self.has_missed |= not is_met
        print(f"{'met   ' if is_met else 'MISSED'} {name}: {figure:.3g} ({target}) {detail}", flush=True)

    @property
    def exit_code(self) -> int:
        return int(self.has_missed)


class BareClient:
    """paho as anyone would use it. `arrivals` gets the time and payload of each message on `topic`."""

    def __init__(self, port: int, topic: str = "bare/unused") -> None:
        self.arrivals: SimpleQueue[tuple[float, bytes]] = SimpleQueue()
        subscribed: SimpleQueue[bool] = SimpleQueue()
        self.paho = Client(CallbackAPIVersion.VERSION2)
        self.paho.on_socket_open = lambda _, __, connection: connection.setsockopt(
            socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
        )
        self.paho.on_message = lambda _, __, heard: self.arrivals.put((time.perf_counter(), heard.payload))
        self.paho.on_subscribe = lambda *_: subscribed.put(True)
        self.paho.connect("127.0.0.1", port)
        self.paho.loop_start()
        self.paho.subscribe(topic)
        subscribed.get(timeout=10)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.paho.disconnect()
        self.paho.loop_stop()


def bare_hop(sender: BareClient, receiver: BareClient, topic: str) -> float:
    began = time.perf_counter()
    sender.paho.publish(topic, "working")
    return receiver.arrivals.get(timeout=10)[0] - began


def interleaved_medians(
    trials: Mapping[str, Callable[[], float]], rounds: int, rest: float = 0.005
) -> dict[str, float]:
    """Taking turns, every trial meets the same load. The rest lets threads fall asleep, as in real use."""
    samples: dict[str, list[float]] = {name: [] for name in trials}
    for _ in range(rounds):
        for name, trial in trials.items():
            time.sleep(rest)
            samples[name].append(trial())
    return {name: statistics.median(taken) for name, taken in samples.items()}
