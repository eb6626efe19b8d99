"""Reads what a chat service sends: an answer's words and tool calls, or its reason for giving none."""

import json
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

from embody_mqtt.agent.refusals import message_in, parsed

_MEANINGS = {
    401: "the key was refused",
    403: "the key was refused",
    404: "check the model's name, and brain.base_url",
    429: "too many requests, or no credit left",
    529: "overloaded",
}
# How an error inside a stream names a 429 or a 5xx.
_PASSING = re.compile(r"\b(?:429|5\d\d)\b|overloaded|rate_limit|server_error")


class ServiceError(Exception):
    """Its text follows the service's name. `quote` is the service's own words, which may hold a secret."""

    def __init__(self, text: str, quote: str = "", *, may_pass: bool = False, wait: float = 0) -> None:
        super().__init__(text)
        self.quote, self.may_pass, self.wait = quote, may_pass, wait


@dataclass
class ToolCall:
    # Its place in the stream, by which its later pieces name it.
    index: int | None
    id: str
    name: str = ""
    # JSON, as it streams in.
    written: str = ""
    # Gemini refuses a call that comes back without what it was sent with.
    signature: dict[str, Any] = field(default_factory=dict)
    result: str = ""

    @property
    def arguments(self) -> dict[str, Any] | None:
        """None for anything but a whole JSON object."""
        found = parsed(self.written)
        return found if isinstance(found, dict) else None


@dataclass
class Round:
    """One reply of the model. A turn has several where the model calls tools."""

    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    # In the service's own form. It is never shown, but a model that reasons wants it back with the results.
    reasoning: dict[str, Any] = field(default_factory=dict)

    def call_at(self, index: int | None) -> ToolCall | None:
        return next((each for each in reversed(self.calls) if each.index == index), None)


def refusal(status: int, phrase: str, body: str, retry_after: str) -> ServiceError:
    meaning = _MEANINGS.get(status, phrase.lower())
    return ServiceError(
        f"answered {status}: {meaning}".removesuffix(": "),
        message_in(parsed(body)),
        may_pass=status == 429 or status >= 500,
        wait=_seconds(retry_after),
    )


def words(events: Iterable[str], this: Round) -> Iterator[str]:
    """Takes each event's data. Only `content` is yielded, so a field of reasoning never gets through."""
    has_ended, declined = False, ""
    for data in filter(None, map(str.strip, events)):
        if data == "[DONE]":
            has_ended = True
            break
        try:
            for choice in _choices(json.loads(data)):
                delta = choice.get("delta") or choice.get("message") or {}
                reason = choice.get("finish_reason")
                if reason in ("content_filter", "refusal"):
                    raise ServiceError("withheld its answer: its content filter stopped it")
                if reason == "error":
                    raise ServiceError("failed in the middle of its answer", message_in(choice))
                has_ended |= bool(reason) or "message" in choice
                declined += delta.get("refusal") or ""
                _note_calls(delta, this)
                yield _text(delta.get("content"))
        except (ValueError, TypeError, AttributeError):
            raise ServiceError("sent a broken piece of its answer", may_pass=True) from None
    if declined:
        raise ServiceError("declined to answer", declined)
    if not has_ended:
        raise ServiceError("broke its answer off", may_pass=True)


def model_names(body: str) -> list[str]:
    """Empty for anything but a list of models."""
    try:
        return sorted({str(each["id"]) for each in json.loads(body)["data"]})
    except (ValueError, TypeError, KeyError):
        return []


def _note_calls(delta: Any, this: Round) -> None:
    for key, nothing in (("reasoning_content", ""), ("reasoning_details", [])):
        if isinstance(delta.get(key), type(nothing)):
            this.reasoning[key] = this.reasoning.get(key, nothing) + delta[key]
    for piece in delta.get("tool_calls") or ():
        function, index = piece.get("function") or {}, piece.get("index")
        # Some services give every call the same index, or none. Others repeat the id in each piece.
        call = this.call_at(index)
        has_new_id = call and piece.get("id") not in (None, "", call.id)
        if call is None or (function.get("name") and (has_new_id or call.arguments)):
            call = ToolCall(index, piece.get("id") or f"call_{secrets.token_hex(6)}")
            this.calls.append(call)
        written = function.get("arguments") or ""
        call.name = call.name or str(function.get("name") or "")
        call.written += written if isinstance(written, str) else json.dumps(written)
        if "extra_content" in piece:
            call.signature["extra_content"] = piece["extra_content"]


def _choices(chunk: Any) -> Any:
    if error := chunk.get("error"):
        kind = f"{error.get('code')} {error.get('type')}" if isinstance(error, dict) else ""
        raise ServiceError(
            "failed in the middle of its answer", message_in(error), may_pass=bool(_PASSING.search(kind))
        )
    return chunk.get("choices") or ()


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(map(_text, content))
    if isinstance(content, dict):
        is_answer = content.get("type", "text") in ("text", "output_text") and not content.get("thought")
        return _text(content.get("text")) if is_answer else ""
    return "" if content is None else str(content)


def _seconds(retry_after: str) -> float:
    """The header holds seconds, or a date."""
    if re.fullmatch(r"\d{1,9}(\.\d+)?", retry_after):
        return float(retry_after)
    with suppress(ValueError, TypeError, OverflowError):
        return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    return 0
