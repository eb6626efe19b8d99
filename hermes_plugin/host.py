"""What we read of Hermes beyond its hooks. Each is a feature that a release may lack; none is patched."""

import logging
import os
import sys
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple

log = logging.getLogger(__name__)

PLATFORM = "embody"
# One chat with a fixed id, so that the conversation survives a restart.
HOME_CHAT = "home"

_TURN_FUNCTION = "run_conversation"


def feature(module: str, name: str) -> Any:
    """None where Hermes lacks it, or has not needed the module yet."""
    return getattr(sys.modules.get(module), name, None)


def home() -> Path:
    try:
        from hermes_constants import get_hermes_home
    except ImportError:
        return Path(os.environ.get("HERMES_HOME") or "~/.hermes").expanduser()
    return Path(get_hermes_home())


def known_hooks(wanted: Iterable[str]) -> list[str]:
    """Hermes warns about a hook name that it does not have."""
    known = feature("hermes_cli.plugins", "VALID_HOOKS")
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
    runner = feature("gateway.run", "_gateway_runner_ref")
    return runner and runner()


def is_gateway() -> bool:
    return bool(_gateway())


def is_gateway_starting() -> bool:
    """It would hold a prompt back, and replay it later."""
    return bool(getattr(_gateway(), "_startup_restore_in_progress", False))


def is_agent_pending(session_key: str) -> bool:
    """The gateway learns of a turn's agent a moment after the turn begins. A stop before that misses it."""
    agents, pending = (
        getattr(_gateway(), "_running_agents", {}),
        feature("gateway.run", "_AGENT_PENDING_SENTINEL"),
    )
    return pending is not None and agents.get(session_key) is pending


def stop_delegated_work(session_id: str) -> None:
    """Subagents outlive their parent's turn, and `/stop` leaves them running."""
    if interrupt := feature("tools.async_delegation", "interrupt_for_session"):
        interrupt(parent_session_id=session_id, reason="stopped from a body")


def chat_of(ctx: Any) -> Any:
    """The interactive `hermes chat` of this process, or None."""
    return getattr(getattr(ctx, "_manager", None), "_cli_ref", None)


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


def current_turn_call() -> TurnCall | None:
    """None in a Hermes that runs its hooks on another thread than the turn's."""
    frame = sys._getframe().f_back
    while frame and frame.f_code.co_name != _TURN_FUNCTION:
        frame = frame.f_back
    return TurnCall(threading.get_ident(), frame) if frame else None
