"""Adds to a turn what the agent does on the way: its tools, its questions and what it shows. No I/O."""

from collections.abc import Mapping
from dataclasses import dataclass

from embody_mqtt.conversation.history.book import Book
from embody_mqtt.conversation.history.scribe import Scribe
from embody_mqtt.conversation.history.turn import Asked, Shown, Turn
from embody_mqtt.persona.labels import tool_label
from embody_mqtt.protocol.commands import Answer, Choose, Show
from embody_mqtt.protocol.messages import DENY, Question, QuestionKind
from embody_mqtt.protocol.report import Report
from embody_mqtt.protocol.vocabulary import State

# Of each kind, in one turn.
MOST = 50
_QUESTION_CHARACTERS = 4096


@dataclass
class _Open:
    question: Question
    turn_id: str
    place: int
    given: str | None = None


class Doings:
    def __init__(self, book: Book, scribe: Scribe, tool_labels: Mapping[str, str]) -> None:
        self._book, self._scribe, self._tool_labels = book, scribe, tool_labels
        # By member. A report may still show the last turn's tool or question when the next turn begins.
        self._tools: dict[str, str] = {}
        self._questions: dict[str, _Open] = {}
        # By member: the id of the turn that it is on.
        self._running: dict[str, str] = {}

    def report(self, member_id: str, report: Report | None) -> None:
        """None for a member that has left."""
        asks = enumerate(report.asks if report else ())
        held = [self._scribe.held(ask.id, is_running=place == 0) for place, ask in asks]
        turn_id = held[0].id if held and held[0] else ""
        if turn_id:
            self._running[member_id] = turn_id
        else:
            self._running.pop(member_id, None)
        self._follow_tool(member_id, report, self._book.get(turn_id))
        self._follow_question(member_id, report.question if report else None, turn_id)

    def answer(self, answer: Answer) -> None:
        """It counts only once the agent has taken its question down."""
        for each in self._questions.values():
            if each.question.id == answer.id:
                each.given = each.given or _given(each.question, answer)

    def deny(self, showing: Question | None) -> None:
        """Other agents' approvals wait on."""
        if showing and showing.kind is not QuestionKind.CHOICE:
            self.answer(Answer(id=showing.id, choice=DENY))

    def turn_of(self, show: Show) -> Turn | None:
        """The turn that this is shown for. None where it could be any of several."""
        turns = self._scribe.running()
        if show.member:
            turns = [each for each in turns if each.id == self._running.get(show.member)]
        elif len(turns) > 1:
            turns = [each for each in turns if show.room and each.node == show.room]
        return turns[0] if len(turns) == 1 else None

    def show(self, show: Show) -> None:
        if not show.hide and (turn := self.turn_of(show)):
            shown = Shown(title=show.title, format=show.format)
            self._book.change(turn, shown=(*turn.shown, shown)[:MOST])

    def _follow_tool(self, member_id: str, report: Report | None, turn: Turn | None) -> None:
        before = self._tools.pop(member_id, None)
        if not report or report.state is not State.WORKING or not report.tool:
            return
        label = report.label or tool_label(report.tool, self._tool_labels)
        if turn or label == before:
            self._tools[member_id] = label
        if turn and label != before and label not in turn.tools[-1:]:
            self._book.change(turn, tools=(*turn.tools, label)[:MOST])

    def _follow_question(self, member_id: str, question: Question | None, turn_id: str) -> None:
        if before := self._questions.get(member_id):
            if question and question.id == before.question.id:
                # One that has run out of time offers no choices any more.
                before.question = question
                return
            self._close(self._questions.pop(member_id))
        if question and (turn := self._book.get(turn_id)):
            asked = Asked(kind=question.kind, text=question.text[:_QUESTION_CHARACTERS])
            # After a restart, the turn has it already.
            earlier = turn.questions[:-1] if turn.questions[-1:] == (asked,) else turn.questions
            if len(earlier) < MOST:
                self._questions[member_id] = _Open(question, turn.id, len(earlier))
                self._book.change(turn, questions=(*earlier, asked))

    def _close(self, closed: _Open) -> None:
        if closed.given and (turn := self._book.get(closed.turn_id)):
            questions = list(turn.questions)
            given = closed.given[:_QUESTION_CHARACTERS]
            questions[closed.place] = questions[closed.place].model_copy(update={"answer": given})
            self._book.change(turn, questions=tuple(questions))


def _given(question: Question, answer: Answer) -> str | None:
    if question.kind is QuestionKind.CHOICE or not isinstance(answer, Choose):
        offered = {choice.lower(): choice for choice in question.choices}
        if chosen := offered.get((answer.choice or "").lower()):
            return chosen
    if question.kind is not QuestionKind.CHOICE:
        return None
    return answer.text or (None if question.choices or answer.choice == DENY else answer.choice)
