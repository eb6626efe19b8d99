"""The relay's web server: where it listens, and the links that reach it."""

import io
import os
import socket
import ssl
from collections.abc import Iterable
from concurrent.futures import Future
from typing import Self
from urllib.parse import urlencode
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from embody_mqtt.config import Config
from embody_mqtt.config.face import Face
from embody_mqtt.errors import EmbodyError
from embody_mqtt.relay.addresses import reachable_host
from embody_mqtt.relay.guard import Guard, is_loopback
from embody_mqtt.relay.listener import Listener
from embody_mqtt.relay.site import create_site, is_page_file

# For faces that may control, and as many again for those that only watch.
MAX_STREAMS = 24


class RelayError(EmbodyError):
    """The relay cannot listen where it was told to."""


def face_link(face: Face, host: str, port: int, token: str | None) -> str:
    query = "?" + urlencode({"token": token}) if token else ""
    scheme = "https" if face.serves_https else "http"
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}/{query}"


def _tls(face: Face) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    if not face.cert_file:
        from embody_mqtt.relay.certificate import keep_certificate

        context.load_cert_chain(keep_certificate(face))
        return context
    try:
        context.load_cert_chain(face.cert_file, face.key_file)
    except OSError as error:
        raise RelayError(f"cannot use face.cert_file and face.key_file: {error.strerror}") from None
    return context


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
        self._tls = _tls(face) if face.serves_https else None

    @property
    def link(self) -> str:
        """What to open in a browser. It holds the token, if there is one, so it is not for a log."""
        return self._link(self.guard.token)

    @property
    def view_link(self) -> str | None:
        """For a screen that may only watch. None where anyone who reaches the port may control."""
        return self._link(self.guard.view_token) if self.guard.needs_token else None

    def qr_code(self) -> str | None:
        """`link`, drawn for a terminal. None where only this machine can open it."""
        if is_loopback(self._host):
            return None
        import segno

        try:
            code = segno.make_qr(self.link, error="L")
        except segno.DataOverflowError:
            # A token may be longer than any code.
            return None
        code.terminal(drawing := io.StringIO(), compact=True, border=2)
        return drawing.getvalue().rstrip("\n")

    def complete(self, app: WSGIApplication) -> None:
        self._whole.set_result(app)

    def _dispatch(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if not self._whole.done() and is_page_file(environ["PATH_INFO"]):
            return self._site(environ, start_response)
        return self._whole.result()(environ, start_response)

    def _link(self, token: str | None) -> str:
        return face_link(self._face, reachable_host(self._host), self._port, token)

    def __enter__(self) -> Self:
        try:
            self._listener = Listener(self._host, self._port, self._dispatch, self._tls)
        except (socket.gaierror, UnicodeError):
            raise self._cannot_listen("no such address") from None
        except OSError as error:
            raise self._cannot_listen(os.strerror(error.errno or 0)) from None
        # Port 0 asks for any free one.
        self._port = self._listener.port
        return self

    def __exit__(self, *_: object) -> None:
        if not self._whole.done():
            # The start failed, and a request that still waited would keep its thread for ever.
            self.complete(self._site)
        self._listener.close()

    def _cannot_listen(self, cause: str) -> RelayError:
        return RelayError(
            f"cannot serve the face on {self._host}:{self._port}: {cause}; "
            "choose another port with --port, or check face.host"
        )
