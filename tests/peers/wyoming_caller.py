"""A caller of the Wyoming port, made from the protocol's own library."""

import socket
import wave

from wyoming.audio import AudioChunk, AudioStart
from wyoming.event import read_event, write_event


def recording(path):
    with wave.open(str(path)) as file:
        assert (file.getframerate(), file.getsampwidth(), file.getnchannels()) == (16000, 2, 1)
        return file.readframes(file.getnframes())


def silence(seconds):
    return bytes(2 * round(16000 * seconds))


class Caller:
    def __init__(self, port, source="127.0.0.1"):
        self.socket = socket.create_connection(("127.0.0.1", port), 90, (source, 0))
        self._reader, self._writer = self.socket.makefile("rb"), self.socket.makefile("wb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for each in (self._reader, self._writer, self.socket):
            each.close()

    def send(self, *messages):
        for message in messages:
            write_event(message.event(), self._writer)

    def read(self):
        """None once the port has hung up."""
        return read_event(self._reader)

    def call(self, *messages):
        self.send(*messages)
        return self.read()

    def until(self, kind):
        events = [self.read()]
        while events[-1].type != kind:
            assert events[-1].type != "error", events[-1]
            events.append(self.read())
        return events

    def play(self, pcm, rate=16000, width=2, channels=1, size=320):
        """All at once, and with no `audio-stop`."""
        self.send(AudioStart(rate, width, channels))
        self.send(
            *(AudioChunk(rate, width, channels, pcm[at : at + size]) for at in range(0, len(pcm), size))
        )
