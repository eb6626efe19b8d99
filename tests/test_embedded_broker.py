import os
import socket
import subprocess
import sys
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from paho.mqtt.client import CallbackAPIVersion, Client, MQTTv5, MQTTv31

from embody_mqtt.broker import EmbeddedBroker, SharedBroker, connection
from embody_mqtt.errors import BrokerError
from tests.peers.brokers import free_port, is_listening
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until


def test_it_routes_and_retains_and_frees_its_port_with_clients_connected(caplog):
    port = free_port()
    for _ in range(2):
        with EmbeddedBroker(port), Spy(port) as spy:
            assert spy.retained() == {}
            spy.send("state", "idle", retain=True)
            assert spy.retained() == {"state": "idle"}
            silent = socket.create_connection(("127.0.0.1", port), timeout=10)
            spy.send("mood", "happy")
            spy.wait("mood", "happy")
        with silent:
            assert silent.recv(1) == b""
        assert not is_listening(port)
        assert "embody-broker" not in [thread.name for thread in threading.enumerate()]
    assert caplog.messages == []


def test_a_newcomer_gets_only_what_it_subscribes_to():
    port = free_port()
    with EmbeddedBroker(port), Spy(port) as spy:
        spy.send("state", "idle", retain=True)
        spy.send("nodes/desk/status", "online", retain=True)
        with Spy(port, "embody/assistant/nodes/") as newcomer:
            spy.send("nodes/last", "word")
            newcomer.wait("last", "word")
        assert newcomer.messages == [("desk/status", "online"), ("last", "word")]


def test_it_listens_on_loopback_alone_and_sends_without_delay():
    port = free_port()
    with EmbeddedBroker(port), Spy(port):
        ours = [each for each in _own_tcp_sockets() if each[0][1] == port]
    assert {address for address, _, _ in ours} == {("127.0.0.1", port)}
    assert [no_delay for _, listening, no_delay in ours if not listening] == [True]


def test_a_stranger_on_the_port_neither_stops_it_nor_fills_the_log(caplog):
    port = free_port()
    with EmbeddedBroker(port), Spy(port) as spy:
        with socket.create_connection(("127.0.0.1", port)) as browser:
            browser.sendall(b"GET / HTTP/1.1\r\n\r\n")
        spy.send("mood", "happy")
        spy.wait("mood", "happy")
    assert caplog.messages == []


def test_a_taken_port_is_one_line(caplog):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        with pytest.raises(BrokerError, match=rf"^port {port} is taken; .*$"), EmbeddedBroker(port):
            pass
    assert caplog.messages == []


@pytest.fixture
def spy():
    with EmbeddedBroker(free_port()) as broker, Spy(broker.port, "seen/") as spy:
        yield spy


def test_the_largest_packet_is_mosquittos_and_a_larger_one_is_refused_unread(spy, caplog):
    limit = connection.MAX_PACKET_BYTES
    assert f"max_packet_size {limit}\n" in (Path(__file__).parents[1] / "mosquitto/embody.conf").read_text()
    largest = _publish("seen/big", b"x" * (limit - 15))
    assert len(largest) == limit
    with _join(spy.port) as client:
        client.sendall(largest)
        wait_until(lambda: spy.latest("big"))
    for length in (limit - 4, 100_000_000):
        with _join(spy.port) as client:
            client.sendall(b"\x30" + _length(length))
            assert client.recv(1) == b""
    assert caplog.messages == ["the embedded broker dropped a client that sent a packet of more than 4 MiB"]


@pytest.mark.parametrize(("qos", "reads"), [(0, False), (1, False), (1, True), (2, True)])
def test_a_stalled_subscriber_is_dropped_and_costs_little(spy, caplog, qos, reads):
    message = _publish("flood", b"x" * 2**20)
    with _join(spy.port, will="stalled") as stalled, _join(spy.port) as sender, ThreadPoolExecutor() as pool:
        stalled.sendall(_packet(0x82, b"\0\1" + _text("flood") + bytes([qos])))
        assert stalled.recv(5)[0] == 0x90
        if reads:
            pool.submit(_read_to_end, stalled)
        tracemalloc.start()
        try:
            for _ in range(100):
                sender.sendall(message)
            sender.sendall(_publish("seen/last", b"word"))
            spy.wait("last", "word")
            peak = tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()
        spy.wait("stalled", "gone")
    assert peak < 60 * 2**20
    assert caplog.messages == ["the embedded broker dropped a client that fell more than 16 MiB behind"]


def test_a_burst_arrives_whole_and_in_order_though_its_sender_leaves_at_once(spy):
    numbers = [str(number) for number in range(1000)]
    with _join(spy.port, will="sender") as sender:
        sender.sendall(b"".join(_publish("seen/n", each.encode()) for each in numbers) + b"\xe0\0")
    spy.wait("n", numbers[-1], timeout=30)
    spy.send("last", "word")
    spy.wait("last", "word")
    assert spy.all("n") == numbers and spy.all("sender") == []


