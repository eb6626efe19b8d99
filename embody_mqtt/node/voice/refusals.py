"""A speech service's own words for a failure, made safe to show."""

import json
from http import HTTPStatus
from typing import Any

from embody_mqtt.agent.redaction import redacted

Route = tuple[str | int, ...]

_LONGEST_CAUSE = 200
_CAUSE_ROUTES: list[Route] = [
    ("error", "message"),
    ("error",),
    ("detail", "message"),
    ("detail", 0, "msg"),
    ("detail",),
    ("err_msg",),
    ("message",),
    (),
]


def parsed(body: bytes | bytearray) -> Any:
    """JSON, or else the plain text."""
    try:
        return json.loads(body)
    except ValueError:
        return body.decode(errors="replace")


def text_at(found: Any, route: Route) -> str | None:
    try:
        for step in route:
            found = found[step]
    except (LookupError, TypeError):
        return None
    return found if isinstance(found, str) else None


def cause_in(body: Any, status: int = 0) -> str:
    """The status's name stands in for an empty body, and for a proxy's web page."""
    cause = next(filter(None, (text_at(body, route) for route in _CAUSE_ROUTES)), "").strip()
    if cause and not cause.startswith("<"):
        return cause
    return next((each.phrase for each in HTTPStatus if each == status), "it gave no reason")


def safe_to_show(cause: str, key: str | None) -> str:
    # Some services quote the key that they refuse. It is hidden first, so that the cut leaves no half of it.
    cause = redacted(cause.replace(key, "***") if key else cause)
    return " ".join(cause.split())[:_LONGEST_CAUSE]
