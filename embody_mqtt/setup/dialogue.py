"""How the set-up talks to the person, and what it remembers to tell them at the end."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from embody_mqtt.doctor.findings import Finding, Level
from embody_mqtt.errors import EmbodyError
from embody_mqtt.install.steps import Plan


class Dialogue:
    """This one takes every default, as `--yes` does. A terminal overrides the questions."""

    is_interactive = False

    def __init__(self) -> None:
        # What the person still has to do.
        self.left: list[str] = []

    def heading(self, text: str) -> None: ...

    def tell(self, text: str) -> None: ...

    def draw(self, picture: str) -> None: ...

    def confirm(self, question: str, *, default: bool) -> bool:
        return default

    def choose(self, question: str, options: Sequence[str]) -> int:
        """The index of the answer. The first option is the default."""
        return 0

    def ask(self, question: str, default: str = "", *, is_secret: bool = False) -> str:
        return default

    def pressed_enter(self, seconds: float) -> bool:
        """Waits that long at most."""
        return False

    def leave(self, task: str) -> None:
        if task not in self.left:
            self.left.append(task)

    def fail(self, problem: str) -> None:
        self.tell(problem)
        self.leave(problem)

    def report(self, findings: Iterable[Finding]) -> bool:
        """Returns whether all of them were good."""
        is_good = True
        for finding in findings:
            if finding.level is Level.OK:
                self.tell(sentence(finding.text))
            else:
                self.fail(f"{sentence(finding.text)} {finding.cure}")
                is_good = False
        return is_good

    def carry_out(self, plan: Plan) -> None:
        for step in plan.steps:
            self.tell(f"- {step.description}")
            step.apply()
        for note in plan.notes:
            self.tell(note)

    @contextmanager
    def trying(self, task: str) -> Iterator[None]:
        """A failure skips the rest of the block, and is listed at the end."""
        try:
            yield
        except (EmbodyError, OSError) as error:
            self.fail(f"Could not {task}: {str(error).rstrip('.')}.")


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:].rstrip('.')}."
