"""Every private name of Hermes that we touch. A release may lack any of them, and none is patched."""

import json
import logging
import os
import re
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

log = logging.getLogger(__name__)

PLATFORM = "embody"
# One chat with a fixed id, so that the conversation survives a restart.
HOME_CHAT = "home"

CRON = "cron"

_JOB_TOOLS = ("cronjob", "cronjob_manage")
_JOB_SESSION = re.compile(r"cron_(.+)_\d{8}_\d{6}")
_JOB_HEADER = re.compile(r"\ACronjob Response: .*\n\(job_id: (.*)\)\n-+\n")
_JOB_FOOTER = re.compile(r"\n\nTo stop or manage this job.*\Z")
_TURN_FUNCTION = "run_conversation"
_NO_REPLY = ("⚠️ No reply: ", "No reply: the turn stopped")


class Name(NamedTuple):
    """Something in Hermes, with each module in which a release has kept it, the newest first."""

    attribute: str
    modules: tuple[str, ...]

    def get(self) -> Any:
        """None where Hermes lacks it, or has not needed the module yet."""
        found = (getattr(sys.modules.get(module), self.attribute, None) for module in self.modules)
        return next((each for each in found if each is not None), None)

    def is_missing(self) -> bool:
        """Hermes's modules read their settings as they load, so we load none ahead of its time."""
        return self.get() is None and not any(map(_is_yet_to_load, self.modules))

    def __str__(self) -> str:
        return f"{self.modules[0]}.{self.attribute}"


def _is_yet_to_load(module: str) -> bool:
    if loaded := sys.modules.get(module):
        return bool(getattr(loaded.__spec__, "_initializing", False))
    try:
        return find_spec(module) is not None
    except (ImportError, ValueError):
        return False


HOOK_NAMES = Name("VALID_HOOKS", ("hermes_cli.plugins",))
RUNNER = Name("_gateway_runner_ref", ("gateway.run",))
PENDING_AGENT = Name("_AGENT_PENDING_SENTINEL", ("gateway.run",))
IS_REVIEW = Name("is_background_review", ("tools.skill_provenance",))
STOP_SUBAGENTS = Name("interrupt_for_session", ("tools.async_delegation",))
APPROVAL_SECONDS = Name("_get_approval_timeout", ("tools.approval_context", "tools.approval"))
APPROVAL_QUEUES = Name("_gateway_queues", ("tools.approval",))
RESOLVE_APPROVAL = Name("resolve_gateway_approval", ("tools.approval",))
REDACT = Name("redact_sensitive_text", ("agent.redact",))
CLARIFY_SECONDS = Name("get_clarify_timeout", ("tools.clarify_gateway",))
RESOLVE_CLARIFY = Name("resolve_gateway_clarify", ("tools.clarify_gateway",))
DROP_CLARIFICATIONS = Name("clear_session", ("tools.clarify_gateway",))
RESOLVE_CONFIRMATION = Name("resolve", ("tools.slash_confirm",))
TRANSLATE = Name("t", ("agent.i18n",))


def home() -> Path:
    try:
        from hermes_constants import get_hermes_home
    except ImportError:
        return Path(os.environ.get("HERMES_HOME") or "~/.hermes").expanduser()
    return Path(get_hermes_home())


def known_hooks(wanted: Iterable[str]) -> list[str]:
    """Hermes warns about a hook name that it does not have."""
    known = HOOK_NAMES.get()
    return [name for name in wanted if known is None or name in known]


def review_test() -> Callable[[], bool]:
    """Returns a function that tells, inside a hook, whether the turn is a hidden background review."""
    try:
        from tools.skill_provenance import is_background_review
    except ImportError:
        log.info("this Hermes does not mark its background reviews")
        return lambda: False
    return is_background_review  # type: ignore[no-any-return]


def _gateway() -> Any:
    runner = RUNNER.get()
    return runner and runner()


def is_gateway() -> bool:
    return bool(_gateway())


def is_gateway_starting() -> bool:
    """It would hold a prompt back, and replay it later."""
    return bool(getattr(_gateway(), "_startup_restore_in_progress", False))


def is_agent_pending(session_key: str) -> bool:
    """The gateway learns of a turn's agent a moment after the turn begins. A stop before that misses it."""
    agents, pending = getattr(_gateway(), "_running_agents", {}), PENDING_AGENT.get()
    return pending is not None and agents.get(session_key) is pending


def stop_delegated_work(session_id: str) -> None:
    """Subagents outlive their parent's turn, and `/stop` leaves them running."""
    if interrupt := STOP_SUBAGENTS.get():
        interrupt(parent_session_id=session_id, reason="stopped from a body")


def gateway_holds_edits_back() -> bool:
    """Some releases stream to a platform only if `streaming.enabled` is on for all of them."""
    streaming = getattr(getattr(_gateway(), "config", None), "streaming", None)
    allows = getattr(streaming, "enabled_for", None)
    return bool(allows and not allows(True))


def active_sessions(adapter: Any) -> list[str]:
    return list(getattr(adapter, "_active_sessions", ()))


def mark_connected(adapter: Any, is_connected: bool) -> None:
    (adapter._mark_connected if is_connected else adapter._mark_disconnected)()


def oldest_approval_is(session_key: str, command: str) -> bool:
    queues = APPROVAL_QUEUES.get()
    return queues is None or [each.data.get("command") for each in queues.get(session_key, ())][:1] == [
        command
    ]


