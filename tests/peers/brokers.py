"""Real brokers on loopback, each in a process of its own, so that a test can kill or freeze it."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from itertools import cycle

from tests.peers.waiting import wait_until

RUN_EMBEDDED = """
import signal, sys
from embody_mqtt.broker import EmbeddedBroker
with EmbeddedBroker(int(sys.argv[1])):
    signal.pause()
"""


# Each test process has a range of its own, below the ports that the system hands out. So a port stays free
# while its server is down.
def _claim_range():
    """Its first port stays bound as long as this process lives, which tells the others that it is taken."""
    for first in range(20_000, 32_000, 250):
        with suppress(OSError):
            _CLAIM.bind(("127.0.0.1", first))
            return range(first + 1, first + 250)
    raise OSError("every range of test ports is taken")


_CLAIM = socket.socket()
_PORTS = cycle(_claim_range())


def free_port():
    for port in _PORTS:
        with socket.socket() as probe, suppress(OSError):
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(("127.0.0.1", port))
            return port
    return None


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def mosquitto_program():
    program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin:/usr/local/sbin")
    assert program, "Mosquitto is not installed; ./scripts/test installs it"
    return program


class Broker:
    def __init__(self, argv, port):
        self.argv, self.port = argv, port
        self.url = f"mqtt://127.0.0.1:{port}"
        self.process = None

    @classmethod
    def mosquitto(cls, folder, settings="allow_anonymous true"):
        port = free_port()
        conf = folder / f"mosquitto-{port}.conf"
        conf.write_text(f"set_tcp_nodelay true\nlistener {port} 127.0.0.1\n{settings}\n")
        return cls([mosquitto_program(), "-c", str(conf)], port)

    @classmethod
    def embedded(cls):
        port = free_port()
        return cls([sys.executable, "-c", RUN_EMBEDDED, str(port)], port)

    def start(self):
        self.process = subprocess.Popen(self.argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_until(lambda: is_listening(self.port), timeout=30)
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()
