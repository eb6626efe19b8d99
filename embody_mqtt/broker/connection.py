"""One client's socket as amqtt sees it, with the limits that amqtt lacks."""

import asyncio
import io
from collections.abc import Callable
from typing import Any

# As in mosquitto/embody.conf.
MAX_PACKET_BYTES = 4 * 2**20
# Mosquitto's queue holds 1000 messages of any size, which a Pi cannot afford.
MAX_BACKLOG_BYTES = 4 * MAX_PACKET_BYTES
CONNECT_SECONDS = 10.0

# About what amqtt spends on a message that awaits its acknowledgement, beside the payload.
_IN_FLIGHT_BYTES = 4096
_CONNECT = b"\x10"
_MQTT_3_1_1 = b"\x00\x04MQTT\x04"
# CONNACK with "unacceptable protocol version", which clients of every version understand.
_WRONG_VERSION = b"\x20\x02\x00\x01"


class Connection:
    """Both of amqtt's adapters. It hands over only whole packets, and a write never waits."""

    def __init__(
        self,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        is_broker_busy: Callable[[], bool],
        warn: Callable[[str], None],
    ) -> None:
        self._reader = reader
        # A writer that is collected closes its transport.
        self._writer = writer
        self._transport = writer.transport
        self._is_broker_busy = is_broker_busy
        self._warn = warn
        self._session: Any = None
        self._patience: float | None = CONNECT_SECONDS
        self._packet = io.BytesIO()
        self._is_dropped = False

    def admit(self, session: Any) -> None:
        self._session = session
        # MQTT allows one and a half periods of silence, and 0 means any.
        self._patience = 1.5 * session.keep_alive or None
        # amqtt's own timer drops nobody, and would cut a read short in the middle of a packet.
        session.keep_alive = 0

    def drop(self, warning: str | None = None) -> None:
        """amqtt then finds the end of the stream, and sends the client's will."""
        if warning:
            self._warn(warning)
        self._is_dropped = True
        self._packet = io.BytesIO()
        self._transport.abort()

    async def read(self, n: int = -1) -> bytes:
        data = self._packet.read(n)
        if n and not data:
            await self._let_broker_catch_up()
            try:
                async with asyncio.timeout(self._patience):
                    self._packet = io.BytesIO(b"" if self._is_dropped else await self._next_packet())
            except (OSError, EOFError):
                self.drop()
            data = self._packet.read(n)
        if len(data) < n:
            self.drop()
        return data

    async def _let_broker_catch_up(self) -> None:
        """A fast sender's messages wait in its own socket, and its last one is routed before it leaves."""
        await asyncio.sleep(0)
        while (
            self._session
            and not self._is_dropped
            and (self._session.delivered_message_queue.qsize() or self._is_broker_busy())
        ):
            await asyncio.sleep(0)

    async def _next_packet(self) -> bytes:
        """Empty if the packet is refused."""
        header = await self._reader.readexactly(1)
        if not self._session and header != _CONNECT:
            return b""
        length = 0
        for shift in (0, 7, 14, 21):
            header += await self._reader.readexactly(1)
            length |= (header[-1] & 0x7F) << shift
            if header[-1] < 0x80:
                break
        else:
            return b""
        if len(header) + length > MAX_PACKET_BYTES:
            self._warn(f"dropped a client that sent a packet of more than {MAX_PACKET_BYTES >> 20} MiB")
            return b""
        body = await self._reader.readexactly(length)
        if not self._session and not body.startswith(_MQTT_3_1_1):
            self._warn("refused a client that does not speak MQTT 3.1.1; for MQTT 5, use Mosquitto")
            self.write(_WRONG_VERSION)
            return b""
        return header + body

    def write(self, data: bytes) -> None:
        if self._transport.is_closing():
            return
        if max(self._transport.get_write_buffer_size() + len(data), self._in_flight()) > MAX_BACKLOG_BYTES:
            # A client that joins again learns the present. One that silently missed messages would not.
            self.drop(f"dropped a client that fell more than {MAX_BACKLOG_BYTES >> 20} MiB behind")
        else:
            self._transport.write(data)

    def _in_flight(self) -> int:
        flights = (self._session.inflight_in, self._session.inflight_out) if self._session else ()
        return sum(len(message.data) + _IN_FLIGHT_BYTES for each in flights for message in each.values())

    async def drain(self) -> None:
        """Waiting here would move the backlog into amqtt's tasks, where nothing counts it."""

    async def close(self) -> None:
        self.drop()

    def get_peer_info(self) -> Any:
        return self._transport.get_extra_info("peername")

    def get_ssl_info(self) -> None:
        return None
