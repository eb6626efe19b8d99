"""The relay over real sockets. Snapshots are handed to it directly; test_cli.py puts a broker behind it."""

import json
import socket
import stat
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import partial

import httpx
import pytest

from embody_mqtt.config import Config, state_folder
from embody_mqtt.member import Member
from embody_mqtt.protocol.messages import Question, Snapshot
from embody_mqtt.protocol.report import Profile
from embody_mqtt.relay.relay import Relay
from embody_mqtt.relay.server import MAX_STREAMS, Server
from embody_mqtt.relay.stream import BACKLOG_FRAMES
from tests.peers.brokers import free_port
from tests.peers.relay import relay_for
from tests.peers.waiting import wait_until

WORKING = Snapshot(state="working", mood="curious", tool="web_search", label="검색 중…")
LARGE = Snapshot(state="waiting", question=Question(id="q", kind="notice", text="x" * 32_000))


@contextmanager
def serve(**face):
    port = free_port()
    config = Config.model_validate(
        {"face": {"port": port, **face}, "mqtt": {"url": "mqtt://me:hunter2@localhost"}}
    )
    client = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False)
    with client, relay_for(Member(config, Profile(kind="relay"))) as relay:
        yield relay, client


def frames(response):
    for line in response.iter_lines():
        if line.startswith('data: {"state"'):
            yield json.loads(line.removeprefix("data: "))


def idle_stream(client, version="1.1"):
    """A client that asks for the stream, and reads no further than its status line."""
    connection = socket.create_connection(("127.0.0.1", client.base_url.port), timeout=10)
    connection.sendall(f"GET /events HTTP/{version}\r\nHost: localhost\r\n\r\n".encode())
    assert connection.recv(12) == b"HTTP/1.1 200"
    return connection


def has_room(client):
    with client.stream("GET", "/events") as response:
        return response.status_code == 200


def test_the_stream_starts_with_the_present_and_tells_of_loss():
    with serve() as (relay, client):
        assert client.get("/state.json").json()["state"] == "lost"
        relay.feed.show(WORKING)
        with client.stream("GET", "/events") as response:
            stream = frames(response)
            expected = {**WORKING.model_dump(), "status": "검색 중…"}
            assert next(stream) == client.get("/state.json").json() == expected
            relay.feed.show(None)
            assert {"state": "lost", "tool": "none", "mood": "neutral"}.items() <= next(stream).items()


def test_small_frames_never_overtake_large_ones():
    with serve() as (relay, client), client.stream("GET", "/events") as response:
        stream = frames(response)
        next(stream)
        labels = [str(number) for number in range(200)]
        for label in labels:
            relay.feed.show((LARGE if label.endswith("5") else WORKING).model_copy(update={"label": label}))
        assert [next(stream)["status"] for _ in labels] == labels


def test_a_proxy_that_speaks_http_1_0_gets_frames_without_chunks():
    with serve() as (relay, client), idle_stream(client, "1.0") as connection, connection.makefile() as lines:
        next(line for line in lines if "listening" in line)
        time.sleep(0.1)
        relay.feed.show(WORKING)
        assert next(lines) == "\n" and next(lines).startswith('data: {"state":"working"')


def test_a_quiet_stream_has_a_pulse():
    with serve() as (_, client), client.stream("GET", "/events") as response:
        assert "event: pulse" in response.iter_lines()


def test_config_has_the_persona_and_no_secret():
    with serve(token="a-long-enough-token") as (_, client):
        response = client.get("/config?token=a-long-enough-token")
    assert response.json()["persona"] == {"name": "Assistant", "wake_word": "hey assistant"}
    assert response.json().keys() >= {"persona", "theme", "states", "moods", "demo"}
    assert "hunter2" not in response.text and "enough" not in response.text


def test_only_the_face_is_served_and_under_a_strict_policy():
    with serve() as (_, client):
        page = client.get("/")
        assert 'id="wordmark"' in page.text
        assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")
        for path in ("/__init__.py", "/%2e%2e/face/index.html", "/missing.js"):
            assert client.get(path).status_code == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1234", "Origin": "http://localhost:1234"}, 200),
        ({"Host": "[::1]:1234"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "[broken"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(headers, status):
    with serve() as (_, client):
        assert {client.get(path, headers=headers).status_code for path in ("/", "/state.json")} == {status}


@pytest.mark.parametrize("face", [{"host": "0.0.0.0"}, {"allowed_hosts": ["face.example"]}])
def test_the_network_needs_a_token_that_outlives_a_restart(face):
    with serve(**face) as (relay, client):
        token = httpx.URL(relay.server.link).params["token"]
        for path in ("/state.json", "/config", "/events", "/events?token=wrong", "/events?token=틀림"):
            response = client.get(path)
            assert response.status_code == 401 and response.json()["ok"] is False
    assert stat.S_IMODE((state_folder() / "face-token").stat().st_mode) == 0o600
    with serve(**face) as (_, client):
        assert client.get("/state.json", params={"token": token}).is_success
        client.headers["Authorization"] = f"Bearer {token}"
        assert client.get("/state.json").is_success
        proxied = client.get(
            "/state.json", headers={"Host": "face.example", "Origin": "https://face.example"}
        )
        assert proxied.is_success == ("allowed_hosts" in face)


def test_past_the_cap_streams_get_503_and_state_still_answers():
    with serve() as (_, client), ExitStack() as stack:
        streams = [stack.enter_context(idle_stream(client)) for _ in range(MAX_STREAMS)]
        assert client.get("/events").status_code == 503
        assert client.get("/state.json").is_success
        streams[0].close()
        wait_until(lambda: has_room(client))


def test_a_stalled_client_is_evicted_and_costs_a_healthy_one_nothing():
    with (
        serve() as (relay, client),
        idle_stream(client) as stalled,
        client.stream("GET", "/events") as healthy,
    ):
        stream = frames(healthy)
        next(stream)
        # Enough to fill the socket's buffers, and then the backlog.
        for _ in range(3 * BACKLOG_FRAMES):
            relay.feed.show(LARGE)
            assert next(stream)["state"] == "waiting"
        received = b"".join(iter(lambda: stalled.recv(1 << 20), b""))
        assert received.count(b"data: ") < 3 * BACKLOG_FRAMES


def test_shutdown_ends_streams_without_waiting_for_a_stalled_client():
    with ExitStack() as stack:
        with serve() as (relay, client):
            stack.enter_context(idle_stream(client))
            for _ in range(BACKLOG_FRAMES - 1):
                relay.feed.show(LARGE)
            time.sleep(0.2)
            began = time.monotonic()
        # Waiting would take the 10 s of the socket's timeout.
        assert time.monotonic() - began < 5


@pytest.mark.parametrize("start_fails", [False, True])
def test_the_page_comes_at_once_and_the_state_waits_for_the_persona(start_fails):
    config = Config.model_validate({"face": {"port": 0}})
    with ThreadPoolExecutor() as pool, Server(config) as server:
        get = partial(httpx.get, trust_env=False)
        state = pool.submit(get, server.link + "state.json")
        assert "<html" in get(server.link).text
        assert get(server.link, headers={"Host": "elsewhere.example"}).status_code == 403
        assert not wait([state], 0.2).done
        if not start_fails:
            with Relay(Member(config, Profile(kind="relay")), server):
                assert state.result(10).json()["state"] == "lost"
