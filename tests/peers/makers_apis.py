"""A scripted model on loopback that speaks Anthropic's, OpenAI's Responses and Gemini's streaming APIs.

It always reasons first. The last @word of the ask picks what follows: @tool says a few words and calls a tool
before it replies, @e400 refuses, and @slow waits for the end of the test.
"""

import json
import re
import threading
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.peers.scripted_model import REPLY

REASONING = "Let me mull this over in private."
PREAMBLE = "Let me look."
REFUSAL = "the scripted model refuses API_KEY=hunter2"
# Of each program, a tool that needs no permission.
_CALLS = {
    "Read": lambda path: {"file_path": path},
    "read": lambda path: {"filePath": path},
    "read_file": lambda path: {"file_path": path},
    "exec_command": lambda path: {"cmd": f"cat {path}"},
}


def _words(text):
    return re.findall(r"\S+\s*", text)


def _anthropic(text, call):
    usage = {"input_tokens": 10, "output_tokens": 10}
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": "scripted"}
    yield {"type": "message_start", "message": {**message, "content": [], "usage": usage}}
    thought = [
        {"type": "thinking_delta", "thinking": REASONING},
        {"type": "signature_delta", "signature": "x"},
    ]
    blocks = [
        ({"type": "thinking", "thinking": ""}, thought),
        ({"type": "text", "text": ""}, [{"type": "text_delta", "text": word} for word in _words(text)]),
    ]
    if call:
        use = {"type": "tool_use", "id": "toolu_1", "name": call[0], "input": {}}
        blocks.append((use, [{"type": "input_json_delta", "partial_json": json.dumps(call[1])}]))
    for index, (block, deltas) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": "tool_use" if call else "end_turn"},
        "usage": usage,
    }
    yield {"type": "message_stop"}


def _responses(text, call):
    items = [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": REASONING}]},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]},
    ]
    if call:
        arguments = json.dumps(call[1])
        items.append({"type": "function_call", "call_id": "call_1", "name": call[0], "arguments": arguments})
    yield {"type": "response.created", "response": {"id": "response"}}
    for item in items:
        yield {"type": "response.output_item.done", "item": {"id": uuid.uuid4().hex, **item}}
    yield {"type": "response.completed", "response": {"id": "response"}}


def _gemini(text, call):
    parts = [{"text": REASONING, "thought": True}, *({"text": word} for word in _words(text))]
    if call:
        parts.append({"functionCall": {"name": call[0], "args": call[1]}})
    for part in parts:
        end = {"finishReason": "STOP"} if part is parts[-1] else {}
        yield {"candidates": [{"content": {"role": "model", "parts": [part]}, **end}]}


_APIS = {"/messages": _anthropic, "/responses": _responses, ":streamGenerateContent": _gemini}


class MakersModel(ThreadingHTTPServer):
    def __init__(self, readable):
        """`readable` is the file that the model's tool call reads."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.readable = f"http://127.0.0.1:{self.server_port}", str(readable)
        self.conversations = []
        self.is_holding, self.has_ended = threading.Event(), threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.has_ended.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        model, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        api = next((api for end, api in _APIS.items() if self.path.partition("?")[0].endswith(end)), None)
        if not api:
            self.send_error(404)
            return
        conversation = json.dumps(body.get("messages") or body.get("input") or body.get("contents"))
        model.conversations.append(conversation)
        word = ["", *re.findall(r"@(tool|e400|slow|plain)\b", conversation)][-1]
        has_result = re.search('"(tool_result|function_call_output|functionResponse)"', conversation)
        if word == "slow":
            model.is_holding.set()
            model.has_ended.wait()
        elif word == "e400":
            self._begin(400, "application/json")
            error = {"type": "invalid_request_error", "code": 400, "message": REFUSAL}
            self.wfile.write(json.dumps({"type": "error", "error": error}).encode())
        else:
            tool = next(
                (name for name in _CALLS if f'"name": "{name}"' in json.dumps(body.get("tools"))), None
            )
            calls = tool and word == "tool" and not has_result
            self._begin(200, "text/event-stream")
            for event in api(PREAMBLE, (tool, _CALLS[tool](model.readable))) if calls else api(REPLY, None):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def _begin(self, status, content_type):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
