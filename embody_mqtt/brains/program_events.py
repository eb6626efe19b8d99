"""What the coding agents' JSON events mean. No I/O. Reasoning and unknown events mean nothing."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple


class ToolStart(NamedTuple):
    call_id: str
    name: str


class ToolEnd(NamedTuple):
    call_id: str


class Failure(NamedTuple):
    """It stands unless the program recovers and says more."""

    cause: str


class NewMessage:
    """The next words begin a paragraph."""


# A string is a piece of the answer.
Step = str | ToolStart | ToolEnd | Failure | NewMessage
Reader = Callable[[Iterable[object]], Iterator[Step]]

_CODEX_TOOLS = {"command_execution": "shell", "file_change": "apply_patch", "web_search": "web_search"}


def _at(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(value: object, *path: str) -> str:
    return found if isinstance(found := _at(value, *path), str) else ""


def _list(value: object, *path: str) -> list[object]:
    return found if isinstance(found := _at(value, *path), list) else []


def _failure(message: str) -> Failure:
    """A program may pass on the whole body of a service's refusal."""
    try:
        return Failure(_text(json.loads(message), "error", "message") or message)
    except ValueError:
        return Failure(message)


def claude(events: Iterable[object]) -> Iterator[Step]:
    """Whole messages are not read for their text, since an API error comes as one of them."""
    has_streamed = False
    for event in events:
        if _at(event, "parent_tool_use_id"):  # A subagent's.
            continue
        if text := _text(event, "event", "delta", "text"):
            has_streamed = True
            yield text
        elif _at(event, "event", "type") == "message_start":
            has_streamed = False
            yield NewMessage()
        elif _at(event, "type") == "result":
            if _at(event, "is_error") or _at(event, "subtype") != "success":
                errors = " ".join(map(str, _list(event, "errors")))
                yield Failure(_text(event, "result") or errors or _text(event, "subtype"))
            elif not has_streamed:
                yield _text(event, "result")
        for block in _list(event, "message", "content"):
            if _at(block, "type") == "tool_use":
                has_streamed = False
                yield ToolStart(_text(block, "id"), _text(block, "name"))
            elif _at(block, "type") == "tool_result":
                yield ToolEnd(_text(block, "tool_use_id"))


def codex(events: Iterable[object]) -> Iterator[Step]:
    """Its `error` events are warnings and retries too; only `turn.failed` is final."""
    for event in events:
        kind, item = _at(event, "type"), _at(event, "item")
        tool = _text(item, "tool") or _CODEX_TOOLS.get(_text(item, "type"))
        if kind == "turn.failed":
            yield _failure(_text(event, "error", "message"))
        elif kind == "item.started" and tool:
            yield ToolStart(_text(item, "id"), tool)
        elif kind == "item.completed" and tool:
            yield ToolEnd(_text(item, "id"))
        elif kind == "item.completed" and _at(item, "type") == "agent_message":
            yield NewMessage()
            yield _text(item, "text")


def gemini(events: Iterable[object]) -> Iterator[Step]:
    for event in events:
        match _at(event, "type"):
            case "message" if _at(event, "role") == "assistant":
                yield _text(event, "content")
            case "tool_use":
                yield ToolStart(_text(event, "tool_id"), _text(event, "tool_name"))
            case "tool_result":
                yield ToolEnd(_text(event, "tool_id"))
            case "error" if _at(event, "severity") == "error":
                yield Failure(_text(event, "message"))
            case "result" if _at(event, "status") != "success":
                yield Failure(_text(event, "error", "message"))


def opencode(events: Iterable[object]) -> Iterator[Step]:
    """It names a tool only once that has ended, which is too late to show it."""
    for event in events:
        match _at(event, "type"):
            case "text":
                yield NewMessage()
                yield _text(event, "part", "text")
            case "error":
                yield _failure(_text(event, "error", "data", "message") or _text(event, "error", "name"))
