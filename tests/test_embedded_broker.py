import socket
import threading
from pathlib import Path

import pytest

from embody_mqtt.broker import EmbeddedBroker
from embody_mqtt.errors import BrokerError
from tests.peers.brokers import free_port, is_listening
from tests.peers.spy import Spy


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


def _own_tcp_sockets():
    for descriptor in Path("/dev/fd").iterdir():
        if descriptor.is_socket():
            with socket.fromfd(int(descriptor.name), socket.AF_INET, socket.SOCK_STREAM) as each:
                if isinstance(address := each.getsockname(), tuple) and address[1]:
                    listening = each.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)
                    yield address, listening, bool(each.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY))
