"""What an agent needs from a person, shown on every body and answered from any one."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, inf
from time import monotonic

from embody_mqtt.agent.approvals import Display, display
from embody_mqtt.agent.trust import relies_on_login, why_login_is_void
from embody_mqtt.member import Member
from embody_mqtt.protocol import limits, topics
from embody_mqtt.protocol.commands import Answer, Ask, Choose, Deny
from embody_mqtt.protocol.messages import APPROVE, DENY, Event, OpenAsk, Question, QuestionKind
from embody_mqtt.protocol.wire import one_line

# An answer that arrives at the last moment could land on the agent's next question.
MARGIN_SECONDS = 2
_COUNT_DOWN_SECONDS = 5
_TEXT_CHARACTERS = limits.TEXT_BYTES // 8
_CHOICE_CHARACTERS = 200
_CHOICES = 12

Resolve = Callable[[str], object]


@dataclass
class Pending:
    question: Question
    resolve: Resolve | None
    expires_at: float
    # The ask whose turn this is. It says whether, and where, to speak the question.
    ask: OpenAsk | None
    # The id of the ask that a stop must name to end this turn.
    ask_id: str | None = None
    # It belongs to another conversation, so it must not keep a body's own question waiting.
    is_from_elsewhere: bool = False
    is_announced: bool = False

    @property
    def urgency(self) -> tuple[bool, bool]:
        return bool(self.resolve), not self.is_from_elsewhere


class Questions:
    """Shows one at a time, the oldest that can be answered. For the member's own thread.

    Make it before the member starts.
    """

    def __init__(self, member: Member) -> None:
        self._member = member
        self._pending: list[Pending] = []
        self._shown: Pending | None = None
        self._count_down = member.loop.alarm(self._show)
        if relies_on_login(member.config):
            member.link.when_checked.append(self._show)
        member.on_command(Answer, self._on_answer)
        member.on_command(Choose, self._on_answer)
        member.on_command(Deny, self._on_deny)
        member.on_command(Ask, self._on_ask)

    def notice(self, text: str, seconds: float = inf) -> Pending:
        """Someone is needed, but not at a body."""
        return self._add(QuestionKind.NOTICE, one_line(text, _TEXT_CHARACTERS), (), None, seconds, None)

    def approval(
        self,
        command: str | Display,
        resolve: Resolve,
        seconds: float,
        ask: OpenAsk | None = None,
        *,
        ask_id: str | None = None,
    ) -> Pending:
        """`resolve` gets `approve` or `deny`. The caller has checked that bodies may approve."""
        text, is_approvable = display(command) if isinstance(command, str) else command
        if is_approvable:
            return self._add(QuestionKind.APPROVAL, text, (APPROVE, DENY), resolve, seconds, ask, ask_id)
        # As a notice, no body offers to approve it. It keeps its place in the line, and can be denied.
        return self._add(QuestionKind.NOTICE, text, (DENY,), resolve, seconds, None, ask_id)

    def approval_elsewhere(self, text: str, resolve: Resolve, seconds: float) -> Pending:
        """One that no body asked for. A body can only deny it."""
        return self._add(QuestionKind.NOTICE, text, (DENY,), resolve, seconds, None, is_from_elsewhere=True)

    def choice(
        self, text: str, choices: list[str], resolve: Resolve, seconds: float, ask: OpenAsk | None = None
    ) -> Pending:
        offered = tuple(one_line(each, _CHOICE_CHARACTERS) for each in choices[:_CHOICES])
        spoken = _spoken(text[:_TEXT_CHARACTERS], offered, self._member.config.voice.language)
        line = one_line(text, _TEXT_CHARACTERS)
        return self._add(QuestionKind.CHOICE, line, offered, resolve, seconds, ask, spoken=spoken)

    def withdraw(self, pending: Pending) -> None:
        self._pending = [each for each in self._pending if each is not pending]
        self._show()

    def _add(
        self,
        kind: QuestionKind,
        text: str,
        choices: tuple[str, ...],
        resolve: Resolve | None,
        seconds: float,
        ask: OpenAsk | None,
        ask_id: str | None = None,
        *,
        is_from_elsewhere: bool = False,
        spoken: str = "",
    ) -> Pending:
        question = Question(
            id=secrets.token_hex(6),
            kind=kind,
            text=text,
            choices=choices,
            answerable=kind is not QuestionKind.NOTICE,
            spoken=spoken,
        )
        pending = Pending(
            question, resolve, monotonic() + seconds, ask, ask.id if ask else ask_id, is_from_elsewhere
        )
        self._pending.append(pending)
        self._show()
        return pending

    def _show(self) -> None:
        now = monotonic()
        # An approval in its last moments still holds back the next, which the agent would mistake for it.
        self._shown = shown = max(self._pending, key=lambda each: each.urgency, default=None)
        if shown is None:
            self._count_down.cancel()
            self._member.update(question=None, question_ask=None)
            return
        question, closes_at = shown.question, shown.expires_at - MARGIN_SECONDS
        if shown.resolve and (cause := self._why_no_answers()):
            text = f"The agent needs an answer, but takes none from a body, because {cause}."
            question = Question(id=question.id, kind=QuestionKind.NOTICE, text=text)
        if now >= closes_at:
            question = Question(id=question.id, kind=QuestionKind.NOTICE, text=question.text, expires_in=0)
        elif closes_at < inf:
            question = question.model_copy(update={"expires_in": ceil(closes_at - now)})
            self._count_down.at(min(now + _COUNT_DOWN_SECONDS, closes_at))
        self._member.update(question=question, question_ask=shown.ask_id)
        if not shown.is_announced:
            shown.is_announced = True
            where = {"speak": bool(shown.ask and shown.ask.speak), "node": shown.ask and shown.ask.node}
            whose = self._member.agents.signature(self._member.roster.live, self._member.id)
            self._member.write(
                topics.EVENT,
                Event.of({"event_type": "question", **dict(question), **where, **whose}).encode(),
            )

    def _why_no_answers(self) -> str | None:
        return why_login_is_void(self._member.config, self._member.link.admits_strangers)

    def _on_deny(self, _deny: Deny) -> None:
        showing = self._member.snapshot and self._member.snapshot.question
        if showing and showing.kind is not QuestionKind.CHOICE:
            self._on_answer(Answer(id=showing.id, choice=DENY))

    def _on_ask(self, ask: Ask) -> None:
        if ask.in_answer_to:
            self._on_answer(Choose(id=ask.in_answer_to, choice=ask.text, text=ask.text))

    def _on_answer(self, answer: Answer) -> None:
        shown = self._shown
        if not shown or not shown.resolve or shown.question.id != answer.id or self._why_no_answers():
            return
        given = _meaning(shown.question, answer)
        if given and monotonic() < shown.expires_at - MARGIN_SECONDS:
            self.withdraw(shown)
            shown.resolve(given)


def _spoken(text: str, choices: tuple[str, ...], language: str) -> str:
    # Loaded here, since Hermes must start fast.
    from embody_mqtt.speech.reading import joined, spoken_sentences

    asked, *offers = (joined(spoken_sentences(each, language=language)) for each in (text, *choices))
    listed = ", ".join(each.rstrip(".") for each in offers if each)
    return (f"{asked} {listed}." if listed else asked)[: limits.TEXT_BYTES // 4]


def _meaning(question: Question, answer: Answer) -> str | None:
    is_choice = question.kind is QuestionKind.CHOICE
    if isinstance(answer, Choose) and not is_choice:
        return None
    offered = {choice.lower(): choice for choice in question.choices}
    chosen = offered.get((answer.choice or "").lower())
    if chosen or not is_choice:
        return chosen
    # `deny` comes from a button that knows nothing of the question, and is no answer to it.
    return answer.text or (
        None if question.choices or (answer.choice or "").lower() == DENY else answer.choice
    )
