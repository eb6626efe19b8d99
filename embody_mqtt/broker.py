"""The embedded broker: amqtt on a thread, for this machine alone."""

import asyncio
import errno
import logging
import os
import threading
from concurrent.futures import Future
from typing import Any, Self

from amqtt.broker import Broker  # type: ignore[import-untyped]
from amqtt.errors import BrokerError as AmqttError  # type: ignore[import-untyped]

from embody_mqtt.errors import BrokerError

log = logging.getLogger(__name__)

_HOST = "127.0.0.1"
_STOP_SECONDS = 1.0


class _Amqtt(Broker):  # type: ignore[misc]
    """amqtt, with two of its faults worked around."""

    def __init__(self, port: int) -> None:
        super().__init__(
            {
                # asyncio sets TCP_NODELAY on each connection.
                "listeners": {"default": {"type": "tcp", "bind": f"{_HOST}:{port}"}},
                "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
            }
        )
        self._writers: set[asyncio.StreamWriter] = set()

    async def stream_connected(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, listener_name: str
    ) -> None:
        self._writers.add(writer)
        try:
            await super().stream_connected(reader, writer, listener_name)
        finally:
            self._writers.discard(writer)
            writer.close()

    async def _publish_retained_messages_for_subscription(self, subscription: Any, session: Any) -> None:
        """amqtt gives each newcomer what any client has subscribed to.

        A `mosquitto_pub` that leaves that unread resets its connection, and its message is lost.
        """
        if any(holder is session for holder, _ in self._subscriptions.get(subscription[0], ())):
            await super()._publish_retained_messages_for_subscription(subscription, session)

    def drop_connections(self) -> None:
        """amqtt's own shutdown waits for each client."""
        for writer in self._writers:
            writer.transport.abort()


class EmbeddedBroker:
    """Listens on loopback from the start of a `with` block to its end. Entering raises BrokerError."""

    def __init__(self, port: int) -> None:
        self.port = port

    def __enter__(self) -> Self:
        # amqtt logs a traceback for routine events, such as a client that vanishes.
        for name in ("amqtt", "transitions"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        self._stop: Future[None] = Future()
        started: Future[None] = Future()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve(started)), name="embody-broker", daemon=True
        )
        self._thread.start()
        try:
            started.result()
        except AmqttError as error:
            raise BrokerError(self._explain(error.__cause__ or error)) from None
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set_result(None)
        self._thread.join(_STOP_SECONDS)

    async def _serve(self, started: Future[None]) -> None:
        asyncio.get_running_loop().set_exception_handler(lambda _, context: log.debug(context["message"]))
        try:
            broker = _Amqtt(self.port)
            await broker.start()
        except Exception as error:
            started.set_exception(error)
            return
        started.set_result(None)
        await asyncio.wrap_future(self._stop)
        broker.drop_connections()
        await broker.shutdown()

    def _explain(self, cause: BaseException) -> str:
        number = cause.errno if isinstance(cause, OSError) else None
        if number == errno.EADDRINUSE:
            return (
                f"port {self.port} is taken; stop what listens there, or set mqtt.url to use it as the broker"
            )
        reason = os.strerror(number) if number else cause
        return f"the embedded broker cannot listen on {_HOST}:{self.port}: {reason}"
