"""The only code that runs on Hermes's threads. A hook leaves a note and returns."""

from collections import deque
from collections.abc import Callable
from typing import Any

from . import host

TOKEN_HOOK = "on_stream_delta"
HOOKS = (
    "on_session_start",
    "pre_llm_call",
    "pre_api_request",
    "post_api_request",
    "api_request_error",
    "pre_tool_call",
    "post_tool_call",
    "pre_approval_request",
    "post_approval_response",
    "subagent_start",
    TOKEN_HOOK,
    "post_llm_call",
    "on_session_end",
)
# Only these say whose turn it is. The others count for a turn that one of these has made known.
OPENING_HOOKS = frozenset({"pre_llm_call", "pre_api_request"})

Note = tuple[str, dict[str, Any]]


class Inbox:
    def __init__(self) -> None:
        # Bounded, so that Hermes loses no memory if nobody ever reads.
        self.notes: deque[Note] = deque(maxlen=1024)
        self.wake: Callable[[], object] = lambda: None
        # Called on Hermes's thread with a turn's details, before the model is asked. It must not block.
        self.before_turn: Callable[[dict[str, Any]], object] = lambda _: None
        # What Hermes would not take from us, and why not.
        self.refused: dict[str, str] = {}
        self._latest_calls: deque[dict[str, Any]] = deque(maxlen=32)
        self._is_review = host.review_test()

    def hook(self, name: str) -> Callable[..., None]:
        opens = name in OPENING_HOOKS

        def leave_note(*_: object, **details: Any) -> None:
            # Hermes takes what a hook returns as prompt text, and may block a tool whose hook raised.
            try:
                if opens:
                    if self._is_review():
                        return
                    details["turn_call"] = host.find_turn_call(details.get("turn_id"))
                elif name == "pre_tool_call":
                    self._latest_calls.append(details)
                elif name == "pre_approval_request":
                    details["tool_arguments"] = self._arguments_of(details)
                self.notes.append((name, details))
                self.wake()
                if name == "pre_llm_call":
                    self.before_turn(details)
            except Exception:
                return

        return leave_note

    def _arguments_of(self, approval: dict[str, Any]) -> object:
        """None unless it is certain which call wants this approval."""
        calls = [
            call
            for call in tuple(self._latest_calls)
            if all(
                approval.get(key) and call.get(key) == approval[key] for key in ("turn_id", "tool_call_id")
            )
        ]
        return calls[0].get("args") if len(calls) == 1 else None
