"""The base of every section, and the field types that sections share."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    SecretStr,
    ValidationInfo,
    model_validator,
)

from embody_mqtt.protocol import limits


class UnknownKeyError(ValueError):
    def __init__(self, key: str, known: Collection[str]) -> None:
        # `password:secret`, with no space, is read as one key.
        self.key = re.split(r"[:=\s]", key)[0]
        near = get_close_matches(self.key.lower(), known, n=1)
        if near == [self.key]:
            super().__init__("write a colon and a space after the key")
        elif near:
            super().__init__(f"unknown key; did you mean {near[0]}?")
        else:
            super().__init__(f"unknown key; the keys here are {', '.join(known)}")


class Section(BaseModel):
    """A mapping in the file. A key with no value keeps its default."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, hide_input_in_errors=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _given_keys(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                raise UnknownKeyError(str(key), cls.model_fields)
        return with_values(given)


def with_values(given: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in given.items() if value is not None and value != ""}


def _checked_id(text: str) -> str:
    if not re.fullmatch(limits.ID_PATTERN, text):
        raise ValueError("use 1 to 64 of A-Z, a-z, 0-9, _ and -, because it is part of a topic")
    return text


def beside_the_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {}).get("folder", Path())
    try:
        return folder / path.expanduser()
    except RuntimeError:
        raise ValueError("the name after ~ is not a user; write the whole path") from None


def _as_text(value: object) -> object:
    return str(value) if isinstance(value, int) else value


def _split_commas(value: object) -> object:
    """Let `cli, telegram` stand for a list."""
    return [each.strip() for each in value.split(",") if each.strip()] if isinstance(value, str) else value


def _without_secrets(url: str) -> str:
    return re.sub(r"(?<=//).*@", "***@", re.sub(r"\?.*", "?***", url))


_Item = TypeVar("_Item")
Several = Annotated[tuple[_Item, ...], BeforeValidator(_split_commas)]
TopicId = Annotated[str, AfterValidator(_checked_id)]
File = Annotated[Path, AfterValidator(beside_the_file)]
Secret = Annotated[SecretStr, BeforeValidator(_as_text)]
Address = Annotated[str, PlainSerializer(_without_secrets, when_used="json")]
