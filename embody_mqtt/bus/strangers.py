"""Finds out whether a broker lets in a client that has neither a login nor a certificate."""

import secrets
import socket
import ssl
from contextlib import ExitStack, suppress

from embody_mqtt.config.mqtt import Mqtt

_PATIENCE_SECONDS = 2
# MQTT 3.1.1, written out because paho reports a TLS alert and a lost connection alike.
# A clean session and no login; a client id of 21 bytes follows.
_CONNECT = b"\x10\x21\x00\x04MQTT\x04\x02\x00\x0a\x00\x15"
_DISCONNECT = b"\xe0\x00"
_ACCEPTED = b"\x20\x02\x00\x00"
# "Bad user name or password" and "not authorized". The other codes say nothing of logins.
_REFUSED = (b"\x20\x02\x00\x04", b"\x20\x02\x00\x05")
_CERTIFICATE_ALERTS = ("CERTIFICATE_REQUIRED", "BAD_CERTIFICATE", "HANDSHAKE_FAILURE")


def admits_strangers(mqtt: Mqtt) -> bool | None:
    """It blocks. None where the broker gave no clear answer: one that is full also hangs up."""
    endpoint = mqtt.endpoint
    try:
        with ExitStack() as stack:
            address = endpoint.host, endpoint.port
            connection = stack.enter_context(socket.create_connection(address, _PATIENCE_SECONDS))
            if endpoint.tls:
                context = ssl.create_default_context(cafile=mqtt.ca_file)
                connection = stack.enter_context(context.wrap_socket(connection, server_hostname=address[0]))
            answer = _knock(connection)
    except ssl.SSLError as error:
        return False if str(getattr(error, "reason", "")).endswith(_CERTIFICATE_ALERTS) else None
    except (OSError, ValueError):
        return None
    # Under TLS 1.3 a missing certificate is refused after the handshake, and a reset can overtake the alert.
    if answer in _REFUSED or (mqtt.cert_file and not answer):
        return False
    return True if answer == _ACCEPTED else None


def _knock(connection: socket.socket) -> bytes:
    """The CONNACK, or nothing if the broker hangs up."""
    answer = b""
    with suppress(ConnectionError, ssl.SSLEOFError), connection.makefile("rb") as incoming:
        connection.sendall(_CONNECT + f"embody-check-{secrets.token_hex(4)}".encode())
        answer = incoming.read(len(_ACCEPTED))
        if answer == _ACCEPTED:
            connection.sendall(_DISCONNECT)
    return answer
