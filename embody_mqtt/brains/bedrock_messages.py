"""Writes what Bedrock's Converse API takes, and reads what it streams back."""

from base64 import b64decode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from embody_mqtt.brains.brain import Request
from embody_mqtt.brains.chat_messages import sound_format
from embody_mqtt.brains.chat_replies import Round, ServiceError, ToolCall
from embody_mqtt.brains.file_tools import Tool
from embody_mqtt.errors import BrainError
from embody_mqtt.protocol.commands import Attachment

Json = dict[str, Any]

_IMAGE_FORMATS = ("png", "jpeg", "gif", "webp")
# By the error's code. Inside a stream, the code begins with a small letter.
_LASTING = {
    "accessdenied": "denied access; check the credentials, and that they may use this model",
    "expiredtoken": "refused the credentials, which have expired",
    "invalidsignature": "refused the credentials",
    "unrecognizedclient": "refused the credentials",
    "resourcenotfound": "has no such model; check its name, and the region",
    "validation": "refused the request",
}
_PASSING = {
    "throttling": "has had too many requests",
    "modelnotready": "has not loaded the model yet",
    "serviceunavailable": "is overloaded",
    "internalserver": "failed",
    "modelstreamerror": "failed in the middle of its answer",
}
_BAD_ENDS = {
    "content_filtered": "withheld its answer: its content filter stopped it",
    "guardrail_intervened": "withheld its answer: a guardrail stopped it",
    "malformed_model_output": "got a broken answer from the model",
    "malformed_tool_use": "got a broken tool call from the model",
    "model_context_window_exceeded": "found the conversation too long; begin a new one",
}


def body(system: str, request: Request, rounds: Sequence[Round], tools: Mapping[str, Tool]) -> Json:
    attachments = (*request.images, *request.documents, *request.sounds)
    said: list[tuple[str, list[Json]]] = [
        *((each.role, [{"text": each.content}]) for each in request.history if each.content.strip()),
        ("user", [{"text": request.text}, *(_block(each, n) for n, each in enumerate(attachments, 1))]),
        *(message for each in rounds for message in _calls_and_results(each)),
    ]
    # Bedrock wants the user to begin, and the two to take turns.
    messages: list[Json] = []
    for role, content in said:
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += content
        elif messages or role == "user":
            messages.append({"role": role, "content": content})
    specs = [
        {"toolSpec": {"name": name, "description": tool.description, "inputSchema": {"json": tool.schema}}}
        for name, tool in tools.items()
    ]
    offered = {"toolConfig": {"tools": specs}} if specs else {}
    return {"system": [{"text": system}], "messages": messages, **offered}


def words(events: Iterable[Json], this: Round) -> Iterator[str]:
    has_ended = False
    for event in events:
        match event:
            case {"contentBlockStart": {"start": {"toolUse": use}, "contentBlockIndex": index}}:
                this.calls.append(ToolCall(index, use["toolUseId"], use["name"]))
            case {"contentBlockDelta": {"delta": {"toolUse": use}, "contentBlockIndex": index}}:
                if call := this.call_at(index):
                    call.written += use["input"]
            case {"contentBlockDelta": {"delta": {"reasoningContent": pieces}, "contentBlockIndex": index}}:
                block = this.reasoning.setdefault(str(index), {})
                for key, piece in pieces.items():
                    block[key] = block[key] + piece if key in block else piece
            case {"contentBlockDelta": {"delta": {"text": text}}}:
                yield text
            case {"messageStop": {"stopReason": reason}}:
                if reason in _BAD_ENDS:
                    raise ServiceError(_BAD_ENDS[reason])
                has_ended = True
    if not has_ended:
        raise ServiceError("broke its answer off", may_pass=True)


def refusal(response: Json) -> ServiceError:
    """Takes the `response` of the SDK's ClientError."""
    error, status = response.get("Error", {}), response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    code = str(error.get("Code") or status)
    kind = code.lower().removesuffix("exception")
    # The complaint about a signature quotes the request, with its session token.
    quote = str(error.get("Message") or "").partition("The Canonical String")[0]
    text = _LASTING.get(kind) or _PASSING.get(kind) or f"answered {code}"
    return ServiceError(text, quote, may_pass=kind in _PASSING or status == 429 or status >= 500)


def _block(attachment: Attachment, number: int) -> Json:
    kind, _, form = attachment.media_type.partition("/")
    source = {"bytes": b64decode(attachment.data)}
    if kind == "audio":
        return {"audio": {"format": sound_format(attachment), "source": source}}
    if form == "pdf":
        # Bedrock refuses most file names, and two that are alike.
        return {"document": {"format": form, "name": f"Document {number}", "source": source}}
    if form not in _IMAGE_FORMATS:
        raise BrainError(f"bedrock takes no {attachment.media_type}; send a PNG, JPEG, GIF or WebP")
    return {"image": {"format": form, "source": source}}


def _calls_and_results(past: Round) -> Iterator[tuple[str, list[Json]]]:
    thoughts = [
        {"reasoningContent": each if "redactedContent" in each else {"reasoningText": {"text": "", **each}}}
        for each in past.reasoning.values()
    ]
    calls = [
        {"toolUse": {"toolUseId": call.id, "name": call.name, "input": call.arguments or {}}}
        for call in past.calls
    ]
    yield "assistant", [*thoughts, *([{"text": past.text}] if past.text else []), *calls]
    results = [{"toolUseId": call.id, "content": [{"text": call.result}]} for call in past.calls]
    yield "user", [{"toolResult": each} for each in results]
