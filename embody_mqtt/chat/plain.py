"""For pipes: the answers on stdout as they were written, and all else on stderr."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from embody_mqtt.printable import printable
from embody_mqtt.protocol.messages import Question


class Plain:
    def __init__(self) -> None:
        self._ending = ""

    def read(self) -> str:
        if not (line := sys.stdin.buffer.readline()):
            raise EOFError
        return line.decode(errors="replace")

    def tell(self, text: str) -> None:
        print(printable(text), file=sys.stderr)

    @contextmanager
    def turn(self) -> Iterator[None]:
        self._ending = ""
        try:
            yield
        finally:
            print(end=self._ending, flush=True)

    def write(self, text: str) -> None:
        if text := printable(text):
            print(text, end="", flush=True)
            self._ending = "" if text.endswith("\n") else "\n"

    def show_activity(self, label: str) -> None:
        """A pipe has no place for what passes."""

    def put(self, question: Question, is_open: Callable[[], bool]) -> None:
        # The next line was written before the question was known, so it is no answer.
        self.tell(f"Waiting for an answer from another body: {question.text}")
