"""amqtt, serving the clients of a socket that is already bound."""

import asyncio
import logging
import socket
import time
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from amqtt.broker import Broker  # type: ignore[import-untyped]

from embody_mqtt.broker.connection import Connection

log = logging.getLogger(__name__)

_ACCEPT_AGAIN_SECONDS = 0.2
_WARN_AGAIN_SECONDS = 600


def serve(listener: socket.socket, started: Future[None], stop: Future[None]) -> None:
    # amqtt logs a traceback for routine events, such as a client that vanishes.
    for name in ("amqtt", "transitions"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    asyncio.run(_serve(listener, started, stop))


async def _serve(listener: socket.socket, started: Future[None], stop: Future[None]) -> None:
    asyncio.get_running_loop().set_exception_handler(lambda _, context: log.debug(context["message"]))
    broker = _Amqtt()
    await broker.start()
    accepting = asyncio.create_task(broker.accept(listener))
    started.set_result(None)
    await asyncio.wrap_future(stop)
    accepting.cancel()
    await asyncio.wait([accepting])
    listener.close()
    # amqtt's own shutdown waits for each client.
    for connection in broker.connections:
        connection.drop()
    await broker.shutdown()


class _Amqtt(Broker):  # type: ignore[misc]
    """amqtt, with its faults worked around."""

    def __init__(self) -> None:
        super().__init__(
            {
                "listeners": {"default": {"type": "external"}},
                "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
            }
        )
        self.connections: set[Connection] = set()
        self._running: set[asyncio.Task[Any]] = set()
        self._quiet_until: dict[str, float] = {}

    async def accept(self, listener: socket.socket) -> None:
        """At the descriptor limit, asyncio's own server reports hundreds of failures a second."""
        listener.setblocking(False)
        while True:
            try:
                client, _ = await asyncio.get_running_loop().sock_accept(listener)
            except ConnectionAbortedError:
                continue
            except OSError as error:
                self._warn(f"cannot take new clients ({error.strerror}); they wait until it can")
                await asyncio.sleep(_ACCEPT_AGAIN_SECONDS)
            else:
                self._keep(asyncio.create_task(self._attend(client)))

    async def _attend(self, client: socket.socket) -> None:
        # macOS refuses the option for a client that has already left.
        with suppress(OSError):
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        reader, writer = await asyncio.open_connection(sock=client)
        connection = Connection(reader, writer, lambda: not self._broadcast_queue.empty(), self._warn)
        self.connections.add(connection)
        try:
            await self.external_connected(connection, connection, "default")
        finally:
            self.connections.discard(connection)
            connection.drop()

    async def _initialize_client_session(self, connection: Connection, *rest: Any) -> tuple[Any, Any]:
        handler, session = await super()._initialize_client_session(connection, *rest)
        connection.admit(session)
        return handler, session

    async def _handle_message_delivery(self, session: Any, handler: Any, delivery: Any) -> bool:
        """After a forbidden topic, amqtt would keep the session for ever, and never send its will."""
        if not await super()._handle_message_delivery(session, handler, delivery):
            handler.writer.drop()
        return True

    async def _run_broadcast(self, _: object) -> None:
        """amqtt frees deliveries in order, so one unanswered delivery would keep every later message."""
        deliveries: deque[asyncio.Task[Any]] = deque()
        await super()._run_broadcast(deliveries)
        for delivery in deliveries:
            self._keep(delivery)

    async def _publish_retained_messages_for_subscription(self, subscription: Any, session: Any) -> None:
        """amqtt gives each newcomer what any client has subscribed to.

        A `mosquitto_pub` that leaves that unread resets its connection, and its message is lost.
        """
        if any(holder is session for holder, _ in self._subscriptions.get(subscription[0], ())):
            # Apart, since the client's acknowledgements may stand behind messages that it wants routed.
            sending = super()._publish_retained_messages_for_subscription(subscription, session)
            self._keep(asyncio.create_task(sending))

    def _keep(self, task: asyncio.Task[Any]) -> None:
        self._running.add(task)
        task.add_done_callback(self._running.discard)

    def _warn(self, text: str) -> None:
        if (now := time.monotonic()) >= self._quiet_until.get(text, now):
            self._quiet_until[text] = now + _WARN_AGAIN_SECONDS
            log.warning("the embedded broker %s", text)
