"""The only code that runs on Hermes's threads. A hook leaves a note and returns."""

from collections import deque
from collections.abc import Callable
from typing import Any

from . import host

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
    "on_stream_delta",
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
        self._is_review = host.review_test()

    def hook(self, name: str) -> Callable[..., None]:
        opens = name in OPENING_HOOKS

        def leave_note(*_: object, **details: Any) -> None:
            # Hermes takes what a hook returns as prompt text, and may block a tool whose hook raised.
            try:
                if opens:
                    if self._is_review():
                        return
                    details["turn_call"] = host.current_turn_call()
                self.notes.append((name, details))
                self.wake()
            except Exception:
                return

        return leave_note
