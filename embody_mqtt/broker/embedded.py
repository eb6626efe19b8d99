"""The broker's port and thread."""

import errno
import os
import socket
import threading
from concurrent.futures import Future
from typing import Self

from embody_mqtt.errors import BrokerError

HOST = "127.0.0.1"
_STOP_SECONDS = 1.0


class EmbeddedBroker:
    """Listens on loopback from the start of a `with` block to its end. Entering raises BrokerError."""

    def __init__(self, port: int) -> None:
        self.port = port

    def __enter__(self) -> Self:
        try:
            listener = socket.create_server((HOST, self.port))
        except (OSError, OverflowError) as error:
            raise BrokerError(self._explain(error)) from None
        self._stop: Future[None] = Future()
        started: Future[None] = Future()
        self._thread = threading.Thread(
            target=self._run, args=(listener, started), name="embody-broker", daemon=True
        )
        self._thread.start()
        if error_at_start := started.exception():
            raise BrokerError(self._explain(error_at_start)) from error_at_start
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set_result(None)
        self._thread.join(_STOP_SECONDS)

    def _run(self, listener: socket.socket, started: Future[None]) -> None:
        try:
            with listener:
                # Only the process that wins the port pays for amqtt.
                from embody_mqtt.broker.server import serve

                serve(listener, started, self._stop)
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)

    def _explain(self, cause: BaseException) -> str:
        number = cause.errno if isinstance(cause, OSError) else None
        if number == errno.EADDRINUSE:
            return (
                f"port {self.port} is taken; stop what listens there, or set mqtt.url to use it as the broker"
            )
        reason = os.strerror(number) if number else cause
        return f"the embedded broker cannot listen on {HOST}:{self.port}: {reason}"
