"""Reads Hermes's hooks as turns."""

from dataclasses import dataclass
from functools import partial
from math import inf
from time import monotonic
from typing import Any

from embody_mqtt.agent.reporter import Reporter
from embody_mqtt.member import Member
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.wire import one_line

from .conversation import Conversation
from .host import CRON, TurnCall, job_made_by, job_of_session, why_no_reply
from .inbox import OPENING_HOOKS, TOKEN_HOOK
from .jobs import Jobs
from .questions import HermesQuestions

Details = dict[str, Any]

# Housekeeping that nobody asked for.
_HIDDEN_PLATFORMS = frozenset({"curator"})
_SUBAGENT = "subagent"
# What a cron job answers when it has nothing to tell.
_SILENCE = "[SILENT]"
_CHECK_SECONDS = 0.25
_SESSIONS_KEPT = 256

# Where the turn's call cannot be watched, silence after these hooks has to stand for its end.
_AFTER_LAST_TRY_SECONDS = 2
_AFTER_MODEL_SECONDS = 300
# Hermes honours a Retry-After of up to ten minutes.
_BETWEEN_TRIES_SECONDS = 660


@dataclass
class _Watched:
    call: TurnCall | None
    platform: str
    # The scheduled job whose result this turn is to announce.
    job: str | None = None
    is_shown: bool = True
    is_asked: bool = False
    is_delegated: bool = False
    silent_until: float = inf
    reply: str = ""
    failure: str = "Hermes could not finish the turn"
    has_given_up: bool = False
    failed_requests: int = 0
    # The model's last word was no answer, so a reply may be Hermes's own account of a failure.
    lacks_answer: bool = False
    is_reply_held: bool = False

    def has_ended(self, now: float) -> bool:
        return not self.call.is_running() if self.call else now > self.silent_until


