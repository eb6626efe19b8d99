"""Runs the relay's app on cheroot."""

import logging
import socket
import threading
from concurrent.futures import Future
from typing import Any, Self
from urllib.parse import urlencode

from cheroot import wsgi

from embody_mqtt.config import Config, state_folder
from embody_mqtt.errors import EmbodyError
from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.relay.app import SERVER_REQUEST, create_app
from embody_mqtt.relay.feed import MAX_STREAMS, Feed
from embody_mqtt.relay.guard import Guard, address, is_loopback, saved_token

log = logging.getLogger(__name__)

# Each stream holds a thread, so the other routes need some of their own.
_SPARE_THREADS = 8
_STALL_SECONDS = 10


class RelayError(EmbodyError):
    """The relay cannot listen where it was told to."""


class _Gateway(wsgi.Gateway_10):
    def get_environ(self) -> dict[str, Any]:  # type: ignore[override]
        return {**super().get_environ(), SERVER_REQUEST: self.req}  # type: ignore[no-untyped-call]


class _Server(wsgi.Server):
    bind_failure: OSError | None = None

    def bind_socket(self, listener: socket.socket, bind_addr: Any) -> socket.socket:  # type: ignore[override]
        # Connections inherit this. Without it, a tablet that left the network keeps its stream for minutes.
        if hasattr(socket, "TCP_USER_TIMEOUT"):
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, _STALL_SECONDS * 1000)
        try:
            listener.bind(bind_addr)
        except OSError as error:
            # cheroot keeps only a long text of it.
            self.bind_failure = error
            listener.close()
            raise
        return listener

    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        # Below an error it tells of clients that went away, which is no news.
        log.log(level if level >= logging.ERROR else logging.DEBUG, "%s", msg, exc_info=traceback)


class Relay:
    """Serves the face while it is entered. It shows `lost` until `show` is given a snapshot."""

    def __init__(self, config: Config, *, demo: bool = False) -> None:
        face = config.face
        self._host, self._port = face.host, face.port
        self._token = face.token.get_secret_value() if face.token else None
        # A further host name means a proxy, which brings the network to a loopback port.
        if not self._token and (face.allowed_hosts or not is_loopback(face.host)):
            self._token = saved_token(state_folder() / "face-token")
        self._feed = Feed()
        guard = Guard(face.host, face.allowed_hosts, self._token)
        self._server = _Server(
            (face.host, face.port),
            create_app(config, self._feed, guard, demo=demo),
            numthreads=MAX_STREAMS + _SPARE_THREADS,
            request_queue_size=64,
            timeout=_STALL_SECONDS,
            shutdown_timeout=0,
        )
        self._server.gateway = _Gateway
        self._server.max_request_header_size = 64 * 1024

    @property
    def link(self) -> str:
        """What to open in a browser. It holds the token, if there is one, so it is not for a log."""
        literal, host = address(self._host), self._host
        if literal and literal.is_unspecified:
            host = socket.gethostname()
        elif ":" in host:
            host = f"[{host}]"
        query = "?" + urlencode({"token": self._token}) if self._token else ""
        return f"http://{host}:{self._port}/{query}"

    def show(self, snapshot: Snapshot | None) -> None:
        """Never blocks."""
        self._feed.show(snapshot)

    def __enter__(self) -> Self:
        listening: Future[None] = Future()
        threading.Thread(target=self._serve, args=(listening,), name="embody-relay", daemon=True).start()
        try:
            listening.result()
        except (OSError, UnicodeError):
            failure = self._server.bind_failure
            cause = failure.strerror if failure else "no such address"
            raise RelayError(
                f"cannot serve the face on {self._host}:{self._port}: {cause}; "
                "choose another port with --port, or check face.host"
            ) from None
        # Port 0 asks for any free one.
        self._port = int(self._server.bind_addr[1])
        return self

    def __exit__(self, *_: object) -> None:
        self._feed.close()
        self._server.stop()

    def _serve(self, listening: Future[None]) -> None:
        # Started from this daemon thread, cheroot's workers are daemons too, and never hold up an exit.
        try:
            self._server.prepare()
        except Exception as error:
            listening.set_exception(error)
        else:
            listening.set_result(None)
            self._server.serve()
