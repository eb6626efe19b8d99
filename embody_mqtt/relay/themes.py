"""Finds the theme that the configuration names."""

import json
import logging
from importlib.resources import files
from pathlib import Path

from embody_mqtt.config.face import Face
from embody_mqtt.errors import ConfigError

log = logging.getLogger(__name__)

FACE_FOLDER = Path(str(files("embody_mqtt_face")))


def theme_name(face: Face) -> str:
    """A hermes-embodiment config may name a theme that we lack, and must still run."""
    ours = sorted(path.stem for path in FACE_FOLDER.glob("themes/*.json"))
    if face.theme_file or face.theme in ours:
        return face.theme_name
    log.warning(
        "face.theme: there is no %s; write %s, or the path of a .json file", face.theme, ", ".join(ours)
    )
    return "default"


def read_own_theme(face: Face) -> str | None:
    """The user's file as JSON, or None for a theme of ours. The page checks the values."""
    if face.theme_file is None:
        return None
    try:
        return json.dumps(json.loads(face.theme_file.read_bytes()))
    except OSError as error:
        raise ConfigError(f"face.theme: cannot read {face.theme_file} ({error.strerror})") from None
    except ValueError as error:
        raise ConfigError(f"face.theme: {face.theme_file} is not JSON: {error}") from None
