"""For a terminal: line editing, streamed Markdown, and what the agent is doing."""

import sys
import termios
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import NestedCompleter, PathCompleter
from prompt_toolkit.key_binding import KeyBindings
from rich.console import Console, Group
from rich.live import Live
from rich.panel import Panel
from rich.segment import Segments
from rich.spinner import Spinner
from rich.text import Text

from embody_mqtt.chat.markdown import draw, split_finished
from embody_mqtt.chat.questions import read_answer
from embody_mqtt.printable import printable
from embody_mqtt.protocol.commands import Answer
from embody_mqtt.protocol.messages import Question, QuestionKind

_TITLES = {
    QuestionKind.APPROVAL: "Approval needed",
    QuestionKind.CHOICE: "Question",
    QuestionKind.NOTICE: "You are needed elsewhere",
}


class Screen:
    def __init__(self, commands: Iterable[str]) -> None:
        self._console = Console()
        self._spinner = Spinner("dots", style="cyan")
        # The answer's last block. Those before it have gone into the scrollback.
        self._unfinished = ""
        self._live: Live | None = None
        keys = KeyBindings()
        keys.add("escape", "enter")(lambda event: event.current_buffer.insert_text("\n"))
        self._prompt: PromptSession[str] = PromptSession(
            [("bold ansicyan", "> ")],
            key_bindings=keys,
            completer=NestedCompleter({f"/{name}": PathCompleter(expanduser=True) for name in commands}),
            complete_while_typing=False,
            reserve_space_for_menu=4,
        )

    def read(self) -> str:
        try:
            return self._prompt.prompt()
        except KeyboardInterrupt:
            self.tell("To leave, type /exit or press Ctrl-D.")
            raise

    def tell(self, text: str) -> None:
        self._console.print(Text(printable(text), "dim"))

    def complain(self, text: str) -> None:
        self._console.print(Text(printable(text), "red"))

    @contextmanager
    def turn(self) -> Iterator[None]:
        with _without_echo():
            try:
                self._resume()
                yield
            finally:
                self._pause()

    def write(self, text: str) -> None:
        self._unfinished += printable(text)
        if "\n" in text:
            finished, self._unfinished = split_finished(self._unfinished)
            self._print(finished)

    def show_activity(self, label: str) -> None:
        self._spinner.update(text=Text(printable(label) or " ", "dim"))

    def put(self, question: Question, is_open: Callable[[], bool]) -> Answer | None:
        self._pause()
        lines = [question.text]
        if question.kind is QuestionKind.CHOICE:
            lines += (f"{number}. {choice}" for number, choice in enumerate(question.choices, 1))
        body = Text(printable("\n".join(lines)), overflow="fold")
        self._console.print(Panel.fit(body, title=_TITLES[question.kind], border_style="yellow"))
        answer = None
        if question.answerable:
            answer = read_answer(question, is_open)
            closed = "It was answered elsewhere, or is no longer open."
            self.tell(f"You answered: {answer.choice or answer.text}" if answer else closed)
        self._resume()
        return answer

    def _resume(self) -> None:
        self._live = Live(
            console=self._console, get_renderable=self._frame, transient=True, refresh_per_second=12
        )
        self._live.start()

    def _pause(self) -> None:
        if self._live:
            self._live.stop()
        rest, self._unfinished, self._live = self._unfinished, "", None
        self._print(rest)

    def _print(self, markdown: str) -> None:
        if markdown.strip():
            if self._live:
                # Or its last frame would be drawn again, below the same words.
                self._live.refresh()
            self._console.print(Segments(chain(*draw(self._console, markdown))))
            self._console.print()

    def _frame(self) -> Group:
        # What has scrolled off the screen cannot be drawn over.
        lines = draw(self._console, self._unfinished)[-max(1, self._console.height - 3) :]
        return Group(Segments(chain(*lines)), self._spinner)


@contextmanager
def _without_echo() -> Iterator[None]:
    """Keys typed during an answer would tear it. They appear at the next prompt."""
    before = termios.tcgetattr(sys.stdin)
    quiet = [*before[:3], before[3] & ~termios.ECHO, *before[4:]]
    try:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, quiet)
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, before)
