"""Runs a brain's turns off the member's thread, so that no brain can hang the body."""

import logging
import threading
from base64 import b64decode
from collections.abc import Callable
from functools import partial

from embody_mqtt.agent.approvals import Display
from embody_mqtt.agent.asks import AskQueue
from embody_mqtt.agent.house import House
from embody_mqtt.agent.questions import Pending, Questions, Resolve
from embody_mqtt.agent.replies import Replies, ReplyStream
from embody_mqtt.agent.reporter import Reporter
from embody_mqtt.agent.trust import may_approve
from embody_mqtt.agent.whereabouts import whereabouts
from embody_mqtt.brains.brain import Brain, Request
from embody_mqtt.errors import BrainError
from embody_mqtt.member import Member
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.commands import Ask, Utterance
from embody_mqtt.protocol.messages import APPROVE
from embody_mqtt.speech.reasoning import without_reasoning

log = logging.getLogger(__name__)

_APPROVAL_SECONDS = 60
_QUESTION_SECONDS = 120
_PLATFORM = "embody"
_POLL_SECONDS = 0.1
# The tools that ACP agents name only by their kind.
TOOL_LABELS = {
    "execute": "running a command…",
    "read": "reading a file…",
    "edit": "editing a file…",
    "search": "searching…",
    "fetch": "reading a page…",
    # An A2A agent's note on its progress.
    "working": "working…",
}


class _Turn:
    """It is also the brain's `Progress`. Its other methods are for the member's own thread."""

    def __init__(self, member: Member, reporter: Reporter, questions: Questions, reply: ReplyStream) -> None:
        self._member, self._reporter, self._questions = member, reporter, questions
        self.id, self.reply, self.stopped = reply.ask.id, reply, threading.Event()
        self.has_reached_brain = False
        self.whereabouts = ""
        self._open: dict[str, tuple[Pending, Resolve]] = {}

    def start_tool(self, call_id: str, name: str) -> None:
        self._member.loop.call(partial(self._reporter.start_tool, self.id, call_id, name))

    def end_tool(self, call_id: str) -> None:
        self._member.loop.call(partial(self._reporter.end_tool, self.id, call_id))

    def ask_approval(self, call_id: str, command: str | Display, decide: Callable[[bool], object]) -> None:
        self._member.loop.call(partial(self._ask, call_id, command, decide))

    def ask_question(self, call_id: str, text: str, choices: list[str], hear: Resolve) -> None:
        self._member.loop.call(partial(self._put_question, call_id, text, choices, hear))

    def end(self) -> None:
        self.stopped.set()
        for call_id in list(self._open):
            self._settle(call_id, "")

    def _ask(self, call_id: str, command: str | Display, decide: Callable[[bool], object]) -> None:
        if self.stopped.is_set() or not may_approve(self._member.config, self._member.link.admits_strangers):
            log.info("denied a request for permission; see agent.allow_approve")
            decide(False)
            return
        settle = partial(self._settle, call_id)
        pending = self._questions.approval(command, settle, _APPROVAL_SECONDS, ask_id=self.id)
        self._await(call_id, pending, lambda choice: decide(choice == APPROVE), _APPROVAL_SECONDS)

    def _put_question(self, call_id: str, text: str, choices: list[str], hear: Resolve) -> None:
        if self.stopped.is_set():
            hear("")
            return
        settle = partial(self._settle, call_id)
        pending = self._questions.choice(text, choices, settle, _QUESTION_SECONDS, self.reply.ask)
        self._await(call_id, pending, hear, _QUESTION_SECONDS)

    def _await(self, call_id: str, pending: Pending, resolve: Resolve, seconds: float) -> None:
        def expire() -> None:
            # The brain may have asked again under the same id.
            if call_id in self._open and self._open[call_id][0] is pending:
                self._settle(call_id, "")

        self._open[call_id] = pending, resolve
        self._reporter.wait(self.id, call_id)
        self._member.loop.alarm(expire).after(seconds)

    def _settle(self, call_id: str, choice: str) -> None:
        if call_id in self._open:
            pending, resolve = self._open.pop(call_id)
            self._questions.withdraw(pending)
            self._reporter.resume(self.id, call_id)
            resolve(choice)


