"""What a step of the route is given, and what it must do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from embody_mqtt.member import Member


@dataclass(frozen=True)
class Sentence:
    """What a room heard, or what came on `cmd/hear`."""

    text: str
    # The room that it was said in, if any.
    node: str | None
    # The member that routes it. A handler reads the persona and sends commands through it.
    member: Member
    # For any thread, and exactly one of the three is called, once.
    # The sentence is done with, and these words answer it. They may be empty.
    answer: Callable[[str], object]
    # It was ours, and could not be carried out. These words say why.
    fail: Callable[[str], object]
    # It is not ours, so the next handler gets it.
    pass_on: Callable[[], object]
    # For any thread. False once the speaker has gone on or said stop, and then nothing may be carried out.
    is_wanted: Callable[[], bool] = lambda: True
    # Home Assistant's id for the device that heard it, if it came through Assist.
    device: str | None = None


class Handler(Protocol):
    def take(self, sentence: Sentence) -> None:
        """Called on the thread of the sentence's member, so it must not block. Many rooms share a handler."""
