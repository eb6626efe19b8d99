"""Clients that are slow, many or large cost the relay little, and never keep the owner from Stop."""

import json
import re
import resource
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import trustme

from embody_mqtt.config import Config
from embody_mqtt.member import Member
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.report import Profile
from embody_mqtt.relay.listener import MAX_CONNECTIONS
from embody_mqtt.relay.seats import Kind, Seats
from embody_mqtt.relay.server import MAX_STREAMS
from tests.peers.relay import relay_for

TOKEN = "a-long-enough-token"
MEGABYTE = b" " * 1_000_000
# These relays have no broker, so this is the answer of a Stop that reached its route.
REACHED = "the relay has no connection to the broker"
ALONE = f"""
import logging, sys
from embody_mqtt.config import Config
from embody_mqtt.member import Member
from embody_mqtt.protocol.report import Profile
from tests.peers.relay import relay_for
logging.basicConfig()
config = Config.model_validate({{"face": {{"port": 0, "token": "{TOKEN}"}}}})
with relay_for(Member(config, Profile(kind="relay"))) as relay:
    print(relay.server.view_link, flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """A relay in a process of its own, whose memory, descriptors and log a test can look at."""
    log = tmp_path_factory.mktemp("relay") / "log"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        log.open("w") as errors,
        subprocess.Popen([sys.executable, "-c", ALONE], stderr=errors, **pipes) as process,
    ):
        link = httpx.URL(process.stdout.readline().strip())
        yield SimpleNamespace(pid=process.pid, port=link.port, view=link.params["token"], log=log)


@contextmanager
def serve(folder=None, **face):
    """Over HTTPS, if it gets a folder for the certificate."""
    trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if folder:
        authority = trustme.CA()
        authority.configure_trust(trust)
        face["cert_file"] = folder / "face.pem"
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(face["cert_file"])
    config = Config.model_validate({"face": {"port": 0, "token": TOKEN, **face}})
    with relay_for(Member(config, Profile(kind="relay"))) as relay, ExitStack() as stack:
        link = httpx.URL(relay.server.link)

        def connect(sent=b"", *, plain=False):
            connection = socket.create_connection(("127.0.0.1", link.port), timeout=8)
            if folder and not plain:
                connection = trust.wrap_socket(connection, server_hostname="127.0.0.1")
            stack.enter_context(connection).sendall(sent)
            return connection

        yield SimpleNamespace(feed=relay.feed, connect=connect, view=relay.server.guard.view_token)


def head(target, *headers):
    return "\r\n".join((f"{target} HTTP/1.1", "Host: localhost", *headers, "", "")).encode()


def answer(connection):
    response = HTTPResponse(connection)
    response.begin()
    return response


def refusal(connection):
    return json.load(answer(connection))["error"]


STOP = head(f"POST /control/stop?token={TOKEN}", "Content-Length: 2") + b"{}"


def peak_megabytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1000


@pytest.mark.parametrize("framing", ["length", "chunks", "one chunk"])
@pytest.mark.parametrize(
    ("target", "extra", "status", "cause"),
    [
        ("POST /control/say?token={owner}", (), 400, f"larger than {limits.PACKET_BYTES} bytes"),
        ("POST /control/say", (), 401, "token"),
        ("POST /control/say?token={view}", (), 403, "view-only"),
        ("POST /control/say?token={owner}", ("Origin: http://other.example",), 403, "another site"),
        ("GET /missing.js", (), 404, "not found"),
        ("PUT /control/say?token={owner}", (), 405, "not allowed"),
    ],
)
def test_a_huge_body_is_refused_early_and_never_held(alone, framing, target, extra, status, cause):
    header = "Content-Length: 400000000" if framing == "length" else "Transfer-Encoding: chunked"
    piece = b"%x\r\n%b\r\n" % (len(MEGABYTE), MEGABYTE) if framing == "chunks" else MEGABYTE
    with socket.create_connection(("127.0.0.1", alone.port), timeout=8) as connection:
        connection.sendall(head(target.format(owner=TOKEN, view=alone.view), header, *extra))
        connection.sendall((b"%x\r\n" % 400_000_000 if framing == "one chunk" else b"") + piece * 9)
        response = answer(connection)
        assert response.status == status and cause in json.load(response)["error"]
        assert response.will_close
    assert peak_megabytes(alone.pid) < 150


@pytest.mark.parametrize("start", [b"", b"1\r\n{"])
def test_an_endless_line_between_chunks_is_refused(alone, start):
    with socket.create_connection(("127.0.0.1", alone.port), timeout=8) as connection:
        connection.sendall(head(f"POST /control/say?token={TOKEN}", "Transfer-Encoding: chunked"))
        connection.sendall(start + MEGABYTE * 9)
        assert answer(connection).status == 400


def test_a_client_that_sends_all_400_mb_before_it_reads_gets_the_refusal(alone):
    client = HTTPConnection("127.0.0.1", alone.port, timeout=30)
    client.request("POST", "/control/say", [MEGABYTE] * 400, {"Content-Length": "400000000"})
    with client.getresponse() as response:
        assert response.status == 401
    assert peak_megabytes(alone.pid) < 150


@pytest.mark.parametrize("chunked", [False, True])
def test_the_limit_is_exact_and_a_body_within_it_keeps_the_connection(alone, chunked):
    with httpx.Client(base_url=f"http://127.0.0.1:{alone.port}", trust_env=False) as client:
        for excess, cause in ((0, REACHED), (0, REACHED), (1, "larger than")):
            body = b"{}".ljust(limits.PACKET_BYTES + excess)
            response = client.post(f"/control/stop?token={TOKEN}", content=iter([body]) if chunked else body)
            assert cause in response.json()["error"]
            assert excess or "Connection" not in response.headers


@pytest.mark.parametrize(
    "sent",
    [
        b"GET / HTTP/1.1\r\n folded\r\n\r\n",
        b"GET //[ HTTP/1.1\r\n\r\n",
        head(f"POST /control/stop?token={TOKEN}", "Transfer-Encoding: chunked") + b"ff\r\n{}",
        head(f"POST /control/stop?token={TOKEN}", "Content-Length: 9") + b"{}",
    ],
)
def test_a_broken_request_gets_400_and_no_traceback(alone, sent):
    with socket.create_connection(("127.0.0.1", alone.port), timeout=8) as connection:
        connection.sendall(sent)
        connection.shutdown(socket.SHUT_WR)
        assert answer(connection).status == 400
    assert "Traceback" not in alone.log.read_text()


def test_out_of_descriptors_it_warns_once_and_recovers(alone):
    usual = resource.prlimit(alone.pid, resource.RLIMIT_NOFILE)
    with ExitStack() as stack:

        def connect(sent):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", alone.port), timeout=8))
            connection.sendall(sent)
            return connection

        early = connect(STOP)
        assert refusal(early) == REACHED
        guests = [connect(head("GET /state.json")) for _ in range(5)]
        assert all("token" in refusal(guest) for guest in guests)
        resource.prlimit(alone.pid, resource.RLIMIT_NOFILE, (3, usual[1]))
        try:
            early.sendall(head("GET /"))
            assert "too many open files" in refusal(early)
            late = connect(STOP)
            # Each failed try puts one of them out.
            assert all(guest.recv(1) == b"" for guest in guests)
        finally:
            resource.prlimit(alone.pid, resource.RLIMIT_NOFILE, usual)
        assert refusal(late) == REACHED
    [line] = alone.log.read_text().splitlines()
    assert "Too many open files" in line


@pytest.mark.parametrize("https", [False, True])
def test_slow_clients_of_every_kind_never_keep_the_owner_from_stop(tmp_path, https):
    with serve(tmp_path if https else None) as relay:
        stream = answer(relay.connect(head(f"GET /events?token={TOKEN}")))
        tablet = relay.connect(STOP)
        assert refusal(tablet) == REACHED
        silent = [relay.connect(plain=True) for _ in range(MAX_CONNECTIONS + 1)]
        assert silent[0].recv(1) == b""
        for sent in (b"GET / HT", head(f"POST /control/say?token={relay.view}", "Content-Length: 9")):
            for _ in range(MAX_CONNECTIONS // 2):
                relay.connect(sent)
        tablet.sendall(STOP)
        assert refusal(tablet) == REACHED
        for _ in range(MAX_CONNECTIONS + 1):
            relay.connect(STOP[:-1])
        assert refusal(relay.connect(STOP)) == REACHED
        relay.feed.tell("still here")
        assert b'data: "still here"\n' in stream


def test_plain_http_on_the_https_port_is_told_so(tmp_path):
    with serve(tmp_path) as relay:
        page = answer(relay.connect(head("GET /"), plain=True)).read()
    assert b"location.replace" in page and page.endswith(b"This port speaks only HTTPS (TLS).")


def test_view_only_streams_leave_the_owner_all_of_theirs():
    with serve() as relay:
        for token in (relay.view, TOKEN):
            asked = head(f"GET /events?token={token}")
            statuses = [answer(relay.connect(asked)).status for _ in range(MAX_STREAMS + 1)]
            assert statuses == [200] * MAX_STREAMS + [503]
        assert refusal(relay.connect(STOP)) == REACHED


@pytest.mark.parametrize(
    ("view_link", "view_only", "is_voice"), [(True, False, False), (False, True, False), (False, False, True)]
)
def test_only_a_face_that_may_control_is_a_voice(view_link, view_only, is_voice):
    with serve(view_only=view_only) as relay:
        offers = []
        relay.feed.on_speakers = offers.append
        token = relay.view if view_link else TOKEN
        assert answer(relay.connect(head(f"GET /events?speak=1&token={token}"))).status == 200
        assert offers == [is_voice]


def test_a_flood_from_one_machine_puts_out_only_its_own():
    class Client:
        def __init__(self, address):
            self.address, self.is_out = address, False
            seats.add(self)

        def hang_up(self):
            self.is_out = True

    seats = Seats(3)
    owner = Client("flood")
    seats.move(owner, Kind.OWNER)
    phone = Client("phone")
    flood = [Client("flood") for _ in range(5)]
    assert [client.is_out for client in (owner, phone, *flood)] == [False] * 2 + [True] * 3 + [False] * 2
