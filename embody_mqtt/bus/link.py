"""The one paho wrapper: a connection that redials by itself and never replays anything."""

import secrets
import socket
import ssl
import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from embody_mqtt.bus.loop import Action, Loop, guarded
from embody_mqtt.bus.strangers import admits_strangers
from embody_mqtt.bus.timing import Timing
from embody_mqtt.config import Config
from embody_mqtt.errors import BrokerError

KEEPALIVE_SECONDS = 20
CONNECT_SECONDS = 5
FIRST_BACK_OFF_SECONDS = 0.1
# A refused login will not be right a second later, and each try costs the broker a password hash.
REFUSED_BACK_OFF_SECONDS = 5


class _Paho(Client):
    def _create_socket_connection(self) -> socket.socket:
        # paho asks for the source address "", which the `create_connection` of a later Hermes cannot resolve.
        return socket.create_connection((self.host, self.port), self.connect_timeout)


class Will(NamedTuple):
    topic: str
    payload: str


class Link:
    """Every method is for the loop's thread. Each attempt has a new paho client, and so an empty queue."""

    def __init__(
        self,
        loop: Loop,
        config: Config,
        timing: Timing,
        *,
        on_up: Action,
        on_down: Callable[[BrokerError], object],
        on_message: Callable[[MQTTMessage], object] = lambda _: None,
        will: Will | None = None,
    ) -> None:
        self._loop, self._mqtt, self._timing, self._will = loop, config.mqtt, timing, will
        self._on_up, self._on_down, self._on_message = on_up, on_down, on_message
        self._client: Client | None = None
        self._descriptor = -1
        self._back_off = FIRST_BACK_OFF_SECONDS
        self._acknowledgements: dict[int, Action] = {}
        # paho defers what is published inside its callbacks, so they only note what happened.
        self._happened: deque[Action] = deque()
        self._redial = loop.alarm(self.open)
        self._give_up = loop.alarm(lambda: self.drop(f"{self._broker} does not answer"))
        self._keep_alive = loop.alarm(self._ping)
        self.is_up = False
        # True while the socket takes no more: a sender then keeps only its newest value.
        self.is_congested = False
        self.on_drained: Action = lambda: None
        # With an action here, each connection begins by finding out whether the broker takes a client with
        # no login. The actions run before the link is up, and again if a later try clears up a None.
        self.when_checked: list[Action] = []
        self.admits_strangers: bool | None = None
        self._check_again = loop.alarm(self._check_in_background)

    def open(self) -> None:
        self.close()
        client = self._client = _Paho(CallbackAPIVersion.VERSION2, f"embody-{secrets.token_hex(8)}")
        self._give_up.after(CONNECT_SECONDS)
        # Looking a name up, connecting and the TLS handshake all block.
        threading.Thread(target=self._dial, args=(client,), name="embody-dial", daemon=True).start()

    def close(self) -> None:
        """Disconnect cleanly, so that the will is not sent, and stay disconnected."""
        client, self._client = self._client, None
        self.is_up = self.is_congested = False
        self._happened.clear()
        self._acknowledgements.clear()
        for alarm in (self._redial, self._give_up, self._keep_alive, self._check_again):
            alarm.cancel()
        if client and self._descriptor >= 0:
            self._loop.unwatch(self._descriptor)
            self._descriptor = -1
            _hang_up(client)

    def drop(self, cause: str, wait: float | None = None) -> None:
        """Give this connection up, and dial again."""
        self.close()
        self._redial.after(wait or min(self._back_off, self._timing.longest_back_off))
        self._back_off = min(2 * self._back_off, REFUSED_BACK_OFF_SECONDS)
        guarded(self._on_down, BrokerError(cause))

    def subscribe(self, filters: list[str], done: Action) -> None:
        if self._client and self.is_up:
            _, packet_id = self._client.subscribe([(each, 0) for each in filters])
            if packet_id is not None:
                self._acknowledgements[packet_id] = done
            self._after_io()

    def publish(
        self, topic: str, payload: str | bytes, *, retain: bool = False, done: Action | None = None
    ) -> None:
        """Dropped while the link is down. With `done`, the broker is asked to acknowledge."""
        if self._client and self.is_up:
            sent = self._client.publish(topic, payload, qos=1 if done else 0, retain=retain)
            if done:
                self._acknowledgements[sent.mid] = done
            self._after_io()

    @property
    def _broker(self) -> str:
        return f"the broker at {self._mqtt.endpoint}"

    def _dial(self, client: Client) -> None:
        endpoint = self._mqtt.endpoint
        try:
            if endpoint.username:
                client.username_pw_set(endpoint.username, endpoint.password)
            if endpoint.tls:
                context = ssl.create_default_context(cafile=self._mqtt.ca_file)
                if self._mqtt.cert_file:
                    context.load_cert_chain(self._mqtt.cert_file, self._mqtt.key_file)
                client.tls_set_context(context)
            if self._will:
                client.will_set(*self._will, retain=True)
            client.connect(endpoint.host, endpoint.port, KEEPALIVE_SECONDS)
        except (OSError, ValueError) as error:
            self._loop.call(partial(self._dial_failed, client, error))
        else:
            # After we have connected, so that a broker that restarts since takes our connection with it.
            if self.when_checked:
                self._check(client)
            self._loop.call(partial(self._attach, client))

    def _check(self, client: Client) -> None:
        self._loop.call(partial(self._checked, client, admits_strangers(self._mqtt)))

    def _check_in_background(self) -> None:
        threading.Thread(target=self._check, args=(self._client,), name="embody-dial", daemon=True).start()

    def _checked(self, client: Client, admits: bool | None) -> None:
        if client is self._client:
            self.admits_strangers = admits
            if admits is None:
                self._check_again.after(REFUSED_BACK_OFF_SECONDS)
            for action in self.when_checked:
                guarded(action)

    def _dial_failed(self, client: Client, error: Exception) -> None:
        if client is not self._client:
            return
        if isinstance(error, ssl.SSLCertVerificationError):
            cause = f"cannot trust {self._broker}: {error.verify_message.rstrip('.')}"
            self.drop(f"{cause}; check mqtt.ca_file and the host name", REFUSED_BACK_OFF_SECONDS)
        else:
            cure = "start it with `embody run`" if self._mqtt.embedded else "is it running? Check mqtt.url"
            self.drop(f"cannot reach {self._broker} ({getattr(error, 'strerror', None) or error}); {cure}")

    def _attach(self, client: Client) -> None:
        connection = client.socket()
        if client is not self._client:
            _hang_up(client)
        elif not isinstance(connection, socket.socket):
            self.drop(f"{self._broker} closed the connection")
        else:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            note = self._happened.append
            client.on_connect = lambda _, __, ___, reason, ____: note(partial(self._answered, reason))
            client.on_message = lambda _, __, message: note(partial(self._on_message, message))
            client.on_subscribe = lambda _, __, packet_id, *___: note(partial(self._acknowledged, packet_id))
            self._descriptor = connection.fileno()
            self._loop.watch(self._descriptor, self._serve, writing=False)
            self._after_io()

    def _answered(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            cure = "check the user and password in mqtt.url"
            self.drop(f"{self._broker} refused the login ({reason}); {cure}", REFUSED_BACK_OFF_SECONDS)
            return
        self.is_up = True
        self._back_off = FIRST_BACK_OFF_SECONDS
        self._give_up.cancel()
        self._keep_alive.after(KEEPALIVE_SECONDS / 4)
        self._on_up()

    def _acknowledged(self, packet_id: int) -> None:
        if done := self._acknowledgements.pop(packet_id, None):
            done()

    def _ping(self) -> None:
        if self._client:
            self._keep_alive.after(KEEPALIVE_SECONDS / 4)
            self._client.loop_misc()
            self._after_io()

    def _serve(self) -> None:
        client = self._client
        if client is None or self._descriptor < 0:
            return
        # Set only while an answer is due, since paho would also call it, slowly, for every QoS 0 message.
        client.on_publish = (
            (lambda _, __, packet_id, *___: self._happened.append(partial(self._acknowledged, packet_id)))
            if self._acknowledgements
            else None
        )
        try:
            client.loop_read()
            # TLS can hold decrypted bytes that the selector does not know of.
            while isinstance(connection := client.socket(), ssl.SSLSocket) and connection.pending():
                client.loop_read()
            if client.want_write():
                client.loop_write()
        except Exception as error:
            self.drop(f"{self._broker} does not speak MQTT ({type(error).__name__}); check mqtt.url")
        while self._happened:
            guarded(self._happened.popleft())
        self._after_io()

    def _after_io(self) -> None:
        client = self._client
        if client is None or self._descriptor < 0:
            return
        if client.socket() is None:
            # The number is free for another socket now. The rest waits, since a sender may be half-way.
            self._loop.unwatch(self._descriptor)
            self._descriptor = -1
            self._loop.call(partial(self._closed_by_broker, client))
        elif client.want_write() != self.is_congested:
            self.is_congested = not self.is_congested
            self._loop.watch(self._descriptor, self._serve, writing=self.is_congested)
            if not self.is_congested:
                self._loop.call(self.on_drained)

    def _closed_by_broker(self, client: Client) -> None:
        if client is self._client:
            hint = (
                ""
                if self.is_up
                else "; check the port, and whether it wants mqtts:// or a client certificate"
            )
            self.drop(f"{self._broker} closed the connection{hint}")


def _hang_up(client: Client) -> None:
    if connection := client.socket():
        # Behind a backlog a goodbye would never arrive; the will is then the truth.
        if not client.want_write():
            client.disconnect()
        connection.close()
