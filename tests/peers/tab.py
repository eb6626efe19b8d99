"""A scripted tab: the page's side of the relay's room routes, sharing no code with the product."""

import base64
import json
import secrets
import select
import socket
import threading
import time
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlencode

import numpy as np

from tests.peers.waiting import wait_until

RATE = 16_000
_TICK_SECONDS = 0.02
_REPORT_SECONDS = 0.2


class Tab:
    """Posts its microphone at a real one's pace, and plays what it is sent by the clock.

    `events` holds each named event as (`perf_counter` time, name, data). While `is_frozen`, it posts nothing.
    """

    def __init__(self, port, room, *, tab=None, background=None, **query):
        self.port, self.id = port, tab or secrets.token_hex(4)
        self.events = []
        self.is_frozen = False
        # When the last sample given to `say` reached the microphone.
        self.said_at = None
        self._query = {"room": room, "tab": self.id, **query}
        self.background = np.zeros(RATE, np.float32) if background is None else background
        self._unsaid = np.zeros(0, np.float32)
        self._microphone = {"open": False}
        self._played = self._sent = self._captured = 0
        self._closed = threading.Event()

    def __enter__(self):
        self._stream = HTTPConnection("127.0.0.1", self.port, timeout=60)
        self._stream.request("GET", f"/events?{urlencode(self._query)}")
        self._socket = self._stream.sock
        self._reader = threading.Thread(target=self._read, args=(self._stream.getresponse(),), daemon=True)
        self._reader.start()
        self.room = self.wait("room")
        self._devices = threading.Thread(target=self._run_devices, daemon=True)
        self._devices.start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._reader.join()
        self._devices.join()
        self._stream.close()

    @property
    def is_connected(self):
        return self._reader.is_alive()

    def all(self, name):
        return [data for _, heard, data in list(self.events) if heard == name]

    def latest(self, name):
        return next(reversed(self.all(name)), {})

    def wait(self, name, timeout=60, **fields):
        """Until the newest event of this name has these fields; returns it."""
        return wait_until(
            lambda: fields.items() <= (data := self.latest(name)).items() and data,
            timeout,
            lambda: f"no {name} with {fields}; the last was {str(self.latest(name))[:300]}",
        )

    def wait_for_voice(self, timeout=120):
        wait_until(
            lambda: {"listen", "speak"} <= set(self.latest("controls").get("abilities", ())),
            timeout,
            lambda: f"the controls are {self.latest('controls')}",
        )

    def say(self, samples):
        """Returns at once. The sound waits for the microphone to be open."""
        self.said_at, self._unsaid = None, np.asarray(samples, np.float32)

    def post(self, route, body, connection=None, **query):
        """The status, and the answer's JSON if it has any."""
        own = connection or HTTPConnection("127.0.0.1", self.port, timeout=60)
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        if own.sock and select.select([own.sock], [], [], 0)[0]:
            # The relay has closed it for being idle. A browser opens another, too.
            own.close()
        own.request("POST", f"{route}?{urlencode({'session': self.room.get('session'), **query})}", data)
        answer = own.getresponse()
        text = answer.read()
        if not connection:
            own.close()
        return answer.status, json.loads(text) if text else None

    def control(self, name, **fields):
        status, answer = self.post(f"/control/{name}", fields, node=self.room["node"])
        assert status == 200, answer
        return answer

    def _read(self, response):
        name = None
        with suppress(OSError, HTTPException, ValueError), response:
            for line in response:
                if line.startswith(b"event: "):
                    name = line[7:].strip().decode()
                elif line.startswith(b"data: ") and name:
                    self._note(name, json.loads(line[6:]))
                    name = None

    def _note(self, name, data):
        if name == "microphone":
            self._microphone = data
        elif name == "flush":
            self._played = self._sent = data["at"]
        elif name == "audio":
            data["samples"] = np.frombuffer(base64.b64decode(data.pop("pcm")), "<i2") / 32768
            if self._played >= self._sent:
                self._played = data["at"]
            self._rate, self._sent = data["rate"], data["at"] + len(data["samples"])
        self.events.append((time.perf_counter(), name, data))

    def _capture(self, count):
        sound = np.take(self.background, self._captured + np.arange(count), mode="wrap")
        words, self._unsaid = self._unsaid[:count], self._unsaid[count:]
        sound[: len(words)] = words
        if len(words) and not len(self._unsaid):
            self.said_at = time.perf_counter() - (count - len(words)) / RATE
        self._captured += count
        return (sound.clip(-1, 1) * 32767).astype("<i2").tobytes()

    def _run_devices(self):
        if "session" not in self.room:
            return
        link = HTTPConnection("127.0.0.1", self.port, timeout=60)
        with suppress(OSError, HTTPException):
            self.post("/room/status", {"microphone": None, "speaker": None, "cancels_echo": True}, link)
            before, reported_at, batch = time.perf_counter(), 0, b""
            while not self._closed.wait(_TICK_SECONDS):
                now = time.perf_counter()
                passed, before = min(now - before, 1), now
                if self.is_frozen:
                    continue
                microphone = self._microphone
                batch = batch + self._capture(round(passed * RATE)) if microphone["open"] else b""
                if batch and len(batch) / 2 / RATE >= microphone["batch_ms"] / 1000:
                    self.post("/room/audio", batch, link, at=self._captured - len(batch) // 2)
                    batch = b""
                if self._played < self._sent:
                    self._played = min(self._sent, self._played + round(passed * self._rate))
                    if now > reported_at + _REPORT_SECONDS or self._played == self._sent:
                        reported_at = now
                        self.post("/room/played", {"at": self._played}, link)
        link.close()
