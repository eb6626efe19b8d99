"""Hermes's own functions for pending approvals and questions. Where one is missing, bodies cannot answer."""

from functools import partial
from math import inf

from embody_mqtt.agent.approvals import Display, display
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.messages import APPROVE

from .host import feature

_USUAL_APPROVAL_SECONDS = 60
# Hermes's stand-in for a call that another plugin wants approved. It names the tool and nothing else.
_ONLY_A_NAME = "(plugin approval rule)"


def approval_seconds() -> float:
    read = feature("tools.approval", "_get_approval_timeout")
    return float(read() if read else _USUAL_APPROVAL_SECONDS)


def clarify_seconds() -> float:
    read = feature("tools.clarify_gateway", "get_clarify_timeout")
    seconds = read() if read else 0
    return float(seconds) if seconds > 0 else inf


def displayed(command: str, tool_arguments: object) -> Display | None:
    """Hermes has redacted `command` already, so only the tool's arguments tell what is hidden in it."""
    redact = feature("agent.redact", "redact_sensitive_text")
    if not redact or not feature("tools.approval", "resolve_gateway_approval"):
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
    queues = feature("tools.approval", "_gateway_queues")
    if queues is None or [entry.data.get("command") for entry in queues.get(session_key, ())][:1] == [
        command
    ]:
        feature("tools.approval", "resolve_gateway_approval")(
            session_key, "once" if choice == APPROVE else "deny"
        )


def resolve_clarify(clarify_id: str, answer: str) -> None:
    feature("tools.clarify_gateway", "resolve_gateway_clarify")(clarify_id, answer)


def drop_clarifications(session_key: str) -> None:
    """A stopped turn would go on waiting for its answer, and take the next ask for it."""
    if clear := feature("tools.clarify_gateway", "clear_session"):
        clear(session_key)
