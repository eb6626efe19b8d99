"""Hermes's own functions for pending approvals and questions. Where one is missing, bodies cannot answer."""

from math import inf

from embody_mqtt.protocol.messages import APPROVE

from .host import feature

_USUAL_APPROVAL_SECONDS = 60


def approval_seconds() -> float:
    read = feature("tools.approval", "_get_approval_timeout")
    return float(read() if read else _USUAL_APPROVAL_SECONDS)


def clarify_seconds() -> float:
    read = feature("tools.clarify_gateway", "get_clarify_timeout")
    seconds = read() if read else 0
    return float(seconds) if seconds > 0 else inf


def redacted(command: str) -> str | None:
    redact = feature("agent.redact", "redact_sensitive_text")
    if not redact or not feature("tools.approval", "resolve_gateway_approval"):
        return None
    return str(redact(command, force=True, redact_url_credentials=True))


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
