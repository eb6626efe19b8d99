"""The stand-in for a language model: an OpenAI-compatible server on loopback that follows scripts.

The last @word in the newest user message picks the script. With none, the model just replies.
"""

import contextlib
import json
import re
import threading
import time
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.peers.waiting import wait_until

NAME = "scripted"
CONTEXT_LENGTH = 128_000
REPLY = "Hello from the scripted model. It speaks in three sentences. This is the last one."
USAGE = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}


@dataclass(frozen=True)
class Script:
    """Call these tools together, if there are any, and then reply."""

    calls: tuple = ()  # Pairs of a tool's name and its arguments.
    preamble: str = ""  # Said along with the calls.
    reply: str | None = None  # None: the model's own `reply`.
    pace: float = 0  # Seconds between streamed words.
    status: int = 200  # Any other status fails the request.


def shell(command, **more):
    return Script(calls=(("terminal", {"command": command}),), **more)


# Paths are relative to the agent's working folder, where the Hermes peer puts a.txt and b.txt.
SCRIPTS = {
    "tool": shell("echo hi"),
    "narrate": shell("sleep 1", preamble="Let me look."),
    "toolerr": shell("exit 3"),
    "slowtool": shell("sleep 15"),
    "danger": shell("rm -rf ./disposable"),
    "parallel": Script(calls=(("read_file", {"path": "a.txt"}), ("read_file", {"path": "b.txt"}))),
    "sub": Script(calls=(("delegate_task", {"goal": "child job @child"}),)),
    "child": shell("echo child"),
    "todo": Script(calls=(("todo", {}),)),
    "clarify": Script(calls=(("clarify", {"question": "Which colour?", "choices": ["red", "blue"]}),)),
    "paced": Script(pace=0.1),
    "slow": Script(reply="word " * 150, pace=0.1),
    "e400": Script(status=400),
    "e500": Script(status=500),
}


@dataclass(frozen=True)
class Request:
    body: dict
    prompt: str  # The newest user message.
    word: str  # The script that it picked, or "".
    after_tools: bool  # Whether it carries the results of this turn's tool calls.

    @classmethod
    def parse(cls, body):
        messages = body["messages"]
        newest = max(index for index, message in enumerate(messages) if message["role"] == "user")
        prompt = str(messages[newest]["content"])
        # Hermes quotes earlier prompts when it asks for a title or hands over a subagent's result.
        is_turn = body.get("tools") or "your body" in str(messages[0])
        quoted = not is_turn or "ASYNC DELEGATION" in prompt
        words = [] if quoted else re.findall(r"@(\w+)", prompt)
        after_tools = any(message["role"] == "tool" for message in messages[newest:])
        return cls(body, prompt, words[-1] if words else "", after_tools)


class Hold:
    """Keeps the matching requests unanswered until `release()`, or the end of its `with` block."""

    def __init__(self, text, after_tools):
        self.text, self.after_tools = text, after_tools
        self.reached, self.released = threading.Event(), threading.Event()

    def detain(self, request):
        if self.text in request.prompt and self.after_tools in (None, request.after_tools):
            self.reached.set()
            self.released.wait()

    def wait(self, timeout=90):
        """Until a request is being held."""
        assert self.reached.wait(timeout), f"the model got no request with {self.text!r}"

    def release(self):
        self.released.set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.release()


class ScriptedModel:
    def __init__(self):
        self.scripts = dict(SCRIPTS)
        self.reply = REPLY
        self.requests = []
        self._holds = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def hold(self, text="", after_tools=None):
        """Hold back the answer to prompts with this text: before the tools ran, after, or both (None)."""
        hold = Hold(text, after_tools)
        self._holds.append(hold)
        return hold

    def wait_request(self, text="", timeout=90):
        """Until a prompt has had this text; returns the request."""
        return wait_until(
            lambda: next((request for request in list(self.requests) if text in request.prompt), None),
            timeout,
            lambda: f"no prompt had {text!r}: {[request.prompt[:80] for request in self.requests]}",
        )

    def script_for(self, request):
        self.requests.append(request)
        for hold in list(self._holds):
            hold.detain(request)
        return self.scripts.get(request.word, Script())

    def release_all(self):
        for hold in self._holds:
            hold.release()

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release_all()
        self._server.shutdown()
        self._server.server_close()


def _tool_calls(script):
    return [
        {
            "index": index,
            "id": f"call_{uuid.uuid4().hex[:8]}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(arguments)},
        }
        for index, (name, arguments) in enumerate(script.calls)
    ]


def _completion(kind, finish_reason, **choice):
    return {
        "id": "completion",
        "object": kind,
        "created": int(time.time()),
        "model": NAME,
        "choices": [{"index": 0, "finish_reason": finish_reason, **choice}],
        "usage": USAGE if finish_reason else None,
    }


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):  # An interrupted agent hangs up.
            super().handle()

    def do_GET(self):
        if self.path == "/v1/models":
            self._send(200, {"object": "list", "data": [{"id": NAME, "context_length": CONTEXT_LENGTH}]})
        else:
            self._send(404, {})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/v1/chat/completions":
            self._answer(Request.parse(body))
        else:
            self._send(404, {})

    def _answer(self, request):
        model = self.server.model
        script = model.script_for(request)
        if script.status != 200:
            self._send(script.status, {"error": {"message": "scripted failure", "type": "scripted"}})
            return
        if script.calls and not request.after_tools:
            text, calls, finish_reason = script.preamble, {"tool_calls": _tool_calls(script)}, "tool_calls"
        else:
            text, calls, finish_reason = model.reply if script.reply is None else script.reply, {}, "stop"
        if request.body.get("stream"):
            self._stream(text, calls, finish_reason, script.pace)
        else:
            message = {"role": "assistant", "content": text, **calls}
            self._send(200, _completion("chat.completion", finish_reason, message=message))

    def _stream(self, text, calls, finish_reason, pace):
        def send(delta, finish_reason=None):
            chunk = _completion("chat.completion.chunk", finish_reason, delta=delta)
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

        self._begin(200, "text/event-stream")
        send({"role": "assistant"})
        for word in re.findall(r"\s*\S+\s*", text):
            send({"content": word})
            time.sleep(pace)
        if calls:
            send(calls)
        send({}, finish_reason)
        self.wfile.write(b"data: [DONE]\n\n")

    def _send(self, status, document):
        self._begin(status, "application/json")
        self.wfile.write(json.dumps(document).encode())

    def _begin(self, status, content_type):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
