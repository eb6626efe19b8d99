"""What chat services really send, from a local server that plays back responses of our own writing."""

import json
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from embody_mqtt.brains import chat_service
from embody_mqtt.brains.brain import Request
from embody_mqtt.brains.catalogue import open_brain
from embody_mqtt.errors import BrainError
from tests.peers.members import config_for
from tests.peers.waiting import wait_until
from tests.test_brains import brain
from tests.test_file_tools import Person

KEY = "gsk_0123456789abcdef"
DROPPED = b""


def stream(*deltas, end="stop"):
    choices = [{"delta": each if isinstance(each, dict) else {"content": each}} for each in deltas]
    choices += [{"delta": {}, "finish_reason": end}] if end else []
    events = "".join(f"data: {json.dumps({'choices': [each]})}\n\n" for each in choices)
    return f"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n: alive\n\n{events}".encode()


def whole(status, body, wait=""):
    head = f"HTTP/1.0 {status} \r\nContent-Type: application/json\r\nRetry-After: {wait}\r\n\r\n"
    return (head + (body if isinstance(body, str) else json.dumps(body))).encode()


class Playback(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.asked.append(json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "0"))
        self.wfile.write(self.server.responses.pop(0))

    def do_GET(self):
        assert self.path == "/v1/models"
        self.do_POST()


class Pauses(threading.Event):
    """A stop that never comes. It notes how long it was waited for, and takes no time."""

    def __init__(self):
        super().__init__()
        self.seconds = []

    def wait(self, timeout=None):
        self.seconds.append(timeout)


@pytest.fixture
def service():
    with HTTPServer(("127.0.0.1", 0), Playback) as server:
        server.asked, server.url, server.stopped = [], f"http://127.0.0.1:{server.server_port}/v1", Pauses()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def answer(service, *responses, model="small", **settings):
    service.responses = list(responses)
    config = config_for(None, brain={"base_url": service.url, "api_key": KEY, "model": model, **settings})
    return "".join(open_brain("openai", config).answer(Request("hello", (), (), service.stopped, Person())))


def failure(service, *responses, **settings):
    with pytest.raises(BrainError) as caught:
        answer(service, *responses, **settings)
    assert not service.responses
    return str(caught.value)


@pytest.mark.parametrize(
    "response",
    [
        stream({"reasoning_content": "hmm", "content": None}, {"reasoning": "hmm"}, "Hi"),
        stream("<th", "ink>hmm</th", "ink>\n\nHi"),
        stream([{"type": "thinking", "thinking": [{"type": "text", "text": "hmm"}]}], [{"text": "Hi"}]),
        stream([{"type": "reasoning", "text": "hmm"}, {"type": "text", "text": "H"}, "i"]),
        whole(200, {"choices": [{"message": {"content": "Hi", "reasoning": "hmm"}}]}),
    ],
)
def test_only_the_answer_is_read(service, response):
    assert answer(service, response) == "Hi"


@pytest.mark.parametrize(
    ("response", "said"),
    [
        (stream(), "empty answer"),
        (stream(" \n", "<think>hmm", end="length"), "empty answer"),
        (stream("Well", end="content_filter"), "content filter"),
        (stream({"refusal": "I will "}, {"refusal": "not."}), "I will not."),
        (stream("Well", end=None), "broke its answer off"),
        (whole(400, {"error": {"message": "no such model"}}), "answered 400 (no such model)"),
        (whole(400, [{"error": {"message": "bad picture"}}]), "bad picture"),
        (whole(404, {"error": "pull it first"}), "pull it first"),
        (whole(422, {"detail": [{"msg": "field required"}]}), "field required"),
        (whole(400, "plain words"), "plain words"),
        (whole(401, {"message": f"bad {KEY}, sk-ab***yz, TOKEN=abc"}), "(bad ***, ***, TOKEN=***)"),
        (whole(429, {"error": "slow down"}, 3600), "try again in 3600 s (slow down)"),
    ],
)
def test_a_lasting_failure_is_named_and_not_retried(service, response, said):
    assert said in failure(service, response) and service.stopped.seconds == []


@pytest.mark.parametrize(
    "first",
    [
        whole(429, {}),
        whole(503, "<html>", "soon"),
        DROPPED,
        stream("\n<think>hmm", end=None),
        stream(end=None) + b'data: {"choi',
        stream(end=None) + b'data: {"error": {"type": "overloaded_error"}}\n\n',
    ],
)
def test_a_passing_failure_before_the_first_word_is_retried(service, first):
    assert answer(service, first, stream("Hi")) == "Hi"


def test_retries_honour_retry_after_and_end(service):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=30), usegmt=True)
    last = whole(529, {"error": {"message": "Busy"}})
    assert "529: overloaded (Busy)" in failure(
        service, whole(503, {}, date), whole(429, {}, 7), DROPPED, last
    )
    assert 10 < service.stopped.seconds[0] <= 30 and service.stopped.seconds[1:] == [7, 2]


