"""Serves a process's rooms with one set of speech models."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Self

from embody_mqtt.config import Config
from embody_mqtt.config.identity import Node as NodeSection
from embody_mqtt.errors import AudioError
from embody_mqtt.member import Member
from embody_mqtt.node.controls import Controls
from embody_mqtt.node.node import Node
from embody_mqtt.node.saved import SavedSettings, settings_file
from embody_mqtt.protocol.report import Profile, Rank

if TYPE_CHECKING:
    from embody_mqtt.app.routing import Routing
    from embody_mqtt.audio.transport import AudioSink, AudioSource
    from embody_mqtt.engines.hearing import Hearing
    from embody_mqtt.engines.tts.shared import SharedTts
    from embody_mqtt.voice.room import Room


def why_no_voice(config: Config) -> str | None:
    if not config.voice.enabled and not config.voice_input.enabled:
        return "voice.enabled and voice_input.enabled are false"
    return None if find_spec("sounddevice") else "install the extra `voice`"


def make_node(config: Config, sleep_file: Path | None = None) -> Node:
    """On a member of its own, which is not yet started. It never directs, since it may leave at any time."""
    member = Member(config, Profile(kind="node", rank=Rank.NEVER), sleep_file=sleep_file)
    # The process's own member tells of an outage, once for all.
    member.logs_outages = False
    return Node(member)


class RoomHost:
    """One a process, and for any thread. It imports no engine before the first room. Leave it last."""

    def __init__(
        self, config: Config, *, saves_settings: bool = True, routing: "Routing | None" = None
    ) -> None:
        self._config, self._saves_settings, self._routing = config, saves_settings, routing
        self._lock = threading.Lock()
        self._engines = ExitStack()
        self._hearing: Hearing | None = None
        self._tts: SharedTts | None = None
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_closed = True
            self._engines.close()

    def why_not(self) -> str | None:
        """Why this process can serve no room."""
        return why_no_voice(self._config)

    @contextmanager
    def open(self, room_id: str, name: str, source: "AudioSource", sink: "AudioSink") -> Iterator[Node]:
        """A room that is a member and a node of its own. Raises EmbodyError.

        Its handlers are all on that member, so they leave with it.
        """
        if cause := self.why_not():
            raise AudioError(cause)
        config = self._config.model_copy(update={"node": NodeSection(id=room_id, name=name)})
        node = make_node(config)
        saved = SavedSettings(settings_file(config) if self._saves_settings else None)
        with ExitStack() as parts:
            # First, so that a saved mute is in force before the microphone can open.
            parts.enter_context(Controls(node, saved, has_hardware=False))
            parts.enter_context(self.make_room(node, source, sink))
            # The parts leave first, so that the node's last settings say that it is silent.
            with node.member, parts.pop_all():
                yield node

    def make_room(self, node: Node, source: "AudioSource", sink: "AudioSink") -> "Room":
        """The voice of a node that the caller keeps. Raises EmbodyError."""
        from embody_mqtt.voice.room import Room

        return Room(node, *self.models(), source, sink, self._routing.route if self._routing else None)

    def models(self) -> "tuple[Hearing | None, SharedTts | None]":
        """The one set, without a half that is turned off. Raises EmbodyError."""
        with self._lock:
            if self._is_closed:
                raise AudioError("the body is shutting down")
            if self._config.voice.enabled and not self._tts:
                from embody_mqtt.engines.tts import shared

                self._tts = self._engines.enter_context(shared.SharedTts(self._config))
            if self._config.voice_input.enabled and not self._hearing:
                from embody_mqtt.engines import hearing

                self._hearing = self._engines.enter_context(hearing.Hearing(self._config))
                if self._routing:
                    self._routing.prepare()
            return self._hearing, self._tts
