"""What the relay needs from its process to make a tab a room."""

from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from embody_mqtt.audio.transport import AudioSink, AudioSource


class Host(Protocol):
    def why_not(self) -> str | None:
        """Why no tab can be a room here, or None if one can."""

    def open(
        self, room_id: str, name: str, source: "AudioSource", sink: "AudioSink", /
    ) -> AbstractContextManager[object]:
        """The room is a node while this is entered. Raises EmbodyError."""
