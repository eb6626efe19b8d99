"""A service's own words for a failure, made safe to show."""

import json
import re
from http import HTTPStatus
from typing import Any

from embody_mqtt.agent.redaction import redacted

Route = tuple[str | int, ...]

_LONGEST_CAUSE = 300


def parsed(body: str | bytes | bytearray) -> Any:
    """JSON, or else the plain text."""
    try:
        return json.loads(body)
    except ValueError:
        return body if isinstance(body, str) else body.decode(errors="replace")


def text_at(found: Any, route: Route) -> str | None:
    try:
        for step in route:
            found = found[step]
    except (LookupError, TypeError):
        return None
    return found if isinstance(found, str) else None


def message_in(body: Any) -> str:
    """Empty where there is none. A proxy's web page says no more than its status."""
    if isinstance(body, list):
        return "; ".join(filter(None, map(message_in, body)))
    if isinstance(body, dict):
        found = (message_in(body.get(key)) for key in ("error", "detail", "err_msg", "message", "msg"))
        return next(filter(None, found), "")
    return body.strip() if isinstance(body, str) and not body.lstrip().startswith("<") else ""


def cause_in(body: Any, status: int = 0) -> str:
    """The status's name stands in for a message."""
    return message_in(body) or next(
        (each.phrase for each in HTTPStatus if each == status), "it gave no reason"
    )


def safe_to_show(cause: str, key: str | None) -> str:
    """A service may quote the key that it refuses. It goes first, so that the cut leaves no half of it."""
    if key:
        # A local server's key may be any short word, which is no secret inside a longer one.
        cause = re.sub(re.escape(key) if len(key) >= 8 else rf"\b{re.escape(key)}\b", "***", cause)
    # A service that masks a key still shows both its ends.
    return redacted(re.sub(r"[\w-]*\*{3,}[\w-]*", "***", " ".join(cause.split())[:_LONGEST_CAUSE]))
