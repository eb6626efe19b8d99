"""One room's listening and speaking, on whatever source and sink it is given."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Self

from embody_mqtt.audio.transport import AudioSink, AudioSource
from embody_mqtt.node.node import Node

if TYPE_CHECKING:
    from embody_mqtt.conversation.route import Route
    from embody_mqtt.engines.hearing import Hearing
    from embody_mqtt.engines.tts.shared import SharedTts
    from embody_mqtt.voice.listening import Listener
    from embody_mqtt.voice.speaking import Speaker


class Room:
    """Make it before the node's member starts. It listens given `hearing` and a source, and speaks given
    `tts` and a sink. Raises EngineError.
    """

    def __init__(
        self,
        node: Node,
        hearing: "Hearing | None",
        tts: "SharedTts | None",
        source: AudioSource | None,
        sink: AudioSink | None,
        route: "Route | None" = None,
    ) -> None:
        self._id, self._keeper = node.id, route.keeper if route else None
        self.speaker: Speaker | None = None
        self.listener: Listener | None = None
        # Each half imports libraries that the other does not need.
        if tts and sink:
            from embody_mqtt.voice import speaking

            self.speaker = speaking.Speaker(node, tts, sink)
        if hearing and source:
            from embody_mqtt.voice import listening

            self.listener = listening.Listener(node, hearing, source, self.speaker, route)
        self._halves = [each for each in (self.speaker, self.listener) if each]

    def __enter__(self) -> Self:
        with ExitStack() as entered:
            for half in self._halves:
                entered.enter_context(half)
            if self._keeper and self.speaker:
                entered.enter_context(self._keeper.attach(self._id, self.speaker))
            self._entered = entered.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._entered.close()

    def describe(self) -> str:
        return "; ".join(half.describe() for half in self._halves)
