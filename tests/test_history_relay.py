"""The history of a relay on real Mosquitto, with an agent that the test works by hand."""

import signal
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace

import httpx
import pytest

from embody_mqtt.config import Config
from embody_mqtt.conversation.history import clear_history, history_path, read_history
from embody_mqtt.conversation.history.recorder import Recorder
from embody_mqtt.protocol.commands import Show
from embody_mqtt.relay.relay import Relay
from embody_mqtt.relay.server import Server
from tests.peers.embody import Serving
from tests.peers.members import agent, member
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until
from tests.test_relay_controls import events


@contextmanager
def serve(broker, **face):
    presence = member(broker.url, config={"face": {"port": 0, **face}})
    with (
        Recorder(presence, history_path(presence.config)) as recorder,
        Server(presence.config) as server,
        Relay(presence, server, recorder=recorder) as relay,
        presence,
        httpx.Client(
            base_url=httpx.URL(server.link).copy_with(query=None), trust_env=False, timeout=20
        ) as http,
    ):
        wait_until(lambda: relay.feed.snapshot and presence.roster.best("ask"))
        yield SimpleNamespace(http=http, guard=server.guard)


def turns(http):
    return http.get("/history.json").json()["turns"]


def wait_turn(http, **fields):
    return wait_until(
        lambda: next((each for each in turns(http) if fields.items() <= each.items()), None),
        20,
        lambda: str(turns(http)),
    )


def ask(http, ask_id, path="/control/ask", **fields):
    return http.post(path, json={"text": f"ask {ask_id}", "id": ask_id, **fields}).json()


def test_a_turn_streams_with_all_that_the_agent_did(mosquitto):
    desk = member(mosquitto.url, kind="node", node="desk", room_name="My desk", abilities=["speak"])
    hall = member(mosquitto.url, kind="node", node="hall")
    with desk, hall, agent(mosquitto) as mind, serve(mosquitto) as face:
        http = face.http
        wait_until(lambda: http.get("/control/state").json()["nodes"] == ["desk", "hall"])
        with http.stream("GET", "/events?node=desk") as response:
            stream = events(response)
            ask(http, "a", "/control/ask?node=desk")
            _, reply = mind.started.get(timeout=20)
            mind.member.update(state="working", tool="web_search", label="searching…")
            wait_turn(http, tools=["searching…"], state="answering", room="My desk", spoken=False)
            mind.member.send(Show(title="Plan", content="for the hall", node="hall", member=mind.member.id))
            assert next(data for _, data in stream if data.get("show"))["show"]["title"] == "Plan"
            mind.call(lambda: mind.questions.choice("Which?", ["Red", "Blue"], lambda _: None, 60))
            question = wait_until(lambda: http.get("/state.json").json()["question"])
            http.post("/control/answer", json={"id": question["id"], "choice": "blue"})
            wait_turn(http, questions=[{"kind": "choice", "text": "Which?", "answer": "Blue"}])
            mind.call(lambda: [reply.write("word ") for _ in range(100)])
            mind.call(partial(reply.finish, "**bold** <script>x</script> ![](http://example.invalid/a.png)"))
            told = []
            for turn in (data for name, data in stream if name == "turn"):
                told.append(turn)
                if turn["state"] == "done":
                    break
            assert told[-1] == turns(http)[0] and len(told) < 100
            assert told[-1]["shown"] == [{"title": "Plan", "format": "text"}]
            html = told[-1]["html"]
            assert (
                html.count("word") == 100
                and "<strong>bold</strong> &lt;script" in html
                and "<img" not in html
            )
            ask(http, "deep")
            mind.call(partial(mind.started.get(timeout=20)[1].finish, ">" * 200 + " <b>"))
            assert wait_turn(http, id="deep", state="done")["html"] == f"<pre>{'&gt;' * 200} &lt;b&gt;</pre>"

            assert http.post("/control/history", json={"action": "burn"}).status_code == 400
            assert http.post("/control/history", json={"action": "clear"}).json()["ok"]
            assert next(data for name, data in stream if name == "history") == {"cleared": True}
            assert turns(http) == [] and "word" not in history_path(Config()).read_text()

            ask(http, "b")
            wait_until(lambda: read_history(Config()))
            clear_history(Config())
            ask(http, "c")
            assert next(data for name, data in stream if name == "history") == {"cleared": True}
            wait_until(lambda: [turn.id for turn in read_history(Config())] == ["c"])
            assert [turn["id"] for turn in turns(http)] == ["c"]


@pytest.mark.parametrize("limit", [200, 0])
def test_an_ask_runs_once_though_relay_and_agent_restart(mosquitto, limit):
    for fresh in ("one", "two"):
        with agent(mosquitto) as mind, serve(mosquitto, history=limit) as face:
            with face.http.stream("GET", "/events") as response:
                for ask_id in ("one", "one", fresh):
                    assert {"ok": True, "id": ask_id}.items() <= ask(face.http, ask_id).items()
                text, reply = mind.started.get(timeout=20)
                assert text == f"ask {fresh}"
                mind.call(partial(reply.finish, "Done"))
                told = (data for name, data in events(response) if name == "turn")
                assert next(each for each in told if (each["id"], each["state"]) == (fresh, "done"))["answer"]
            assert mind.started.empty()
            kept = [turn["text"] for turn in turns(face.http)]
    assert kept == (["ask one", "ask two"] if limit else [])
    assert ("ask one" in history_path(Config()).read_text()) is bool(limit)


def test_the_history_is_under_the_faces_access_rules(mosquitto):
    with agent(mosquitto), serve(mosquitto, token="t" * 20) as face:
        for token, reads, clears in [("", 401, 401), (face.guard.view_token, 200, 403), ("t" * 20, 200, 200)]:
            params = {"token": token}
            assert face.http.get("/history.json", params=params).status_code == reads
            assert (
                face.http.post("/control/history", params=params, json={"action": "clear"}).status_code
                == clears
            )


@pytest.mark.slow
def test_an_answer_outlives_a_killed_process(mosquitto):
    with agent(mosquitto) as mind, Spy(mosquitto.port) as spy:
        with Serving(url=mosquitto.url) as run, httpx.Client(base_url=run.address, trust_env=False) as http:
            wait_until(lambda: http.get("/state.json").json()["state"] == "idle", 20)
            ask(http, "a", keep=True)
            _, reply = mind.started.get(timeout=20)
            mind.call(partial(reply.write, "Before, "))
            wait_until(lambda: [turn for turn in read_history(Config()) if turn.answer and turn.is_open], 20)
            run.stop(signal.SIGKILL)
        assert [(turn.answer, turn.state) for turn in read_history(Config())] == [("Before,", "failed")]
        wait_until(lambda: mind.member.is_directing, 20)
        mind.call(partial(reply.finish, "and after."))
        spy.wait_json("answers/a")
        with serve(mosquitto) as face:
            wait_turn(face.http, text="ask a", answer="Before, and after.", state="done", error=None)
