"""Stands in for Bedrock on loopback. It plays back replies in AWS's binary event stream."""

import json
import ssl
import struct
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from zlib import crc32

import trustme

# In a reply, it keeps the server silent until the client hangs up or the test ends.
SILENCE = object()


def frame(name, payload, kind="event"):
    fields = {":message-type": kind, f":{kind}-type": name, ":content-type": "application/json"}
    headers = b"".join(
        bytes([len(key)]) + key.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
        for key, value in fields.items()
    )
    body = json.dumps(payload).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    message = lengths + struct.pack(">I", crc32(lengths)) + headers + body
    return message + struct.pack(">I", crc32(message))


def delta(index=0, **fields):
    return frame("contentBlockDelta", {"contentBlockIndex": index, "delta": fields})


def end(reason="end_turn"):
    return frame("messageStop", {"stopReason": reason})


def says(*pieces):
    return [frame("messageStart", {"role": "assistant"}), *(delta(text=each) for each in pieces), end()]


def calls(name, index=1, **arguments):
    start = {"toolUse": {"toolUseId": f"tooluse_{index}", "name": name}}
    written = json.dumps(arguments)
    return [
        frame("contentBlockStart", {"contentBlockIndex": index, "start": start}),
        *(delta(index, toolUse={"input": each}) for each in (written[:9], written[9:])),
    ]


class BedrockEndpoint(ThreadingHTTPServer):
    """Each of `replies` is a list of frames, SILENCE, or a refusal's status, code and message."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        # The SDK sends a bearer token only over TLS.
        self.authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self.authority.issue_cert("127.0.0.1").configure_cert(context)
        self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"https://127.0.0.1:{self.server_port}"
        self.replies, self.asked, self.heads = [], [], []
        self.was_hung_up_on, self.has_ended = threading.Event(), threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.has_ended.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(OSError):
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.replies.pop(0)
        self.server.heads.append((self.path, self.headers["Authorization"]))
        self.server.asked.append(body)
        if reply is SILENCE:
            self.server.has_ended.wait()
            self.close_connection = True
        elif isinstance(reply, tuple):
            self._begin(reply[0], {"x-amzn-ErrorType": reply[1], "Content-Type": "application/json"})
            self._send([json.dumps({"message": reply[2]}).encode()])
        else:
            self._begin(200, {"Content-Type": "application/vnd.amazon.eventstream"})
            self._send(reply)

    def _begin(self, status, headers):
        self.send_response(status)
        for key, value in {**headers, "Transfer-Encoding": "chunked", "Connection": "close"}.items():
            self.send_header(key, value)
        self.end_headers()

    def _send(self, chunks):
        for chunk in [*chunks, b""]:
            if chunk is SILENCE:
                with suppress(OSError):
                    self.rfile.read()
                self.server.was_hung_up_on.set()
                return
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