class Runner:
    """An `Answerer`. Make it before the member starts."""

    def __init__(self, member: Member, reporter: Reporter, brain: Brain) -> None:
        self._member, self._reporter, self._brain = member, reporter, brain
        self._settings = member.config.brain
        self._questions = Questions(member)
        self._history: tuple[Utterance, ...] = ()
        self._turn: _Turn | None = None
        # A call outlives its turn where the brain does not heed a stop.
        self._in_brain = threading.Lock()
        self._time_limit = member.loop.alarm(self._on_time_limit)
        takes = {"image": brain.takes_images, "document": brain.takes_documents, "sound": brain.takes_sound}
        member.update(reads=tuple(kind for kind, is_taken in takes.items() if is_taken))
        replies = Replies(member)
        replies.when_given_up.append(self._stop_if_unheard)
        self._ask_queue = AskQueue(member, replies, self)
        self._ask_queue.open()

    def close(self) -> None:
        """From another thread, before the member stops."""
        self._member.loop.call(partial(self._ask_queue.close, "the agent has exited"))
        self._member.loop.call(self.stop)
        if self._in_brain.acquire(timeout=1):
            self._in_brain.release()
        self._brain.close()

    def start(self, ask: Ask, reply: ReplyStream) -> None:
        self._turn = turn = _Turn(self._member, self._reporter, self._questions, reply)
        turn.whereabouts = whereabouts(self._member.config, House.of(self._member.roster), ask)
        self._reporter.begin(turn.id, _PLATFORM)
        self._time_limit.after(self._settings.timeout)
        threading.Thread(target=self._think_when_free, args=(turn, ask, self._history), daemon=True).start()

    def stop(self) -> None:
        if turn := self._take(self._turn):
            self._reporter.abandon(turn.id)

    def forget(self, past: tuple[Utterance, ...]) -> None:
        self._remember(past)
        self._brain.forget()

    def _stop_if_unheard(self) -> None:
        if self._turn and self._turn.reply.is_closed:
            self.stop()

    def _think_when_free(self, turn: _Turn, ask: Ask, history: tuple[Utterance, ...]) -> None:
        while not self._in_brain.acquire(timeout=_POLL_SECONDS):
            if turn.stopped.is_set():
                return
        try:
            if not turn.stopped.is_set():
                turn.has_reached_brain = True
                self._think(turn, ask, history)
        finally:
            self._in_brain.release()

    def _think(self, turn: _Turn, ask: Ask, history: tuple[Utterance, ...]) -> None:
        call, length = self._member.loop.call, 0
        try:
            self._brain.check()
            request = self._request(turn, ask, history)
            for text in without_reasoning(self._brain.answer(request)):
                if turn.stopped.is_set():
                    return
                if (length := length + len(text)) > limits.REPLY_CHARACTERS:
                    raise BrainError(f"the answer is longer than {limits.REPLY_CHARACTERS} characters")
                call(partial(turn.reply.write, text))
            call(partial(self._finish, turn, request.text))
        except BrainError as error:
            call(partial(self._fail, turn, str(error)))
        except Exception as error:
            # Its message is for the log, since it may hold anything.
            log.exception("the brain crashed")
            call(partial(self._fail, turn, f"the brain crashed ({type(error).__name__})"))

    def _request(self, turn: _Turn, ask: Ask, history: tuple[Utterance, ...]) -> Request:
        text, images, documents, sounds = ask.text, [], [], []
        for each in ask.attachments:
            if each.media_type.startswith("text/"):
                text += f"\n\n{each.name}:\n{b64decode(each.data).decode(errors='replace')}"
            elif each.media_type.startswith("image/") and self._brain.takes_images:
                images.append(each)
            elif each.media_type == "application/pdf" and self._brain.takes_documents:
                documents.append(each)
            elif each.media_type.startswith("audio/") and self._brain.takes_sound:
                sounds.append(each)
            else:
                raise BrainError(f"this brain takes no {each.media_type}")
        # No command line can carry a NUL.
        text = text.replace("\0", "\ufffd")
        return Request(
            text,
            tuple(images),
            history,
            turn.stopped,
            turn,
            turn.whereabouts,
            tuple(documents),
            tuple(sounds),
        )

    def _take(self, turn: _Turn | None) -> _Turn | None:
        """Ends the turn, if it is still the running one."""
        if turn is None or turn is not self._turn:
            return None
        self._turn = None
        self._time_limit.cancel()
        turn.end()
        return turn

    def _finish(self, turn: _Turn, asked: str) -> None:
        if self._take(turn):
            question = Utterance.model_construct(role="user", content=asked)
            answer = Utterance.model_construct(role="assistant", content=turn.reply.text)
            if answer.content.strip():
                self._remember((*self._history, question, answer))
            turn.reply.finish()
            self._reporter.finish(turn.id, turn.reply.text)

    def _fail(self, turn: _Turn, error: str) -> None:
        if self._take(turn):
            log.warning("%s", error)
            turn.reply.fail(error)
            self._reporter.fail(turn.id)

    def _on_time_limit(self) -> None:
        if turn := self._turn:
            hint = (
                "see brain.timeout"
                if turn.has_reached_brain
                else "the brain is still busy with an earlier ask"
            )
            self._fail(turn, f"no answer within {self._settings.timeout:g} s; {hint}")

    def _remember(self, history: tuple[Utterance, ...]) -> None:
        self._history = history[max(0, len(history) - 2 * self._settings.history) :]
