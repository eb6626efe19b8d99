"""The relay's web server: where it listens, and the links that reach it."""

import os
import socket
import ssl
from collections.abc import Iterable
from concurrent.futures import Future
from pathlib import Path
from typing import Self
from urllib.parse import urlencode
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from embody_mqtt.config import Config
from embody_mqtt.config.face import Face
from embody_mqtt.errors import EmbodyError
from embody_mqtt.relay.guard import Guard, address
from embody_mqtt.relay.listener import Listener
from embody_mqtt.relay.site import create_site, is_page_file

# For faces that may control, and as many again for those that only watch.
MAX_STREAMS = 24


class RelayError(EmbodyError):
    """The relay cannot listen where it was told to."""


def face_link(face: Face, host: str, port: int, token: str | None) -> str:
    query = "?" + urlencode({"token": token}) if token else ""
    return f"{'https' if face.cert_file else 'http'}://{f'[{host}]' if ':' in host else host}:{port}/{query}"


def _tls(cert_file: Path, key_file: Path) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(cert_file, key_file)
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
        self._tls = _tls(face.cert_file, face.key_file or face.cert_file) if face.cert_file else None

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
