"""What a probe is given, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from embody_mqtt.config import Config


class Level(StrEnum):
    OK = "ok"
    # Not installed or not running yet, which may be what the user wants.
    ADVICE = "advice"
    FAILURE = "FAILED"


@dataclass(frozen=True)
class Finding:
    level: Level
    text: str
    cure: str | None = None


@dataclass(frozen=True)
class Setup:
    config: Config
    # None for this user's own.
    hermes_home: Path | None = None


Probe = Callable[[Setup], Iterator[Finding]]


def ok(text: str) -> Finding:
    return Finding(Level.OK, text)


def advice(text: str, cure: str) -> Finding:
    return Finding(Level.ADVICE, text, cure)


def failure(text: str, cure: str) -> Finding:
    return Finding(Level.FAILURE, text, cure)
