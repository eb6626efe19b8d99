"""What waiting for the wake word costs a whole process, through a real PulseAudio, in a room with talk."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.measure import Scorecard
from tests.peers.brokers import Broker
from tests.peers.listening_node import clip, listening_node
from tests.peers.sound import RATE, SoundServer
from tests.peers.spy import Spy

SECONDS = 15


def cpu_seconds(pid: int) -> float:
    """Its own, and that of the programs that it ran."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def share_of_a_core(pid: int, talk: Callable[[np.ndarray], object]) -> float:
    began, used = time.monotonic(), cpu_seconds(pid)
    talk(np.resize(clip("what_time_is_it"), SECONDS * RATE))
    return 100 * (cpu_seconds(pid) - used) / (time.monotonic() - began)


def talk_unhurried(sound: SoundServer, samples: np.ndarray) -> None:
    """Leaves the size of the server's chunks to the node. `say` forces tiny ones on every client."""
    argv = ["pacat", "--device=room", "--raw", "--format=float32le", f"--rate={RATE}", "--channels=1"]
    env = {**os.environ, **sound.env}
    subprocess.run([*argv, "--latency-msec=500"], input=samples.tobytes(), env=env, check=True)


def measure(engine: str) -> tuple[float, float]:
    """The share of a core, with the server at rest and with it hurried."""
    wakeword = {"enabled": True, "engine": engine}
    waiting = {"node": {"id": "den"}, "persona": {"wake_word": "hey jarvis"}, "wakeword": wakeword}
    with (
        tempfile.TemporaryDirectory() as folder,
        Broker.mosquitto(Path(folder)) as broker,
        Spy(broker.port) as spy,
        SoundServer() as sound,
        listening_node(sound, broker.url, **waiting) as node,
    ):
        spy.wait_json("nodes/den/settings", 300, listening=False)
        time.sleep(2)
        share = share_of_a_core(node.pid, partial(talk_unhurried, sound))
        hurried = share_of_a_core(node.pid, sound.say)
        # A node that had gone deaf would be cheap too.
        sound.say(clip("hey_jarvis"))
        spy.wait_json("event", event_type="wake")
    return share, hurried


def main() -> int:
    share, hurried = measure("microwakeword")
    open_share, open_hurried = measure("openwakeword")
    card = Scorecard()
    card.at_most("waiting for the wake word, % of a core", share, 3)
    print(f"the same while another program holds the server at 10 ms of latency: {hurried:.1f}")
    print(
        f"with openWakeWord, whose bundled models are CC BY-NC-SA 4.0: {open_share:.1f}, "
        f"or {open_share / share:.1f} times as much; at 10 ms of latency: {open_hurried:.1f}"
    )
    return card.exit_code


if __name__ == "__main__":
    sys.exit(main())
