"""Reads Wyoming's events from bytes. No I/O. The library's own reader believes any length that it is told."""

from typing import Annotated, Any, Literal

from pydantic import Field, StrictInt
from wyoming.event import Event

from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.wire import Message, Prose, Text, load_json

# Half a minute of sound, as Home Assistant sends it.
PAYLOAD_BYTES = 1024 * 1024
EVENT_BYTES = 2 * limits.MESSAGE_BYTES + PAYLOAD_BYTES


class _Header(Message):
    type: Text
    data: dict[str, Any] | None = None
    data_length: Annotated[StrictInt, Field(ge=0, le=limits.MESSAGE_BYTES)] | None = None
    payload_length: Annotated[StrictInt, Field(ge=0, le=PAYLOAD_BYTES)] | None = None


class SoundFormat(Message):
    rate: Annotated[int, Field(ge=8000, le=192_000)]
    width: Literal[2, 4]
    channels: Annotated[int, Field(ge=1, le=8)]


class Words(Message):
    text: Text


class Request(Message):
    text: Prose
    context: dict[str, Any] | None = None


class EventReader:
    def __init__(self) -> None:
        self._waiting = bytearray()
        self._header: _Header | None = None

    @property
    def is_full(self) -> bool:
        """It holds more than the largest event."""
        return len(self._waiting) > EVENT_BYTES

    def feed(self, received: bytes) -> None:
        self._waiting += received

    def take(self) -> Event | None:
        """None until an event is whole. Raises PayloadError, after which nothing more can be read."""
        header = self._header = self._header or self._take_header()
        if not header or len(self._waiting) < (header.data_length or 0) + (header.payload_length or 0):
            return None
        self._header = None
        more, payload = self._cut(header.data_length or 0), self._cut(header.payload_length or 0)
        return Event(header.type, (header.data or {}) | (_object_in(more) if more else {}), payload)

    def _take_header(self) -> _Header | None:
        end = self._waiting.find(b"\n", 0, limits.MESSAGE_BYTES)
        if end >= 0:
            return _Header.of(_object_in(self._cut(end + 1)))
        if len(self._waiting) >= limits.MESSAGE_BYTES:
            raise PayloadError(f"an event's first line may have {limits.MESSAGE_BYTES} bytes at most")
        return None

    def _cut(self, count: int) -> bytes:
        taken = bytes(self._waiting[:count])
        del self._waiting[:count]
        return taken


def _object_in(raw: bytes) -> dict[str, Any]:
    try:
        value = load_json(raw.decode())
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise PayloadError("this is not a Wyoming event, which is a JSON object in UTF-8")
    return value
