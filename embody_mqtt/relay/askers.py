"""Which face made which ask, so that what the agent shows reaches whoever asked."""

import threading

from embody_mqtt.conversation.history.recorder import Recorder
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.commands import Show
from embody_mqtt.relay.rooms import Rooms


class Askers:
    """For any thread."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        # By the ask's id: the node that the face named, if it named one.
        self._faces: dict[str, str | None] = {}
        self._lock = threading.Lock()

    def add(self, ask_id: str | None, wanted: str | None) -> None:
        with self._lock:
            if ask_id:
                self._faces[ask_id] = wanted
            if len(self._faces) > limits.SOURCES:
                del self._faces[next(iter(self._faces))]

    def left_out_of(self, show: Show, rooms: Rooms) -> str | None:
        """The node of the face for whose ask this is shown, if that face would not get it."""
        turn = self._recorder.turn_of(show)
        with self._lock:
            if not turn or turn.id not in self._faces or rooms.follows(self._faces[turn.id], show.room):
                return None
            return self._faces[turn.id] or rooms.pick(None)
