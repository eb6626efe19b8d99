"""One Hermes process as a member of the persona."""

import logging
from contextlib import suppress
from functools import partial
from pathlib import Path

from embody_mqtt.agent.reporter import Reporter
from embody_mqtt.bus.loop import guarded
from embody_mqtt.config import load_config
from embody_mqtt.director.presence import Presence
from embody_mqtt.errors import BrokerError
from embody_mqtt.persona.mood import infer_mood
from embody_mqtt.protocol.report import Profile, Rank
from embody_mqtt.protocol.vocabulary import State

from . import host
from .inbox import Inbox
from .labels import TOOL_LABELS
from .observer import Observer

log = logging.getLogger(__name__)

_LAST_CONNECT_SECONDS = 0.5


class Body:
    def __init__(self, hermes_home: Path, inbox: Inbox) -> None:
        own_config = hermes_home / "embody-mqtt" / "config.yaml"
        config = load_config(own_config if own_config.exists() else None)
        rank = Rank.GATEWAY if host.is_gateway() else Rank.CLI
        self._inbox = inbox
        self._presence = Presence(config, Profile(kind="agent", rank=rank, state=State.IDLE))
        self._observer = Observer(self._presence, Reporter(self._presence, TOOL_LABELS))
        inbox.wake = partial(self._presence.loop.call, self._read_notes)
        inbox.wake()
        self._presence.start()
        # Loads the model now, so that the first reply does not wait for it.
        infer_mood("Hello")

    def log_first_failure(self) -> None:
        try:
            self._presence.wait_connected()
        except BrokerError as error:
            log.warning("embody-mqtt: %s; trying again", error)

    def close(self) -> None:
        with suppress(BrokerError):
            self._presence.wait_connected(_LAST_CONNECT_SECONDS)
        self._presence.stop()

    def _read_notes(self) -> None:
        notes = self._inbox.notes
        while notes:
            guarded(self._observer.observe, *notes.popleft())
