"""The control routes and the streams of a relay on real Mosquitto."""

import json
import ssl
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import trustme

from embody_mqtt.protocol.commands import Show
from embody_mqtt.protocol.messages import Question
from embody_mqtt.relay.stage import staged
from tests.peers.members import member
from tests.peers.relay import relay_for
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until


@contextmanager
def serve(broker, verify=True, agent=None, **face):
    presence = member(broker.url, config={"face": {"port": 0, **face}, "agent": agent or {}})
    with relay_for(presence) as relay, presence, Spy(broker.port) as spy:
        base = httpx.URL(relay.server.link).copy_with(query=None)
        with httpx.Client(base_url=base, trust_env=False, verify=verify) as http:
            wait_until(lambda: relay.feed.snapshot)
            yield SimpleNamespace(relay=relay, http=http, spy=spy, member=presence)


def node(broker, name, *abilities):
    return member(broker.url, kind="node", node=name, abilities=abilities)


def events(response):
    """Each frame as (name, data)."""
    name = ""
    for line in response.iter_lines():
        if line.startswith("event: "):
            name = line.removeprefix("event: ")
        elif line.startswith("data: "):
            yield name, json.loads(line.removeprefix("data: "))
            name = ""


def test_routes_become_commands(mosquitto):
    with serve(mosquitto) as face:
        for route, body, answer, topic, fields in [
            ("mood", {"value": "Happy", "ttl": 5}, {"mood": "happy"}, "mood", {"mood": "happy", "ttl": 5}),
            ("show", {"content": "hi"}, {"showing": True}, "show", {"content": "hi"}),
            ("show", {"action": "hide"}, {"showing": False}, "show", {"hide": True}),
            ("ask", {"text": "{a}", "id": "one"}, {"id": "one"}, "ask", {"text": "{a}"}),
            ("sleep", {"sleep": True}, {"sleep": True}, "sleep", {"sleep": True}),
            ("stop", {}, {}, "stop", {"node": None}),
        ]:
            assert face.http.post(f"/control/{route}", json=body).json() == {"ok": True, **answer}
            face.spy.wait_json(f"cmd/{topic}", **fields)
        mosquitto.kill()
        wait_until(lambda: not face.relay.feed.snapshot)
        assert face.http.post("/control/stop").status_code == 503


def test_bad_requests_name_their_cause_and_send_nothing(mosquitto):
    with serve(mosquitto) as face, node(mosquitto, "desk", "volume", "power"):
        wait_until(lambda: face.http.get("/control/state").json()["node"])
        for route, body, cause in [
            ("volume", b'{"value": 151}', "150"),
            ("volume", b'{"value": NaN}', "finite"),
            ("volume?node=attic", b'{"value": 1}', "not connected"),
            ("brightness", b'{"value": 1}', "does not offer brightness"),
            ("shutdown", b"{}", "confirm"),
            ("mood", b"happy", "not JSON"),
            ("mood", b"[]", "object"),
            ("ask", b'{"text": " "}', "no text"),
            ("ask", b'{"text": "\\ud800"}', "text"),
            ("ask", b"[" * 100_000, "nested"),
            ("show", b'{"format": "image", "content": "http://other.example/a.png"}', "data:"),
            ("show", b'{"content": "%b"}' % (b"x" * 3_000_001), "3 MB"),
            ("answer", b'{"id": "old", "choice": "approve"}', "not open"),
        ]:
            response = face.http.post(f"/control/{route}", content=body)
            assert response.status_code == 400 and response.json()["ok"] is False, route
            assert cause in response.json()["error"]
        assert not [topic for topic, _ in face.spy.messages if "cmd/" in topic]


def test_a_face_sees_its_own_room_and_the_value_that_was_applied(mosquitto):
    with (
        serve(mosquitto) as face,
        node(mosquitto, "desk", "speak"),
        node(mosquitto, "hall", "speak", "volume"),
    ):
        face.spy.send("nodes/hall/settings", {"volume": 100, "brightness": 5}, retain=True)
        wait_until(lambda: face.http.get("/control/state?node=hall").json()["volume"])
        assert face.http.get("/control/state?node=hall").json()["brightness"] is None
        assert face.http.post("/control/volume?node=hall", json={"value": 140}).json()["value"] == 100
        with face.http.stream("GET", "/events?node=hall") as response:
            for name in ("desk", "hall"):
                face.spy.send(f"nodes/{name}/said", {"text": name})
            assert next(data for name, data in events(response) if name == "said")["text"] == "hall"


def test_an_approval_needs_the_token_even_on_loopback(mosquitto):
    question = Question(id="q1", kind="approval", text="rm", choices=("approve", "deny"), answerable=True)
    with (
        serve(mosquitto, agent={"allow_approve": True}) as face,
        member(mosquitto.url, state="waiting", question=question),
    ):
        wait_until(lambda: face.relay.feed.snapshot.question)
        approve = {"id": "q1", "choice": " Approve"}
        assert face.http.post("/control/answer", json=approve).status_code == 401
        assert face.http.post("/control/answer", json={"id": "q1", "choice": "deny"}).is_success
        assert face.http.post(
            "/control/answer", json=approve, params=httpx.URL(face.relay.server.link).params
        ).is_success
        wait_until(lambda: [each["choice"] for each in face.spy.json("cmd/answer")] == ["deny", "Approve"])


def test_a_view_only_link_over_https_in_a_dashboard(mosquitto, tmp_path):
    authority, trust = trustme.CA(), ssl.create_default_context()
    authority.configure_trust(trust)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "face.pem")
    settings = {"cert_file": tmp_path / "face.pem", "frame_ancestors": "http://home.example:8123/"}
    with serve(mosquitto, verify=trust, token="a-long-enough-token", **settings) as face:
        face.http.params = httpx.URL(face.relay.server.view_link).params
        assert face.http.get("/config").json()["view_only"]
        assert face.http.post("/control/ask", json={"text": "hi"}).status_code == 403
        assert face.http.get("/").headers["Content-Security-Policy"].endswith("http://home.example:8123")
        with face.http.stream("GET", "/events") as response:
            face.spy.send("cmd/state", "working")
            assert any(data.get("state") == "working" for _, data in events(response))


def test_markdown_loads_nothing():
    source = "# Hi\n<script>x</script> ![a](http://other.example/a.png) [b](javascript:x)"
    source += "![c](data:image/png;base64,AA)"
    html = staged(Show(content=source, format="markdown"))["html"]
    assert html.startswith("<h1>Hi</h1>") and html.count("<img") == 1 and 'src="data:' in html
    assert "<script" not in html and "<a" not in html


def test_a_theme_file_is_served_or_refused_with_the_cause(mosquitto, tmp_path, caplog):
    theme = tmp_path / "Mine.json"
    theme.write_bytes(b'\xef\xbb\xbf{"base": "minnie"}\r\n')
    with serve(mosquitto, theme=str(theme)) as face:
        assert face.http.get(face.http.get("/config").json()["theme_url"]).json() == {"base": "minnie"}
    theme.write_text("{oops")
    with serve(mosquitto, theme=str(theme)) as face:
        settings = face.http.get("/config").json()
        assert (settings["theme"], settings["theme_url"]) == ("default", None)
        assert settings["theme_problem"].startswith(f"{theme}: it is not JSON")
    with serve(mosquitto, theme="mini") as face:
        assert face.http.get("/config").json()["theme"] == "default" and "no mini" in caplog.text
