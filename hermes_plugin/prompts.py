"""Hermes's own functions for pending approvals and questions. Where one is missing, bodies cannot answer."""

from functools import partial
from math import inf

from embody_mqtt.agent.approvals import Display, display
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.messages import APPROVE

from . import host

# The shortest default of any release, so that no button outlasts its approval.
_USUAL_APPROVAL_SECONDS = 60
# Hermes's stand-in for a call that another plugin wants approved. It names the tool and nothing else.
_ONLY_A_NAME = "(plugin approval rule)"


def approval_seconds() -> float:
    read = host.APPROVAL_SECONDS.get()
    return float(read() if read else _USUAL_APPROVAL_SECONDS)


def clarify_seconds() -> float:
    read = host.CLARIFY_SECONDS.get()
    seconds = read() if read else 0
    return float(seconds) if seconds > 0 else inf


def displayed(command: str, tool_arguments: object) -> Display | None:
    """Hermes has redacted `command` already, so only the tool's arguments tell what is hidden in it."""
    redact = host.REDACT.get()
    if not redact or not host.RESOLVE_APPROVAL.get():
        return None
    if command.endswith(_ONLY_A_NAME):
        return Display(f"An approval is needed, for a call that cannot be shown here: {command}", False)
    strictly = partial(redact, force=True, redact_url_credentials=True)
    original = tool_arguments.get("command") if isinstance(tool_arguments, dict) else None
    if isinstance(original, str) and len(original) <= limits.TEXT_BYTES and redact(original) == command:
        return display(original, strictly, is_verbatim=True)
    return display(command, strictly)


def resolve_approval(session_key: str, command: str, choice: str) -> None:
    """Hermes resolves a session's oldest approval, so make sure that it is the one that was shown."""
    if host.oldest_approval_is(session_key, command):
        host.RESOLVE_APPROVAL.get()(session_key, "once" if choice == APPROVE else "deny")


def resolve_clarify(clarify_id: str, answer: str) -> None:
    if resolve := host.RESOLVE_CLARIFY.get():
        resolve(clarify_id, answer)


def drop_clarifications(session_key: str) -> None:
    """A stopped turn would go on waiting for its answer, and take the next ask for it."""
    if clear := host.DROP_CLARIFICATIONS.get():
        clear(session_key)


def deny_approvals(session_key: str) -> None:
    """A stopped turn would keep its approval open for another second, in which it could still be given."""
    if resolve := host.RESOLVE_APPROVAL.get():
        resolve(session_key, "deny", resolve_all=True)
