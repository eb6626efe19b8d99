"""The file that `/save_history` writes and `/load_history` reads."""

import json
from pathlib import Path
from typing import Literal

from embody_mqtt.chat.files import read_bytes
from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.commands import NewConversation, Utterance
from embody_mqtt.protocol.wire import Message, check_size, load_json
from embody_mqtt.safe_write import write_atomically

FORMAT = "embody-mqtt-chat"
VERSION = 1


class Said(Message):
    """Unlike an utterance on the wire, it may be of any length."""

    role: Literal["user", "assistant"]
    content: str


class _History(Message):
    messages: list[Said]


def save(path: Path, messages: list[Said]) -> None:
    fields = {"format": FORMAT, "version": VERSION, "messages": [dict(each) for each in messages]}
    write_atomically(path, json.dumps(fields, ensure_ascii=False, indent=2) + "\n")


def load(path: Path) -> list[Said]:
    """Raises PayloadError."""
    content = read_bytes(path)
    try:
        fields = load_json(content.decode("utf-8-sig"))
        if not isinstance(fields, dict) or fields.get("format") != FORMAT:
            raise PayloadError("it is not a chat history")
        if (version := fields.get("version")) != VERSION:
            if isinstance(version, int) and version > VERSION:
                raise PayloadError(f"it has the newer format version {version}; upgrade embody-mqtt")
            raise ValueError("it has no valid version")
        return _History.of(fields).messages
    except ValueError as error:
        raise PayloadError(f"{path}: it is damaged ({error})") from None
    except PayloadError as error:
        raise PayloadError(f"{path}: {error}") from None


def as_command(messages: list[Said]) -> NewConversation:
    """A message past the text limit travels as several. Raises PayloadError."""
    past = []
    for said in messages:
        rest = said.content.encode(errors="replace")
        while piece := rest[: limits.TEXT_BYTES].decode(errors="ignore"):
            past.append(Utterance(role=said.role, content=piece))
            rest = rest[len(piece.encode()) :]
    command = NewConversation(messages=tuple(past))
    check_size(command.encode().encode(), command.max_bytes)
    return command
