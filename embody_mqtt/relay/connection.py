"""One client's connection, from the TLS handshake to the close. cheroot reads and writes its HTTP."""

import io
import logging
import socket
import ssl
from contextlib import suppress
from time import monotonic
from typing import Any
from wsgiref.types import WSGIApplication, WSGIEnvironment

from cheroot import wsgi
from cheroot.errors import MaxSizeExceeded
from cheroot.makefile import StreamWriter
from cheroot.server import HTTPConnection, HTTPRequest, SizeCheckWrapper
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.serving import DechunkedInput

from embody_mqtt.protocol import limits
from embody_mqtt.relay.seats import Kind, Seats

log = logging.getLogger(__name__)

# The key under which the server puts its own request into the WSGI environment.
SERVER_REQUEST = "embody.request"
STALL_SECONDS = 10
_HEAD_BYTES = 64 * 1024
_TLS_HANDSHAKE = b"\x16"
_USE_HTTPS = (
    b"HTTP/1.1 400 Bad Request\r\nContent-Type: text/html\r\nConnection: close\r\n\r\n"
    b'<script>location.replace(location.href.replace("http:", "https:"))</script>'
    b"This port speaks only HTTPS (TLS)."
)


def seat_as(kind: Kind, environ: WSGIEnvironment) -> None:
    """Tells the server what this request has shown its connection to be."""
    if request := environ.get(SERVER_REQUEST):
        request.conn.seats.move(request.conn, kind)


def hang_up(connection: socket.socket) -> None:
    """Also frees a thread that is stuck in a read or a write."""
    with suppress(OSError):
        # Not the TLS socket's own, which would let a write in progress go out in the clear.
        socket.socket.shutdown(connection, socket.SHUT_RDWR)


class _Chunks(DechunkedInput):
    """cheroot's own reader holds a whole chunk, and a line of any length, in memory."""

    def __init__(self, source: Any) -> None:
        # The chunks' sizes may take as much room again as their content.
        super().__init__(SizeCheckWrapper(source, 2 * limits.PACKET_BYTES))  # type: ignore[arg-type]

    def readinto(self, buffer: bytearray) -> int:  # type: ignore[override]
        try:
            # Through a view, a chunk that is cut short is an error, and cannot shrink the buffer.
            return super().readinto(memoryview(buffer))  # type: ignore[arg-type]
        except MaxSizeExceeded:
            raise RequestEntityTooLarge from None

    @property
    def remaining(self) -> bool:
        return not self._done


class _Request(HTTPRequest):
    rfile: Any

    def parse_request(self) -> None:
        try:
            super().parse_request()
        except (ValueError, UnboundLocalError):
            # cheroot trips over a broken address or a folded first header, and would log a traceback.
            self.simple_response("400 Bad Request", "Malformed request")

    def send_headers(self) -> None:
        # To keep the connection, cheroot would read the rest of the body into memory before it answers.
        if self.rfile.remaining:
            self.close_connection = True
        super().send_headers()


class _Gateway(wsgi.Gateway_10):
    def get_environ(self) -> dict[str, Any]:  # type: ignore[override]
        environ: dict[str, Any] = super().get_environ()  # type: ignore[no-untyped-call]
        environ[SERVER_REQUEST] = self.req
        if self.req.chunked_read:
            environ["wsgi.input"] = self.req.rfile = _Chunks(self.req.conn.rfile)
        else:
            # Werkzeug looks only for the key, and would then take a body that was cut short for whole.
            del environ["wsgi.input_terminated"]
        return environ


class Http(wsgi.Server):
    """What cheroot's connections ask of their server. It is never started: slow clients can fill its pool."""

    max_request_header_size = _HEAD_BYTES
    can_add_keepalive_connection = True

    def __init__(self, address: tuple[str, int], app: WSGIApplication) -> None:
        super().__init__(address, app, timeout=STALL_SECONDS)
        self.gateway = _Gateway

    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        # Below an error it tells of clients that went away, which is no news.
        log.log(level if level >= logging.ERROR else logging.DEBUG, "%s", msg, exc_info=traceback)


def _file(connection: socket.socket, mode: str, size: int) -> object:
    """cheroot's own reader is written in Python, and is slow."""
    return connection.makefile("rb", size) if "r" in mode else StreamWriter(connection, mode, size)


class Connection(HTTPConnection):
    RequestHandlerClass = _Request
    rfile: io.BufferedReader

    def __init__(self, http: Http, connection: socket.socket, address: str, seats: Seats) -> None:
        connection.settimeout(STALL_SECONDS)
        super().__init__(http, connection, _file)
        self.address = self.remote_addr = address
        self.seats = seats

    def serve(self) -> None:
        """For a thread of its own, so that a slow client keeps only itself waiting."""
        try:
            with suppress(OSError):
                if self._shake_hands():
                    # Waiting in `peek` ends an idle connection without the 408 that cheroot would send.
                    while self.rfile.peek(1) and self.communicate():  # type: ignore[no-untyped-call]
                        pass
                self._linger()
        finally:
            self.close()

    def hang_up(self) -> None:
        hang_up(self.socket)

    def close(self) -> None:
        self.seats.remove(self)
        self.rfile.close()
        with suppress(OSError):
            self.hang_up()
            self.wfile.close()
        self.socket.close()

    def _shake_hands(self) -> bool:
        if not isinstance(self.socket, ssl.SSLSocket):
            return True
        if socket.socket.recv(self.socket, 1, socket.MSG_PEEK) != _TLS_HANDSHAKE:
            socket.socket.sendall(self.socket, _USE_HTTPS)
            return False
        self.socket.do_handshake()
        self.ssl_env = {"wsgi.url_scheme": "https"}
        return True

    def _linger(self) -> None:
        """Throws away what still comes. A close would be a reset, and cost the client our answer."""
        self.seats.move(self, Kind.GUEST)
        socket.socket.shutdown(self.socket, socket.SHUT_WR)
        deadline = monotonic() + STALL_SECONDS
        while socket.socket.recv(self.socket, _HEAD_BYTES) and monotonic() < deadline:
            pass
