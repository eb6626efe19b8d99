"""The conversation. A command, ours or another package's, is given the `Chat`."""

from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from embody_mqtt.bus.addressees import addressee
from embody_mqtt.bus.client import Client
from embody_mqtt.chat import files, history
from embody_mqtt.chat.history import Said
from embody_mqtt.chat.turn import Turns
from embody_mqtt.errors import AskError, EmbodyError, PayloadError
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.commands import Answer, Ask, Stop
from embody_mqtt.protocol.messages import Question, Reply
from embody_mqtt.protocol.report import Report
from embody_mqtt.protocol.wire import fresh_id

if TYPE_CHECKING:
    from embody_mqtt.engines.stt import Recogniser

Command = Callable[["Chat", str], object]

# The word for each kind of attachment in an agent's report.
_KINDS = {"image": "image", "application": "document", "audio": "sound"}


def _reads(agent: Report) -> tuple[str, ...]:
    """One that does not say is Hermes's gateway, or from a release that knew only pictures."""
    return ("image",) if agent.reads is None else agent.reads


class View(Protocol):
    def tell(self, text: str) -> None: ...

    def turn(self) -> AbstractContextManager[None]:
        """Surrounds the calls below."""

    def write(self, text: str) -> None: ...

    def show_activity(self, label: str) -> None: ...

    def put(self, question: Question, is_open: Callable[[], bool]) -> Answer | None:
        """None if it is not answered here."""


class Chat:
    def __init__(self, client: Client, view: View, *, speak: bool) -> None:
        self.client = client
        self.messages: list[Said] = []
        # Where this conversation was loaded from or saved to, which it may therefore overwrite.
        self.history_file: Path | None = None
        # None for the default agent.
        self.agent: str | None = None
        self.extensions: dict[str, Command] = {}
        # The messages and the history file of each agent that the user has turned away from.
        self._set_aside: dict[str, tuple[list[Said], Path | None]] = {}
        self._texts: list[str] = []
        self._view, self._speak = view, speak
        self._turns = Turns(client)
        self._files: list[files.File] = []

    def tell(self, text: str) -> None:
        """Show the user a line that is no part of the conversation."""
        self._view.tell(text)

    @cached_property
    def recogniser(self) -> "Recogniser":
        from embody_mqtt.engines.stt import open_recogniser

        return open_recogniser(self.client.config)

    @property
    def has_text(self) -> bool:
        """Whether the next message could go as it is."""
        return bool(self._texts)

    @property
    def has_files(self) -> bool:
        return bool(self._files)

    def reads(self) -> tuple[str, ...]:
        """What the agent takes beside text: "image", "document" or "sound". Raises AskError."""
        return _reads(addressee(self.client.roll_call().members, self.agent).report)

    def room(self) -> int:
        """The bytes of files that the next message can still take."""
        return files.ATTACHED_BYTES - sum(len(each.content) for each in self._files)

    def attach(self, file: files.File, *more: files.File) -> None:
        """All of them, or none."""
        from embody_mqtt.chat.pictures import fitted

        waiting = fitted([*self._files, file, *more])
        files.check_room(waiting)
        self._files = waiting
        for each in (file, *more):
            is_converted = each.media_type == files.TEXT and each.name.lower().endswith(".pdf")
            self.tell(f"{each.name} goes with your next message{', as text' if is_converted else ''}.")

    def add_text(self, text: str) -> None:
        """It comes before what is typed next. Raises PayloadError."""
        text = text.encode(errors="replace").decode().strip()
        if not text:
            raise PayloadError("there is no text to add")
        if len("\n\n".join([*self._texts, text]).encode()) > limits.TEXT_BYTES:
            raise PayloadError(f"a message takes {limits.TEXT_BYTES // 1024} KiB of text at most")
        self._texts.append(text)

    def turn_to(self, name: str) -> None:
        """Talk with this agent from now on. Raises AskError."""
        members = self.client.roll_call().members
        chosen = addressee(members, name)
        for file in self._files:
            kind = _KINDS.get(file.media_type.partition("/")[0])
            if kind and kind not in _reads(chosen.report):
                raise AskError(f"{chosen.name} cannot read {file.name}; send it or /drop it first")
        with suppress(AskError):
            self._set_aside[self.agent or addressee(members, None).name] = self.messages, self.history_file
        self.agent = chosen.name
        self.messages, self.history_file = self._set_aside.pop(chosen.name, ([], None))

    def start_over(self, past: list[Said]) -> None:
        command = history.as_command(past).model_copy(update={"agent": self.agent})
        self.client.require_members()
        self._check_agent()
        self.client.send(command)
        self.messages, self.history_file = past, None

    def drop_files(self) -> None:
        """And the text that waits with them."""
        self._files, self._texts = [], []

    def ask(self, text: str) -> str:
        """Show the answer as it comes, and return it. Raises EmbodyError."""
        ask = files.compose("\n\n".join(filter(None, [*self._texts, text])), self._files, speak=self._speak)
        ask = ask.model_copy(update={"id": fresh_id(), "agent": self.agent})
        self._check_agent()
        if not self._turns.snapshot:
            self.client.require_members()
        for each in ask.attachments:
            if each.media_type == files.TEXT:
                limit = limits.TEXT_BYTES // 1024
                self.tell(f"{each.name} does not fit a prompt of {limit} KiB, so it goes as an attachment.")
        pieces: list[str] = []
        try:
            with self._view.turn():
                was_stopped = self._follow(ask, pieces)
        except (KeyboardInterrupt, SystemExit, BrokenPipeError):
            with suppress(EmbodyError):
                self.client.send(Stop(id=ask.id))
            self.tell("Stopped.")
            raise
        finally:
            # Even after a failure: a file that the brain refuses would spoil every later message.
            self.drop_files()
            if answer := "".join(pieces):
                self.messages += [Said(role="user", content=ask.text), Said(role="assistant", content=answer)]
        if was_stopped:
            raise AskError("the answer was stopped")
        return answer

    def _check_agent(self) -> None:
        if self.agent:
            addressee(self.client.roll_call().members, self.agent)

    def _follow(self, ask: Ask, pieces: list[str]) -> bool:
        """Whether another body stopped it."""
        shown = None
        with closing(self._turns.take(ask)) as turn:
            for news in turn:
                if isinstance(news, Reply):
                    pieces.append(news.text)
                    self._view.write(news.text)
                    if news.error:
                        raise AskError(news.error)
                    if news.stopped:
                        return True
                    continue
                self._view.show_activity(news.label if news else "the persona is lost…")
                # Not the one in the news, which may have queued up behind an earlier question.
                if (showing := self._showing()) != shown:
                    shown = showing
                    self._put_question()
        return False

    def _showing(self) -> tuple[str, bool] | None:
        question = self._question()
        return (question.id, question.answerable) if question else None

    def _question(self) -> Question | None:
        snapshot = self._turns.snapshot
        return snapshot.question if snapshot else None

    def _put_question(self) -> None:
        if question := self._question():
            answer = self._view.put(question, lambda: self._showing() == (question.id, True))
            if answer:
                self.client.send(answer)