def _translated(key: str) -> str:
    """In the user's language. A Hermes without its language files shows the key itself."""
    translate = TRANSLATE.get()
    return str(translate(key)) if translate else ""


def why_no_reply(reply: str) -> str | None:
    """Hermes gives an excuse as the reply of a turn that has none, alone or after a fragment."""
    for prefix in filter(None, (_translated("explainer.no_reply_prefix"), *_NO_REPLY)):
        _, found, cause = f"\n\n{reply}".partition(f"\n\n{prefix}")
        if found:
            return prefix.partition(": ")[2] + cause
    return "the model said nothing" if reply == "(empty)" else None


def plain_question(text: str) -> str:
    """Without the line that tells a chat's user what to type."""
    return text.removesuffix(_translated("gateway.clarify.skip_hint")).rstrip()


def plain_choice(choice: object) -> str:
    """Hermes labels the first choice, but a person says only the word."""
    return str(choice).removesuffix(" (Recommended)")


def chat_of(ctx: Any) -> Any:
    """The interactive `hermes chat` of this process, or None."""
    return getattr(getattr(ctx, "_manager", None), "_cli_ref", None)


def is_chat_busy(chat: Any) -> bool:
    # The chat makes its queue anew when its prompt appears, and would lose what came before.
    app, typed = getattr(chat, "_app", True), getattr(chat, "_pending_input", None)
    is_up = app and getattr(app, "is_running", True)
    is_working = any(getattr(chat, flag, False) for flag in ("_agent_running", "_command_running"))
    return not is_up or is_working or bool(typed and not typed.empty())


def chat_speaks(chat: Any) -> bool:
    return bool(getattr(chat, "_voice_tts", False))


def tell_chat(chat: Any, words: str | None) -> None:
    """Until the next call, the model gets them with its system prompt. Hermes stores no word of that.

    It does store what a hook adds to a prompt, beside the user's message.
    """
    parts = (getattr(chat, "system_prompt", None), words)
    chat.agent.ephemeral_system_prompt = "\n\n".join(filter(None, parts)) or None


def job_made_by(tool: object, result: object) -> str | None:
    """The id of the scheduled job that this tool call has created."""
    if tool not in _JOB_TOOLS:
        return None
    try:
        fields = json.loads(str(result))
        return str(fields["job_id"]) if fields["success"] else None
    except (ValueError, LookupError, TypeError):
        return None


def job_of_session(session: str) -> str | None:
    found = _JOB_SESSION.match(session)
    return found[1] if found else None


def unwrap_job_result(message: str) -> tuple[str, str | None]:
    """The result alone, and the job's id if the wrapping names it."""
    header = _JOB_HEADER.match(message)
    return _JOB_FOOTER.sub("", _JOB_HEADER.sub("", message)), header[1] if header else None


def interrupt_chat_question(chat: Any) -> bool:
    """False if no question or approval is open."""
    close_prompts = getattr(chat, "_clear_active_overlays_for_interrupt", None)
    is_open = any(getattr(chat, state, None) for state in ("_clarify_state", "_approval_state"))
    if not close_prompts or not is_open:
        return False
    chat.agent.interrupt()
    close_prompts()
    return True


def has_chat_approvals(chat: Any) -> bool:
    return hasattr(chat, "_approval_state")


def deny_chat_approval(chat: Any) -> None:
    """As the chat's own Deny does. The thread that waits for the answer takes the prompt down."""
    if state := chat._approval_state:
        state["response_queue"].put("deny")


def voice() -> dict[str, str | None]:
    """Hermes's text-to-speech settings, without any key."""
    try:
        from hermes_cli.config import load_config

        settings = load_config()["tts"]
        provider = str(settings.get("provider") or "edge").lower()
        own = settings.get(provider) or {}
        found = {
            "voice_id": own.get("voice_id") or own.get("voice"),
            "model_id": own.get("model_id") or own.get("model"),
        }
    except (ImportError, KeyError, AttributeError):
        return {}
    return {"provider": provider, **{key: str(value) for key, value in found.items() if value}}


def has_loaded_agent() -> bool:
    return "run_agent" in sys.modules


class TurnCall(NamedTuple):
    """The call in which Hermes runs a turn.

    Some two dozen ways out of it fire no hook: a failed model call, a stop between two retries, a reply that
    was cut short. Whether the call is still on its thread's stack is the only sure sign of them.
    """

    thread: int
    frame: FrameType

    def is_running(self) -> bool:
        frame = sys._current_frames().get(self.thread)
        while frame and frame is not self.frame:
            frame = frame.f_back
        return frame is not None


def _turn_frames(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        if frame.f_code.co_name == _TURN_FUNCTION:
            yield frame
        frame = frame.f_back


def find_turn_call(turn_id: object) -> TurnCall | None:
    """For a hook. Hermes runs it on the turn's thread, or on a worker for which that thread waits."""
    if own := next(_turn_frames(sys._getframe()), None):
        return TurnCall(threading.get_ident(), own)
    for thread, top in sys._current_frames().items():
        for frame in _turn_frames(top):
            agent = frame.f_locals.get("agent") or frame.f_locals.get("self")
            if turn_id and getattr(agent, "_current_turn_id", None) == turn_id:
                return TurnCall(thread, frame)
    return None
