"""Writes a conversation as an OpenAI-compatible chat API takes it."""

import json
from collections.abc import Iterator, Mapping, Sequence

from embody_mqtt.brains.brain import Request
from embody_mqtt.brains.chat_replies import Round
from embody_mqtt.brains.file_tools import Tool
from embody_mqtt.errors import BrainError
from embody_mqtt.protocol.commands import Attachment

Json = dict[str, object]

_SOUND_FORMATS = {"audio/wav": "wav", "audio/x-wav": "wav", "audio/mpeg": "mp3", "audio/mp3": "mp3"}


def messages(system: str, request: Request, rounds: Sequence[Round]) -> list[Json]:
    parts = [_part(each) for each in (*request.images, *request.documents, *request.sounds)]
    content = [{"type": "text", "text": request.text}, *parts] if parts else request.text
    return [
        {"role": "system", "content": system},
        # Some services refuse a conversation that holds an empty message.
        *(dict(each) for each in request.history if each.content.strip()),
        {"role": "user", "content": content},
        *(message for each in rounds for message in _calls_and_results(each)),
    ]


def offered(tools: Mapping[str, Tool]) -> Json:
    functions = [
        {"name": name, "description": tool.description, "parameters": tool.schema}
        for name, tool in tools.items()
    ]
    return {"tools": [{"type": "function", "function": each} for each in functions]} if tools else {}


def sound_format(sound: Attachment) -> str:
    if sound.media_type not in _SOUND_FORMATS:
        raise BrainError(f"this brain takes no {sound.media_type}; send the sound as WAV or MP3")
    return _SOUND_FORMATS[sound.media_type]


def _part(attachment: Attachment) -> Json:
    if attachment.media_type.startswith("audio/"):
        sound = {"data": attachment.data, "format": sound_format(attachment)}
        return {"type": "input_audio", "input_audio": sound}
    url = f"data:{attachment.media_type};base64,{attachment.data}"
    if attachment.media_type.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": url}}
    return {"type": "file", "file": {"filename": attachment.name, "file_data": url}}


def _calls_and_results(past: Round) -> Iterator[Json]:
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.arguments or {})},
            **call.signature,
        }
        for call in past.calls
    ]
    yield {"role": "assistant", "content": past.text or None, "tool_calls": calls, **past.reasoning}
    for call in past.calls:
        yield {"role": "tool", "tool_call_id": call.id, "content": call.result}
