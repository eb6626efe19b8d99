"""What a drawn character may hold. The page reads the same file."""

from functools import cache
from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel

FACE_FOLDER = Path(str(files("embody_mqtt_face")))
BUILT_IN = FACE_FOLDER / "characters"
CHARACTER_FILE = "character.json"
DEFAULT = "default"


class Limits(BaseModel):
    """For each drawing."""

    bytes: int
    elements: int
    depth: int


class Rules(BaseModel):
    version: int
    slots: tuple[str, ...]
    # The pattern of a drawing's name.
    file: str
    limits: Limits
    elements: frozenset[str]
    ignored: frozenset[str]
    attributes: frozenset[str]


@cache
def rules() -> Rules:
    return Rules.model_validate_json((BUILT_IN / "rules.json").read_bytes())


@cache
def built_in_ids() -> tuple[str, ...]:
    """The default comes first."""
    others = sorted({file.parent.name for file in BUILT_IN.glob(f"*/{CHARACTER_FILE}")} - {DEFAULT})
    return DEFAULT, *others
