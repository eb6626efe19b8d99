"""A question, put to whoever is at the keyboard."""

import asyncio
import sys
import termios
from collections.abc import Callable

from prompt_toolkit import PromptSession
from prompt_toolkit.input.typeahead import clear_typeahead
from prompt_toolkit.validation import Validator

from embody_mqtt.protocol import limits
from embody_mqtt.protocol.commands import Answer
from embody_mqtt.protocol.messages import APPROVE, DENY, Question, QuestionKind

_CHECK_SECONDS = 0.05


def answer_to(question: Question, typed: str) -> Answer | None:
    word = typed.strip().lower()
    if question.kind is QuestionKind.APPROVAL:
        # Only the whole word approves: a "y" is too easily meant for something else.
        choice = {APPROVE: APPROVE, DENY: DENY, "no": DENY, "n": DENY}.get(word)
        return Answer(id=question.id, choice=choice) if choice else None
    if not word or len(typed.encode()) > limits.TEXT_BYTES:
        return None
    offered = {str(number): choice for number, choice in enumerate(question.choices, 1)}
    offered |= {choice.lower(): choice for choice in question.choices}
    if choice := offered.get(word, "").strip():
        return Answer(id=question.id, choice=choice)
    return Answer(id=question.id, text=typed)


def read_answer(question: Question, is_open: Callable[[], bool]) -> Answer | None:
    """None once the question has closed. Raises KeyboardInterrupt."""
    is_approval = question.kind is QuestionKind.APPROVAL
    session: PromptSession[str] = PromptSession(
        f"{APPROVE} or {DENY}? " if is_approval else "answer? ",
        validator=Validator.from_callable(
            lambda typed: answer_to(question, typed) is not None,
            f"Type the whole word: {APPROVE} or {DENY}." if is_approval else "Type an answer.",
            move_cursor_to_end=True,
        ),
        validate_while_typing=False,
        erase_when_done=True,
        eof_exception=KeyboardInterrupt,
    )

    async def end_when_closed() -> None:
        while is_open():
            await asyncio.sleep(_CHECK_SECONDS)
        if not session.app.is_done:
            session.app.exit(result="")

    def begin() -> None:
        session.app.create_background_task(end_when_closed())

    # What was typed before the question appeared is no answer to it. It waits in two places.
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    clear_typeahead(session.input)
    return answer_to(question, session.prompt(pre_run=begin))
