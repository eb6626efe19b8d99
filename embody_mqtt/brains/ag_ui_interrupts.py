"""Turns an AG-UI interrupt into an approval or questions, and the answers into what its schema asks for."""

import json
from math import isfinite
from typing import Any

from embody_mqtt.agent.refusals import parsed
from embody_mqtt.brains.ag_ui_thread import Json, Thread
from embody_mqtt.brains.remote_agent import Turn

_TRIES = 3
_YES_OR_NO = {"Yes": True, "No": False}


class _UnansweredError(Exception):
    pass


async def resume_entry(interrupt: Json, thread: Thread, turn: Turn) -> Json:
    try:
        payload = await _answer(interrupt, thread, turn)
    except _UnansweredError:
        return {"interruptId": interrupt["id"], "status": "cancelled"}
    return {"interruptId": interrupt["id"], "status": "resolved", "payload": payload}


async def _answer(interrupt: Json, thread: Thread, turn: Turn) -> Any:
    schema, reason = _plain(interrupt.get("responseSchema")), interrupt["reason"]
    fields, text = _plain(schema.get("properties")), interrupt.get("message", "")
    is_about_a_tool = reason == "tool_call" or ("toolCallId" in interrupt and reason != "input_required")
    if is_about_a_tool or "approved" in fields:
        call = thread.call(interrupt.get("toolCallId"))
        # The call itself, since the message may say something else.
        is_approved = await turn.approve(interrupt["id"], _command(call) if call else text)
        if schema.get("type") == "boolean":
            return is_approved
        switches = [name for name, each in fields.items() if _plain(each).get("type") == "boolean"]
        return {switches[0] if len(switches) == 1 and "approved" not in fields else "approved": is_approved}
    text = text or "The agent needs an answer."
    if not fields:
        default = {"type": "boolean"} if reason == "confirmation" else {}
        return await _ask(turn, interrupt["id"], text, schema or default)
    names, form = schema.get("required") or list(fields), {}
    for name in names:
        wanted = _plain(fields.get(name))
        label = wanted.get("description") or wanted.get("title") or str(name).replace("_", " ")
        form[name] = await _ask(turn, interrupt["id"], f"{text} ({label})" if names[1:] else text, wanted)
    return form


def _command(call: Json) -> str:
    """On one line, and with no escapes that would hide its words."""
    arguments = parsed(call["arguments"])
    shown = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return f"{call['name']} {shown}".strip()


def _plain(schema: object) -> Json:
    """A schema may also be `true`, or missing."""
    return schema if isinstance(schema, dict) else {}


async def _ask(turn: Turn, call_id: str, text: str, schema: Json) -> Any:
    choices = _YES_OR_NO if schema.get("type") == "boolean" else {str(x): x for x in schema.get("enum", ())}
    hint = ""
    for _ in range(_TRIES):
        if not (words := await turn.ask(call_id, hint + text, list(choices))):
            break
        try:
            return _chosen(words, choices) if choices else _value(words, schema)
        except ValueError:
            hint = "Please pick one of the choices. " if choices else "Please answer in digits. "
    raise _UnansweredError


def _chosen(words: str, choices: Json) -> Any:
    """Speech comes with a capital and a full stop."""
    for label, value in choices.items():
        if label.casefold().strip(" .!") == words.casefold().strip(" .!"):
            return value
    raise ValueError(words)


def _value(words: str, schema: Json) -> Any:
    match schema.get("type"):
        case "integer":
            return int(words.rstrip(" ."))
        case "number":
            if not isfinite(number := float(words.rstrip(" ."))):
                raise ValueError(words)
            return number
        case "array":
            return [_value(each.strip(), _plain(schema.get("items"))) for each in words.split(",")]
    return words