def test_silence_ends_a_connection_and_sends_its_will(spy, monkeypatch):
    with ExitStack() as stack:
        began = time.monotonic()
        stack.enter_context(_join(spy.port, keep_alive=0, will="timeless"))
        pinging = stack.enter_context(_join(spy.port, keep_alive=1, will="pinging"))
        stack.enter_context(_join(spy.port, keep_alive=1, will="frozen"))
        stack.enter_context(_join(spy.port, keep_alive=1, will="halfway")).sendall(b"\x30\x09\0")
        monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.2)
        mute = stack.enter_context(socket.create_connection(("127.0.0.1", spy.port), timeout=10))

        def only_the_silent_have_gone():
            pinging.sendall(b"\xc0\0")
            assert pinging.recv(2) == b"\xd0\0"
            return dict(spy.messages) == {"frozen": "gone", "halfway": "gone"}

        wait_until(only_the_silent_have_gone)
        assert time.monotonic() - began >= 1.5
        assert mute.recv(1) == b""


@pytest.mark.parametrize("bad", [b"\x30\x03\0\1$", b"\x30\x03\0\x09a", b"\x30\xff\xff\xff\xff"])
def test_a_malformed_packet_ends_the_connection_and_sends_its_will(spy, bad):
    with _join(spy.port, will="client") as client:
        client.sendall(bad)
        assert client.recv(1) == b""
        spy.wait("client", "gone")


@pytest.mark.parametrize("version", [MQTTv5, MQTTv31])
def test_another_version_of_mqtt_is_refused_with_the_reason(spy, version, caplog):
    answers = []
    client = Client(CallbackAPIVersion.VERSION2, "other", protocol=version)
    client.on_connect = lambda _, __, ___, reason, ____: answers.append(str(reason))
    client.connect("127.0.0.1", spy.port)
    wait_until(lambda: client.loop(0.1) is not None and answers)
    assert answers == ["Unsupported protocol version"]
    assert "use Mosquitto" in caplog.text


def test_at_the_descriptor_limit_it_says_one_line_serves_on_and_recovers(tmp_path):
    port, log = free_port(), tmp_path / "log"
    script = f"""
import logging, resource, sys
from embody_mqtt.broker import EmbeddedBroker
with EmbeddedBroker({port}):
    logging.basicConfig(level=logging.DEBUG, filename={str(log)!r})
    resource.setrlimit(resource.RLIMIT_NOFILE, (20, 20))
    print(flush=True)
    sys.stdin.read()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=-1, stdout=-1) as process:
        process.stdout.readline()
        with Spy(port) as spy, ExitStack() as crowd:
            for _ in range(40):
                crowd.enter_context(socket.create_connection(("127.0.0.1", port)))
            wait_until(log.read_text)
            # Long enough for several more tries.
            time.sleep(1)
            spy.send("mood", "happy")
            spy.wait("mood", "happy")
        _join(port).close()
    [line] = log.read_text().splitlines()
    assert "Too many open files" in line


def test_of_many_that_share_the_port_one_serves_until_the_last_leaves(caplog):
    port = free_port()
    with ThreadPoolExecutor(4) as pool:
        sharers = list(pool.map(lambda _: SharedBroker(port).__enter__(), range(4)))
    try:
        while sharers:
            [owner] = wait_until(lambda: [each for each in sharers if not each.is_borrowed])
            _join(port).close()
            sharers.remove(owner)
            owner.__exit__()
    finally:
        for each in sharers:
            each.__exit__()
    assert not is_listening(port)
    assert all("trying again" in each for each in caplog.messages)


def test_a_borrower_does_not_load_amqtt_and_leaves_the_broker_running(spy):
    script = f"""
import sys
from embody_mqtt.broker import SharedBroker
with SharedBroker({spy.port}) as broker:
    assert broker.is_borrowed and "amqtt" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert is_listening(spy.port)


def _length(number):
    rest, digit = divmod(number, 128)
    return bytes([digit | 128]) + _length(rest) if rest else bytes([digit])


def _packet(kind, body):
    return bytes([kind]) + _length(len(body)) + body


def _text(text):
    return len(text).to_bytes(2) + text.encode()


def _publish(topic, payload):
    return _packet(0x30, _text(topic) + payload)


def _join(port, keep_alive=60, will=None):
    """A client that does only what the test tells it to."""
    client = socket.create_connection(("127.0.0.1", port), timeout=20)
    head = _text("MQTT") + bytes([4, 6 if will else 2, 0, keep_alive]) + _text(os.urandom(4).hex())
    client.sendall(_packet(0x10, head + (_text(f"seen/{will}") + _text("gone") if will else b"")))
    assert client.recv(4) == b"\x20\2\0\0"
    return client


def _read_to_end(client):
    with suppress(OSError):
        while client.recv(2**20):
            pass


def _own_tcp_sockets():
    for descriptor in Path("/dev/fd").iterdir():
        if descriptor.is_socket():
            with socket.fromfd(int(descriptor.name), socket.AF_INET, socket.SOCK_STREAM) as each:
                if isinstance(address := each.getsockname(), tuple) and address[1]:
                    listening = each.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)
                    yield address, listening, bool(each.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY))
