"""One embedded broker for all the programs on a machine, whichever of them ends first."""

import logging
import socket
import threading
from contextlib import ExitStack
from typing import Self

from embody_mqtt.broker.embedded import HOST, EmbeddedBroker
from embody_mqtt.errors import BrokerError

log = logging.getLogger(__name__)

_CHECK_SECONDS = 0.5


class SharedBroker:
    """Starts the embedded broker, or borrows the one on its port and takes over when that one goes.

    The port is the lock: of several borrowers, one binds it, and the rest borrow from that one.
    Entering raises BrokerError.
    """

    def __init__(self, port: int) -> None:
        self.port = port
        self.is_borrowed = True
        self._own = ExitStack()
        self._leaving = threading.Event()
        self._standby = threading.Thread(target=self._stand_by, name="embody-broker-standby", daemon=True)

    def __enter__(self) -> Self:
        self._start_if_missing()
        self._standby.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._leaving.set()
        self._standby.join()
        self._own.close()

    def _stand_by(self) -> None:
        complaint = None
        while self.is_borrowed and not self._leaving.wait(_CHECK_SECONDS):
            try:
                self._start_if_missing()
            except BrokerError as error:
                if complaint != str(error):
                    complaint = str(error)
                    log.warning("%s; trying again", complaint)

    def _start_if_missing(self) -> None:
        # A bind alone would not tell: macOS allows one beside a server that listens on every address.
        if self._is_served():
            return
        try:
            self._own.enter_context(EmbeddedBroker(self.port))
        except BrokerError:
            if not self._is_served():
                raise
        else:
            self.is_borrowed = False

    def _is_served(self) -> bool:
        try:
            with socket.socket() as probe:
                probe.settimeout(_CHECK_SECONDS)
                probe.connect((HOST, self.port))
        except OSError as error:
            # A frozen broker lets the probe time out, and still holds the port.
            return isinstance(error, TimeoutError)
        return True
