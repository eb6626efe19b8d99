"""The conversation. A command, ours or another package's, is given the `Chat`."""

from collections.abc import Callable
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from typing import Protocol

from embody_mqtt.bus.client import Client
from embody_mqtt.chat import files, history
from embody_mqtt.chat.history import Said
from embody_mqtt.chat.turn import Turns
from embody_mqtt.errors import AskError, EmbodyError
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.commands import Answer, Ask, Stop
from embody_mqtt.protocol.messages import Question, Reply
from embody_mqtt.protocol.wire import fresh_id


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
        self._view, self._speak = view, speak
        self._turns = Turns(client)
        self._files: list[files.File] = []

    def tell(self, text: str) -> None:
        """Show the user a line that is no part of the conversation."""
        self._view.tell(text)

    def attach(self, file: files.File) -> None:
        files.check_room([*self._files, file])
        self._files.append(file)
        self.tell(f"{file.name} goes with your next message.")

    def start_over(self, past: list[Said]) -> None:
        command = history.as_command(past)
        self.client.require_members()
        self.client.send(command)
        self.messages, self.history_file = past, None

    def drop_files(self) -> None:
        self._files = []

    def ask(self, text: str) -> str:
        """Show the answer as it comes, and return it. Raises EmbodyError."""
        ask = files.compose(text, self._files, speak=self._speak).model_copy(update={"id": fresh_id()})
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
