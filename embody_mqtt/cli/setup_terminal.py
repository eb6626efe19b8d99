"""The set-up's words and questions, in a terminal."""

import select
import shutil
import sys
import termios
import textwrap
from collections.abc import Sequence

import typer

from embody_mqtt.printable import printable
from embody_mqtt.setup.dialogue import Dialogue


class Telling(Dialogue):
    def heading(self, text: str) -> None:
        typer.secho(f"\n{text}", bold=True)

    def tell(self, text: str) -> None:
        text = printable(text)
        if sys.stdout.isatty():
            width = max(shutil.get_terminal_size().columns - 2, 20)
            text = textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)
        print(textwrap.indent(text, "  "), flush=True)

    def draw(self, picture: str) -> None:
        print(picture, flush=True)


class Asking(Telling):
    """Each question raises typer.Abort at Ctrl-C or Ctrl-D."""

    is_interactive = True

    def confirm(self, question: str, *, default: bool) -> bool:
        _forget_typed()
        return typer.confirm(f"  {question}", default=default)

    def choose(self, question: str, options: Sequence[str]) -> int:
        self.tell(question)
        numbers = [str(number) for number in range(1, len(options) + 1)]
        for number, option in zip(numbers, options, strict=True):
            self.tell(f"{number}) {option}")
        while (answer := self.ask("Number", "1")) not in numbers:
            self.tell(f"Type a number from 1 to {len(options)}.")
        return numbers.index(answer)

    def ask(self, question: str, default: str = "", *, is_secret: bool = False) -> str:
        _forget_typed()
        answer: str = typer.prompt(f"  {question}", default, hide_input=is_secret, show_default=bool(default))
        return answer if is_secret else answer.strip() or default

    def pressed_enter(self, seconds: float) -> bool:
        if not select.select([sys.stdin], [], [], seconds)[0]:
            return False
        if not sys.stdin.readline():
            raise typer.Abort
        return True


def _forget_typed() -> None:
    """A key that was pressed during a download must not answer a question that nobody has read."""
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
