"""The face's port and characters, and whether a tablet can be a room."""

import errno
import socket
import ssl
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from http.client import HTTPConnection, HTTPException, HTTPSConnection

from embody_mqtt.characters.catalogue import Catalogue
from embody_mqtt.characters.rules import DEFAULT
from embody_mqtt.config.face import Face
from embody_mqtt.doctor.findings import Finding, Setup, advice, failure, ok

_ANSWER_SECONDS = 2
_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_BY_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def probe(setup: Setup) -> Iterator[Finding]:
    face = setup.config.face
    if not face.enabled:
        yield ok("turned off by face.enabled")
        # Home Assistant still shows the character.
        yield from _characters(face)
        return
    yield from _port(face)
    yield from _characters(face)
    yield from _tablets(face)
    is_open = face.trust_loopback and not (face.token or face.allowed_hosts or face.view_only)
    if is_open and setup.config.mqtt.endpoint.username and face.host in _LOOPBACK:
        yield advice(
            "every user and program of this machine can use its broker login through the face",
            "Set face.trust_loopback: false, and open the link that `embody run` prints.",
        )


def _characters(face: Face) -> Iterator[Finding]:
    catalogue = Catalogue(face)
    worn, problem = catalogue.worn()
    if problem:
        yield failure(problem, "Mend that, or change face.theme. Until then the default character is worn.")
    elif worn.id != DEFAULT:
        yield ok(f"wears {worn.name}")
    for other in catalogue.all()[1]:
        if other != problem:
            yield advice(other, "Mend or remove it. Until then it cannot be picked.")


def _tablets(face: Face) -> Iterator[Finding]:
    """A face for this machine alone is no fault, and a proxy may bring HTTPS of its own."""
    if face.view_only:
        return
    if face.host not in _LOOPBACK and face.serves_https:
        yield ok("tablets and phones can use their microphones, over HTTPS")
    elif face.allowed_hosts and face.host in _LOOPBACK:
        yield ok("tablets and phones can use their microphones if your proxy serves HTTPS")
    elif face.host not in _LOOPBACK:
        yield advice(
            "tablets and phones can show the face, but browsers give a microphone only to HTTPS",
            "Set face.https: true, and open the link that `embody run` prints.",
        )
    elif face.https:
        yield advice(
            f"face.https is on, but no tablet or phone can reach {face.host}", "Set face.host: 0.0.0.0."
        )


def _port(face: Face) -> Iterator[Finding]:
    place = f"{face.host}:{face.port}"
    try:
        family = socket.AF_INET6 if ":" in face.host else socket.AF_INET
        socket.create_server((face.host, face.port), family=family).close()
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            cause = str(error.strerror).partition(" (")[0]
            yield failure(f"cannot listen on {place}: {cause}", "Check face.host and face.port.")
        elif _is_our_relay(_BY_LOOPBACK.get(face.host, face.host), face.port, face.serves_https):
            yield ok(f"served on {place}")
        else:
            yield failure(f"another program holds {place}", "Stop that program, or change face.port.")
    else:
        yield advice(f"not served yet; {place} is free", "Start it with `embody run`.")


def _is_our_relay(host: str, port: int, tls: bool) -> bool:
    """hermes-embodiment has the same port and routes, but no security policy. The page needs no token."""
    # The certificate names the face as tablets reach it, and nothing secret is sent.
    connect = partial(HTTPSConnection, context=ssl._create_unverified_context()) if tls else HTTPConnection
    try:
        with closing(connect(host, port, timeout=_ANSWER_SECONDS)) as connection:
            connection.request("GET", "/")
            answer = connection.getresponse()
            return "Content-Security-Policy" in answer.headers and b"embody" in answer.read(65536).lower()
    except (OSError, HTTPException):
        return False