def test_a_stop_ends_the_waiting_and_failures_stay_out_of_the_history(mosquitto, service):
    service.responses = [whole(429, {}, 30), stream(), stream("No", end="content_filter"), stream("Hi")]
    with brain(mosquitto, "openai", base_url=service.url, model="small") as spy:
        waiting = spy.ask("one")
        wait_until(lambda: service.asked)
        spy.send("cmd/stop", "stop")
        assert spy.answer(waiting)["stopped"]
        assert "empty" in spy.answer(spy.ask("two"), 20)["error"]
        assert "filter" in spy.answer(spy.ask("three"))["error"]
        assert spy.answer(spy.ask("four"))["text"] == "Hi"
    assert [each["role"] for each in service.asked[-1]["messages"]] == ["system", "user"]


def test_the_model_is_the_default_or_the_only_one_or_asked_for(service, monkeypatch):
    def listing(*names):
        return whole(200, {"data": [{"id": name} for name in names]})

    monkeypatch.setattr(chat_service, "default_model", lambda *key: {("chat", "openai"): "usual"}[key])
    assert answer(service, stream("Hi"), model=None) and service.asked[-1]["model"] == "usual"
    monkeypatch.setattr(chat_service, "default_model", lambda *_: None)
    assert answer(service, listing("only"), stream("Hi"), model=None) and service.asked[-1]["model"] == "only"
    for response, said in [
        (listing(*"abcdefgh"), "a, b, c, d, e, f)"),
        (listing(), "no models"),
        (whole(200, {"data": None}), "no models"),
        (whole(401, {"error": "who?"}), "the key was refused (who?)"),
    ]:
        error = failure(service, response, model=None)
        assert said in error and "brain.model or --model" in error


def call(written, name=None, **fields):
    return {"tool_calls": [{"function": {"name": name, "arguments": written}, **fields}]}


FIRST, SECOND = '{"path": "a.md", "content": "A"}', '{"path": "b.md", "content": "B"}'


@pytest.mark.parametrize(
    "deltas",
    [
        [
            call("", "create_file", index=0, id="x"),
            call(SECOND[:9], "create_file", index=1, id="y"),
            call(FIRST, index=0),
            call(SECOND[9:], index=1),
        ],
        [call(FIRST, "create_file", id=""), call(json.loads(SECOND), "create_file", id="")],
        [
            call(FIRST[:9], "create_file", index=0, id="x"),
            call(FIRST[9:], "create_file", index=0, id="x"),
            call(SECOND, "create_file", index=0, id="y"),
        ],
    ],
)
def test_tools_run_once_however_their_calls_are_streamed(service, tmp_path, deltas):
    responses = stream("On it.", *deltas, end="tool_calls"), DROPPED, stream("Done.")
    assert answer(service, *responses, file_tools=True, folder=tmp_path) == "On it.\n\nDone."
    *_, called, first, second = service.asked[-1]["messages"]
    assert [each["id"] for each in called["tool_calls"]] == [first["tool_call_id"], second["tool_call_id"]]
    assert (first["content"], second["content"]) == ("Created a.md.", "Created b.md.")
    assert (tmp_path / "b.md").read_text() == "B" and len(service.asked[0]["tools"]) == 5


def test_tools_are_off_by_default_and_a_cut_or_endless_call_writes_nothing(service, tmp_path):
    assert answer(service, stream("Hi", call(FIRST, "create_file")), folder=tmp_path) == "Hi"
    assert "tools" not in service.asked[0]
    cut = stream({"reasoning_content": "hm"}, call(FIRST[:-2], "create_file", extra_content=1), end="length")
    assert "more than 20 tools" in failure(service, *[cut] * 21, file_tools=True, folder=tmp_path)
    *_, called, result = service.asked[-1]["messages"]
    assert (called["reasoning_content"], called["tool_calls"][0]["extra_content"]) == ("hm", 1)
    assert "not a whole JSON object" in result["content"] and not (tmp_path / "a.md").exists()


@pytest.mark.parametrize(
    ("name", "settings", "takes"),
    [
        ("openai", {}, (True, False)),
        ("openai", {"model": "some-audio"}, (False, True)),
        ("openai", {"base_url": "http://127.0.0.1:9"}, (False, False)),
        ("openai", {"reads": []}, (False, False)),
        ("gemini-api", {}, (False, True)),
        ("anthropic", {}, (False, False)),
    ],
)
def test_only_a_model_known_to_read_them_takes_documents_and_sound(name, settings, takes):
    made = open_brain(name, config_for(None, brain=settings))
    assert (made.takes_documents, made.takes_sound) == takes


def test_a_document_and_a_sound_reach_the_model(mosquitto, service):
    service.responses = [stream("Hi")]
    pdf = {"name": "a.pdf", "media_type": "application/pdf", "data": "AAAA"}
    with brain(mosquitto, "openai", base_url=service.url, model="small", reads="document, sound") as spy:
        ask = spy.ask("look", attachments=[pdf, {"media_type": "audio/wav", "data": "BBBB"}])
        assert spy.answer(ask)["text"] == "Hi"
    assert service.asked[0]["messages"][-1]["content"][1:] == [
        {"type": "file", "file": {"filename": "a.pdf", "file_data": "data:application/pdf;base64,AAAA"}},
        {"type": "input_audio", "input_audio": {"data": "BBBB", "format": "wav"}},
    ]
