"""The face's token, the cost of its Markdown, and its commands over a link that is half open."""

import errno
import json
import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import httpx
import pytest

from embody_mqtt.config import Config, state_folder
from embody_mqtt.doctor.face import _is_our_relay
from embody_mqtt.errors import ConfigError
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Show
from embody_mqtt.protocol.report import Rank
from embody_mqtt.relay import asks
from embody_mqtt.relay.kiosk import _private_way_to
from embody_mqtt.relay.stage import staged
from embody_mqtt.relay.token_file import saved_token
from tests.peers.members import agent, member
from tests.peers.waiting import wait_until
from tests.test_relay_controls import events, node, serve

TOKEN = "a-long-enough-token"
PICTURE = "data:image/png;base64," + "A" * 50_000
COSTLY = {
    "one image, over and over": (f"[a]: {PICTURE}\n\n" + "![a] " * 12_000, "steps"),
    "one image, a hundred times": (f"[a]: {PICTURE}\n\n" + "![a] " * 100, "3 MB"),
    "one title, over and over": ("[a]: data:image/png;, '😀" + '"' * 50_000 + "'\n\n" + "![a]" * 999, "3 MB"),
    "cells that are filled in": (("|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 250 + "\n") * 150, "steps"),
    "a wide table": ("|a" * 60_000 + "\n" + "|-" * 60_000, "steps"),
    "lines in deep quotes": (">" * 90 + "a\n" * 120_000, "steps"),
    "deep quotes": (">" * 200, "nested"),
    "deep lists": ("- " * 51 + "a", "nested"),
    "a long line of lists": ("- " * 100_000 + "a", "steps"),
    "many items": ("-\n" * 120_000, "steps"),
    "emphasis": ("a" + "*" * 250_000, "steps"),
    "open images": ("![" * 120_000, "steps"),
    "images in images": ("![" * 90 + "😀" + "a" * 250_000 + "](data:image/png;,)" * 90, "steps"),
}
STAGE_ALL = """
import json, re, sys
import embody_mqtt.relay.relay
from embody_mqtt.protocol.commands import Show
from embody_mqtt.relay.stage import staged
causes = []
for text in json.load(sys.stdin):
    shown = staged(Show(content=text, format="markdown"), lambda error: causes.append(str(error)))
    assert (shown["format"], shown["content"]) == ("text", text), text[:40]
print(json.dumps([causes, int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])]))
"""


def test_loopback_needs_the_token_unless_it_is_trusted(mosquitto):
    with serve(mosquitto, trust_loopback=False) as face:
        link, view_link = httpx.URL(face.relay.server.link), httpx.URL(face.relay.server.view_link)
        for path in ("/state.json", "/config", "/events", "/control/state"):
            assert face.http.get(path).status_code == 401
        for params, status in [(None, 401), (view_link.params, 403), (link.params, 200)]:
            assert face.http.post("/control/ask", json={"text": "hi"}, params=params).status_code == status
        assert len(wait_until(lambda: face.spy.all("cmd/ask"))) == 1
        assert _is_our_relay(link.host, link.port, False), "doctor knows it without the token"
    assert Config().face.trust_loopback


@pytest.mark.parametrize("content", [b"", b"abc", b"\0" * 33, b"\xff" * 33, b"a" * 5000, b"two lines\n" * 2])
def test_a_damaged_token_is_replaced(tmp_path, caplog, content):
    path = tmp_path / "face-token"
    path.write_bytes(content)
    token = saved_token(path)
    assert len(token) == 32 and path.read_text() == token + "\n" and "new link" in caplog.text
    assert stat.S_IMODE(path.stat().st_mode) == 0o600 and saved_token(path) == token


def test_a_token_that_others_can_read_is_kept_and_made_private(tmp_path, caplog):
    path = tmp_path / "face-token"
    path.write_bytes(b"\xef\xbb\xbf%b\r\n" % TOKEN.encode())
    path.chmod(0o644)
    assert saved_token(path) == TOKEN and "other users" in caplog.text
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_token_is_whole_or_absent_and_one_that_is_there_needs_no_write(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    path = tmp_path / "face-token"
    # Permissions do not stop root, so the calls themselves fail.
    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(ConfigError, match=r"Read-only.*face\.token"):
        saved_token(path)
    assert not path.exists()
    path.write_text(TOKEN)
    path.chmod(0o644)
    for name in ("chmod", "touch", "mkdir"):
        monkeypatch.setattr(Path, name, refuse)
    assert saved_token(path) == TOKEN


def test_the_kiosk_does_without_the_state_folder(tmp_path):
    state_folder().parent.mkdir(parents=True, exist_ok=True)
    state_folder().write_text("nothing can be written under a file")
    page = tmp_path / "profile" / "kiosk.html"
    assert _private_way_to(f"http://localhost/?token={TOKEN}", page.parent) == page.as_uri()
    assert TOKEN in page.read_text() and stat.S_IMODE(page.stat().st_mode) == 0o600


def test_costly_markdown_stays_small_and_loses_no_word():
    texts = json.dumps([text for text, _ in COSTLY.values()])
    done = subprocess.run(
        [sys.executable, "-c", STAGE_ALL], input=texts, text=True, stdout=subprocess.PIPE, check=True
    )
    causes, peak_kilobytes = json.loads(done.stdout)
    for (name, (_, expected)), cause in zip(COSTLY.items(), causes, strict=True):
        assert expected in cause, name
    assert peak_kilobytes < 150_000


def test_long_ordinary_markdown_is_rendered():
    text = "## Step\n\nRest the **batter** for ten minutes, then heat the pan.\n\n- one\n- two\n\n" * 500
    text += (
        "|a|b|c|\n|-|-|-|\n" + "|1|2|3|\n" * 500 + f"\n![a] ![a]\n\n[a]: {PICTURE}\n\n" + "- " * 50 + "deep"
    )
    html = staged(Show(content=text, format="markdown"))["html"]
    assert [html.count(each) for each in ("<strong>", "<td>", "<img", "deep")] == [500, 1500, 2, 1]


def test_whoever_sent_costly_markdown_learns_the_limit(mosquitto):
    show = {"format": "markdown", "content": COSTLY["one image, a hundred times"][0]}
    with serve(mosquitto) as face:
        response = face.http.post("/control/show", json=show)
        assert response.status_code == 400 and "3 MB" in response.json()["error"]
        face.spy.send("cmd/show", show)
        assert "3 MB" in face.spy.wait_json("errors")["error"]


def ending(stream, ask_id):
    return next(data for name, data in stream if name == "reply" and data["id"] == ask_id and data["final"])


def test_no_control_says_ok_while_the_link_is_half_open(mosquitto):
    controls = {
        "ask": {"text": "hi"},
        "stop": {},
        "say": {"text": "hi"},
        "sleep": {"sleep": True},
        "volume": {"value": 5},
    }
    with (
        serve(mosquitto) as face,
        node(mosquitto, "desk", "volume"),
        agent(mosquitto) as brain,
        face.http.stream("GET", "/events", timeout=30) as response,
    ):
        wait_until(lambda: face.http.get("/control/state").json()["node"])
        assert face.http.post("/control/ask", json={"text": "before", "id": "open"}).is_success
        brain.started.get(timeout=30)
        face.member.timing = replace(face.member.timing, outage=0)
        mosquitto.process.send_signal(signal.SIGSTOP)
        with ThreadPoolExecutor(len(controls)) as pool:
            sent = [
                pool.submit(face.http.post, f"/control/{name}", json=body, timeout=30)
                for name, body in controls.items()
            ]
        for each in sent:
            assert each.result().status_code == 503 and "broker" in each.result().json()["error"]
        assert "connection was lost" in ending(events(response), "open")["error"]
        mosquitto.process.send_signal(signal.SIGCONT)
        wait_until(lambda: face.http.post("/control/stop").is_success, 30)


def test_an_ask_that_no_agent_hears_ends_in_an_error(mosquitto, monkeypatch):
    monkeypatch.setattr(asks, "ACKNOWLEDGE_SECONDS", 0.2)
    with (
        serve(mosquitto) as face,
        member(mosquitto.url, rank=Rank.NEVER, state="idle", abilities=("ask",)) as deaf,
        face.http.stream("GET", "/events", timeout=30) as response,
    ):
        wait_until(
            lambda: deaf.is_ready and any(each.get("ready") for each in face.spy.json(topics.member(deaf.id)))
        )
        ask_id = face.http.post("/control/ask", json={"text": "hi", "id": None}).json()["id"]
        assert "No agent took" in ending(events(response), ask_id)["error"]
