"""What the LEDs cost, and how soon they follow: python -m benchmarks.leds

The real driver, down to the system call, behind real Mosquitto.
"""

import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.measure import BareClient, Scorecard
from embody_mqtt.node.leds.strip import Strip
from embody_mqtt.node.node import Node
from embody_mqtt.node.saved import SavedSettings
from tests.peers.brokers import Broker
from tests.peers.members import member
from tests.peers.strips import spi_wire
from tests.peers.waiting import wait_until

FPS = 60
SECONDS = 10
STATE = "embody/assistant/cmd/state"


def main() -> int:
    card = Scorecard()
    with (
        tempfile.TemporaryDirectory() as folder,
        Broker.mosquitto(Path(folder)) as broker,
        spi_wire() as wire,
    ):
        device = Path(folder, "spi")
        device.touch()
        still = {"working": {"style": "solid"}, "waiting": {"style": "solid"}}
        node = Node(member(broker.url, config={"leds": {"device": device, "fps": FPS, "states": still}}))
        with Strip(node, SavedSettings(None)), node.member, BareClient(broker.port) as sender:
            wait_until(lambda: node.member.seen)
            frames = []
            for state in ("working", "waiting") * 10:
                time.sleep(0.45)
                shown, sent = wire[-1][1], time.perf_counter()
                sender.paho.publish(STATE, state)
                time.sleep(0.05)
                frames.append(FPS * (next(at for at, data, _ in wire if at > sent and data != shown) - sent))
            card.at_most(
                "frames from cmd/state to the wire", statistics.median(frames), 1, f"worst {max(frames):.2f}"
            )

            for state, name in (("working", "still"), ("thinking", "moving")):
                sender.paho.publish(STATE, state)
                time.sleep(2)
                written, began = len(wire), time.process_time()
                time.sleep(SECONDS)
                rate, cost = (len(wire) - written) / SECONDS, (time.process_time() - began) / SECONDS
                if name == "still":
                    card.at_most("writes a second of a still frame", rate, 2)
                else:
                    card.at_most("% of a core", 100 * cost, 2, f"at {rate:.1f} frames a second")
    return card.exit_code


if __name__ == "__main__":
    raise SystemExit(main())
