"""How a payload becomes a checked message, and the field types that messages share."""

import json
import secrets
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
)

from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol import limits


def one_line(text: str, length: int) -> str:
    """Fit text on a small display: one printable line, cut with an ellipsis."""
    line = " ".join(text.split())
    if not line.isprintable():
        # The zero-width joiner is what holds a composed emoji together.
        line = "".join(character for character in line if character.isprintable() or character == "\u200d")
    return line if len(line) <= length else line[: length - 1] + "…"


def fresh_id() -> str:
    return secrets.token_hex(8)


def fold_word(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _within_text_limit(text: str) -> str:
    if len(text.encode()) > limits.TEXT_BYTES:
        raise ValueError(f"longer than {limits.TEXT_BYTES // 1024} KiB")
    return text


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("there is no text")
    return text.strip()


_Word = TypeVar("_Word")
Word = Annotated[_Word, BeforeValidator(fold_word)]
Id = Annotated[str, StringConstraints(pattern=limits.ID_PATTERN)]
Text = Annotated[str, AfterValidator(_within_text_limit)]
Prose = Annotated[Text, AfterValidator(_not_blank)]
Label = Annotated[Text, AfterValidator(lambda text: one_line(text, limits.LABEL_CHARACTERS))]
ToolName = Annotated[Text, AfterValidator(lambda text: one_line(text, limits.TOOL_CHARACTERS))]
Seconds = Annotated[float, Field(ge=0, le=limits.TTL_SECONDS)]


class Message(BaseModel):
    """A JSON payload. Unknown fields are ignored, so that newer senders can add some."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, payload: bytes) -> Self:
        """Raises PayloadError."""
        check_size(payload, limits.MESSAGE_BYTES)
        try:
            return cls.model_validate_json(payload)
        except ValidationError as error:
            raise PayloadError(_describe(error)) from None

    @classmethod
    def of(cls, fields: object) -> Self:
        """Check fields that came from a user. Raises PayloadError."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise PayloadError(_describe(error)) from None

    def encode(self) -> str:
        return self.model_dump_json()


def check_size(payload: bytes, limit: int) -> None:
    if len(payload) > limit:
        raise PayloadError(f"the payload has {len(payload)} bytes; the limit is {limit}")


def load_json(text: str) -> Any:
    """Raises PayloadError past the nesting limit, and ValueError for text that is not JSON."""
    too_deep = PayloadError(f"JSON may be nested {limits.JSON_DEPTH} deep at most")
    try:
        value = json.loads(text)
    except RecursionError:
        raise too_deep from None
    level = [value]
    for _ in range(limits.JSON_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
    if any(isinstance(child, dict | list) for child in level):
        raise too_deep
    return value


def _describe(error: ValidationError) -> str:
    first = error.errors(include_input=False)[0]
    field = ".".join(map(str, first["loc"]))
    cause = first["msg"].removeprefix("Value error, ")
    return one_line(f"{field}: {cause}" if field else cause, 400)
