"""Runs the relay's app on cheroot."""

import logging
import socket
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlencode
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from cheroot import wsgi
from cheroot.ssl.builtin import BuiltinSSLAdapter

from embody_mqtt.config import Config
from embody_mqtt.config.face import Face
from embody_mqtt.errors import EmbodyError
from embody_mqtt.relay.guard import Guard, address
from embody_mqtt.relay.site import create_site, is_page_file

log = logging.getLogger(__name__)

# The key under which the server puts its own request into the WSGI environment.
SERVER_REQUEST = "embody.request"
MAX_STREAMS = 24
# Each stream holds a thread, so the other routes need some of their own.
_SPARE_THREADS = 8
_STALL_SECONDS = 10


class RelayError(EmbodyError):
    """The relay cannot listen where it was told to."""


class _Gateway(wsgi.Gateway_10):
    def get_environ(self) -> dict[str, Any]:  # type: ignore[override]
        return {**super().get_environ(), SERVER_REQUEST: self.req}  # type: ignore[no-untyped-call]


class _Cheroot(wsgi.Server):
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


def face_link(face: Face, host: str, port: int, token: str | None) -> str:
    query = "?" + urlencode({"token": token}) if token else ""
    return f"{'https' if face.cert_file else 'http'}://{f'[{host}]' if ':' in host else host}:{port}/{query}"


def _tls(cert_file: Path, key_file: Path) -> BuiltinSSLAdapter:
    try:
        return BuiltinSSLAdapter(str(cert_file), str(key_file))
    except OSError as error:
        raise RelayError(f"cannot use face.cert_file and face.key_file: {error.strerror}") from None


class Server:
    """Listens while it is entered.

    It serves the page's files at once, so that a browser loads them while the rest of the body starts.
    Other requests wait for `complete`.
    """

    def __init__(self, config: Config) -> None:
        face = self._face = config.face
        self._host, self._port = face.host, face.port
        self.guard = Guard(config)
        self._site = create_site(face, self.guard)
        self._whole: Future[WSGIApplication] = Future()
        self._server = _Cheroot(
            (face.host, face.port),
            self._dispatch,
            numthreads=MAX_STREAMS + _SPARE_THREADS,
            request_queue_size=64,
            timeout=_STALL_SECONDS,
            shutdown_timeout=0,
        )
        self._server.gateway = _Gateway
        self._server.max_request_header_size = 64 * 1024
        if face.cert_file:
            self._server.ssl_adapter = _tls(face.cert_file, face.key_file or face.cert_file)

    @property
    def link(self) -> str:
        """What to open in a browser. It holds the token, if there is one, so it is not for a log."""
        return self._link(self.guard.token)

    @property
    def view_link(self) -> str | None:
        """For a screen that may only watch. None where anyone who reaches the port may control."""
        return self._link(self.guard.view_token) if self.guard.needs_token else None

    def complete(self, app: WSGIApplication) -> None:
        self._whole.set_result(app)

    def _dispatch(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if not self._whole.done() and is_page_file(environ["PATH_INFO"]):
            return self._site(environ, start_response)
        return self._whole.result()(environ, start_response)

    def _link(self, token: str | None) -> str:
        literal = address(self._host)
        host = socket.gethostname() if literal and literal.is_unspecified else self._host
        return face_link(self._face, host, self._port, token)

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
        if not self._whole.done():
            # The start failed, and a request that still waited would hold up the exit.
            self.complete(self._site)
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
