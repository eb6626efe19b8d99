"""What a brain is given, and what it must do."""

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

from embody_mqtt.agent.approvals import Display
from embody_mqtt.agent.wording import PROMPT_PREFIX, with_past
from embody_mqtt.protocol.commands import Attachment, Utterance

# The past shares a command line with the ask.
_PAST_CHARACTERS = 8000

Function = Callable[[str], str | Iterable[str]]


class Progress(Protocol):
    """For any thread. No method blocks."""

    def start_tool(self, call_id: str, name: str) -> None: ...
    def end_tool(self, call_id: str) -> None: ...
    def ask_approval(self, call_id: str, command: str | Display, decide: Callable[[bool], object]) -> None:
        """`decide` is called once: with False where bodies may not approve, or nobody answers."""

    def ask_question(
        self, call_id: str, text: str, choices: list[str], hear: Callable[[str], object]
    ) -> None:
        """`hear` is called once, with a choice or any other words. They are empty where nobody answers."""


@dataclass(frozen=True)
class Request:
    text: str
    images: tuple[Attachment, ...]
    history: tuple[Utterance, ...]
    # Set when nobody wants the answer any more.
    stopped: threading.Event
    progress: Progress
    # The room, the persona's name, the language, and whether the reply will be spoken, in words for a model.
    whereabouts: str = ""
    documents: tuple[Attachment, ...] = ()
    sounds: tuple[Attachment, ...] = ()

    @property
    def prefixed(self) -> str:
        return PROMPT_PREFIX + self.text

    @property
    def as_prose(self) -> str:
        """For a program that would take a leading sign for an option or a command of its own."""
        return self.text if self.text[0].isalnum() else self.prefixed

    @property
    def with_history(self) -> str:
        """For a program that remembers nothing."""
        return with_past(self.text, self.history, _PAST_CHARACTERS) if self.history else self.as_prose

    def with_whereabouts(self, prompt: str) -> str:
        """For an agent that takes nothing but a prompt."""
        return f"{prompt}\n\n({self.whereabouts})" if self.whereabouts else prompt


class Brain:
    takes_images = False
    takes_documents = False
    takes_sound = False

    def check(self) -> None:
        """Raises BrainError if it could not answer now."""

    def answer(self, request: Request) -> Iterator[str]:
        """Runs on a thread of its own. Raises BrainError with words for the user."""
        raise NotImplementedError

    def forget(self) -> None:
        """A new conversation begins. It must not block."""

    def close(self) -> None:
        pass


class FunctionBrain(Brain):
    def __init__(self, function: Function) -> None:
        self._function = function

    def answer(self, request: Request) -> Iterator[str]:
        answer = self._function(request.text)
        yield from [answer] if isinstance(answer, str) else answer
