"""Real brokers on loopback, each in a process of its own, so that a test can kill or freeze it."""

import os
import shutil
import socket
import subprocess
import sys

from tests.peers.waiting import wait_until

RUN_EMBEDDED = """
import signal, sys
from embody_mqtt.broker import EmbeddedBroker
with EmbeddedBroker(int(sys.argv[1])):
    signal.pause()
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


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