class Observer:
    """For the member's own thread."""

    def __init__(
        self,
        member: Member,
        reporter: Reporter,
        conversation: Conversation,
        questions: HermesQuestions,
        jobs: Jobs,
    ) -> None:
        self._jobs, self._says_every_job = jobs, CRON in member.config.voice.speak_platforms
        self._loop, self._reporter = member.loop, reporter
        self._conversation, self._questions = conversation, questions
        self._shown_platforms = member.config.agent.show_platforms
        self._turns: dict[str, _Watched] = {}
        # A subagent's session has the platform of the conversation that started it.
        self.platforms: dict[str, str] = {}
        self.has_unwatched_turns = False
        self._member = member
        self._unasked: tuple[str, ...] = ()
        self._check = member.loop.alarm(self._look_for_silent_ends)

    def observe(self, hook: str, details: Details) -> None:
        turn_id = str(details.get("turn_id") or details.get("session_id") or "")
        if hook == "subagent_start":
            parent = self.platforms.get(str(details.get("parent_session_id")), _SUBAGENT)
            self._remember(str(details.get("child_session_id")), parent)
        elif hook in OPENING_HOOKS and turn_id not in self._turns:
            self._begin(turn_id, details)
        elif hook == TOKEN_HOOK:
            # It is not ordered against the other hooks, so it says nothing about the state.
            if details.get("kind", "text") == "text" and (turn := self._turns.get(turn_id)):
                message = (details.get("iteration"), turn.failed_requests)
                self._conversation.add_token(turn_id, message, str(details.get("delta") or ""))
        elif turn := self._turns.get(turn_id):
            turn.silent_until, turn.has_given_up = inf, False
            self._step(hook, turn_id, turn, details)

    def end_at_exit(self) -> None:
        """A one-shot run exits before the next look for silent ends."""
        for turn_id, turn in list(self._turns.items()):
            if turn.has_ended(monotonic()) or (turn.has_given_up and not turn.call):
                self._end(turn_id, {})

    def _begin(self, turn_id: str, details: Details) -> None:
        session, platform = str(details.get("session_id")), str(details.get("platform") or "unknown").lower()
        is_delegated = platform == _SUBAGENT
        if is_delegated:
            platform = self.platforms.get(session, platform)
        self._remember(session, platform)
        if platform in _HIDDEN_PLATFORMS:
            return
        if not is_delegated:
            self._conversation.begin(turn_id, platform, details.get("user_message"))
        speech = self._conversation.speeches.get(turn_id)
        is_shown = self._shown_platforms is None or platform in self._shown_platforms
        turn = self._turns[turn_id] = _Watched(details.get("turn_call"), platform)
        if platform == CRON and self._says_every_job and not is_delegated:
            turn.job = job_of_session(session) or session
        self.has_unwatched_turns = turn.call is None
        turn.is_asked, turn.is_delegated = bool(speech and speech.is_asked), is_delegated
        turn.is_shown = is_shown or turn.is_asked
        self._report_unasked()
        if turn.is_shown:
            self._reporter.begin(turn_id, platform, is_delegated=is_delegated)
        self._check.no_later_than(monotonic() + _CHECK_SECONDS)

    def _step(self, hook: str, turn_id: str, turn: _Watched, details: Details) -> None:
        reporter, call_id = self._reporter, str(details.get("tool_call_id") or "")
        if hook == "pre_tool_call":
            self._conversation.pause(turn_id)
        match hook:
            case "pre_api_request":
                turn.lacks_answer = True
                self._questions.settle(turn_id)
                reporter.think(turn_id)
            case "post_api_request":
                is_empty = details.get("assistant_content_chars") == 0
                turn.lacks_answer = is_empty or bool(details.get("assistant_tool_call_count"))
                turn.silent_until = monotonic() + _AFTER_MODEL_SECONDS
            case "api_request_error":
                turn.failed_requests += 1
                turn.has_given_up = not _will_retry(details)
                wait = _AFTER_LAST_TRY_SECONDS if turn.has_given_up else _BETWEEN_TRIES_SECONDS
                turn.silent_until = monotonic() + wait
                # The provider's own message may quote the prompt or a key.
                cause = " ".join(str(details[key]) for key in ("status_code", "reason") if details.get(key))
                turn.failure = f"Hermes could not reach its model ({cause.replace('_', ' ') or 'no answer'})"
            case "pre_tool_call" if details.get("tool_name") == "clarify" and turn.is_shown:
                self._questions.question(turn_id, call_id, turn.platform, details.get("args"))
                reporter.wait(turn_id, call_id)
            case "pre_tool_call":
                reporter.start_tool(turn_id, call_id, str(details.get("tool_name") or ""))
            case "post_tool_call":
                self._questions.settle(turn_id, call_id)
                reporter.end_tool(turn_id, call_id)
                self._note_order(turn_id, turn, details)
            # On the smart surface a model decides, and nobody is needed yet.
            case "pre_approval_request" if details.get("surface") != "smart" and turn.is_shown:
                self._questions.approval(turn_id, call_id, turn.platform, details)
                reporter.wait(turn_id, call_id)
            case "post_approval_response":
                self._questions.settle(turn_id, call_id)
                reporter.resume(turn_id, call_id)
            case "post_llm_call":
                self._take_reply(turn_id, turn, str(details.get("assistant_response") or "").strip())
            case "on_session_end":
                self._end(turn_id, details)

    def _note_order(self, turn_id: str, turn: _Watched, details: Details) -> None:
        if job := job_made_by(details.get("tool_name"), details.get("result")):
            speech = self._conversation.speeches.get(turn_id)
            if room := speech.reply.ask.node if speech else self._conversation.room_of(turn.platform):
                self._jobs.note_order(job, room)

    def _take_reply(self, turn_id: str, turn: _Watched, reply: str) -> None:
        if (cause := why_no_reply(reply)) is not None:
            turn.failure = f"Hermes has no reply: {cause}"
            self._end(turn_id, {})
            return
        turn.reply = "" if reply.startswith(_SILENCE) else reply
        # Only the end hook tells a failure from an answer, whatever its words and its language.
        turn.is_reply_held = turn.lacks_answer
        if not turn.is_reply_held:
            self._conversation.conclude(turn_id, turn.reply)

    def _end(self, turn_id: str, details: Details) -> None:
        turn = self._turns.pop(turn_id, None)
        if turn is None:
            return
        self._report_unasked()
        self._questions.settle(turn_id)
        if turn.is_reply_held and not details.get("failed") and not details.get("interrupted"):
            self._conversation.conclude(turn_id, turn.reply)
        self._conversation.end(turn_id, None if details.get("interrupted") else turn.failure)
        # An interrupted turn may be marked as completed too.
        if details.get("interrupted"):
            self._reporter.abandon(turn_id)
        elif details.get("completed"):
            self._reporter.finish(turn_id, turn.reply)
            if turn.job:
                self._jobs.deliver_soon(turn.reply, turn.job)
        else:
            self._reporter.fail(turn_id)

    def _report_unasked(self) -> None:
        """So that a face can say where to stop a turn that it cannot stop itself."""
        turns = [each for each in self._turns.values() if each.is_shown]
        asked = {each.platform for each in turns if each.is_asked}
        platforms = {
            one_line(each.platform, limits.TOOL_CHARACTERS)
            for each in turns
            if not each.is_asked and not (each.is_delegated and each.platform in asked)
        }
        if (unasked := tuple(sorted(platforms))[: limits.SOURCES]) != self._unasked:
            self._unasked = unasked
            self._member.update(unasked=unasked)

    def _look_for_silent_ends(self) -> None:
        now = monotonic()
        for turn_id, turn in self._turns.items():
            if turn.has_ended(now):
                # Queued, so that an end hook that is still in the inbox comes first.
                self._loop.call(partial(self._end, turn_id, {}))
        if self._turns:
            self._check.after(_CHECK_SECONDS)

    def _remember(self, session: str, platform: str) -> None:
        self.platforms.pop(session, None)
        self.platforms[session] = platform
        if len(self.platforms) > _SESSIONS_KEPT:
            del self.platforms[next(iter(self.platforms))]


def _will_retry(details: Details) -> bool:
    tries_made = (details.get("retry_count") or 0) + 1
    return bool(details.get("retryable")) and tries_made < (details.get("max_retries") or 0)
