"""Finds the models that other packages ship."""

from importlib.util import find_spec
from pathlib import Path

from embody_mqtt.errors import EngineError


def folder_of(package: str, extra: str = "voice") -> Path:
    """Without importing it, which may take seconds."""
    spec = find_spec(package)
    if not spec or not spec.origin:
        raise EngineError(f"{package} is missing; install the extra `{extra}`")
    return Path(spec.origin).parent
