"""From the file and the environment to a checked `Config`."""

import logging
import os
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from embody_mqtt.config import yaml_text
from embody_mqtt.config.fields import UnknownKeyError
from embody_mqtt.config.folders import default_config_path, named_config_path
from embody_mqtt.config.schema import IGNORED_KEYS, Config
from embody_mqtt.errors import ConfigError

log = logging.getLogger(__name__)

_VARIABLES = {"mqtt.url": "EMBODY_MQTT_URL", "persona.id": "EMBODY_PERSONA"}
# In place of pydantic's messages that speak of Python's types.
_CURES = {
    "model_type": "this is a section; put `key: value` lines under it, indented",
    "dict_type": "this is a section; put `key: value` lines under it, indented",
    "string_type": "write one value; put it in single quotes if it has brackets or a colon",
    "path_type": "write one path",
    "tuple_type": "write a list, such as [one, two]",
    "bool_parsing": "write true or false",
    "bool_type": "write true or false",
    "int_parsing": "write a whole number, with no unit",
    "float_parsing": "write a number such as 2.5, with no unit",
}


def load_config(path: Path | None = None) -> Config:
    """Read `path`, else $EMBODY_CONFIG, else the user's own file if there is one. Raises ConfigError."""
    named = named_config_path(path)
    path = named or default_config_path()
    settings = _read(path, must_exist=named is not None)
    _drop_ignored(settings, path)
    _add_characters(settings, path)
    sources = _apply_variables(settings)
    try:
        return Config.model_validate(settings, context={"folder": path.absolute().parent})
    except ValidationError as error:
        key, cure = _first_problem(error)
        raise ConfigError(f"{sources.get(key, path)}: {key}: {cure}") from None


def _read(path: Path, must_exist: bool) -> dict[str, Any]:
    try:
        return yaml_text.parse(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        if not must_exist:
            return {}
        problem = "no such file; check the name, or make it with `embody config init`"
    except OSError as error:
        problem = f"cannot read it ({error.strerror})"
    except UnicodeDecodeError:
        problem = "save the file as UTF-8"
    except ConfigError as error:
        problem = str(error)
    raise ConfigError(f"{path}: {problem}")


def _drop_ignored(settings: dict[str, Any], path: Path) -> None:
    dropped = []
    for dotted in IGNORED_KEYS:
        *sections, key = dotted.split(".")
        holder: object = settings
        for section in sections:
            holder = holder.get(section) if isinstance(holder, dict) else None
        if isinstance(holder, dict) and holder.pop(key, None) is not None:
            dropped.append(dotted)
    if dropped:
        _warn_once(f"{path}: these hermes-embodiment keys have no effect: {', '.join(dropped)}")


@cache
def _warn_once(message: str) -> None:
    log.warning(message)


def _add_characters(settings: dict[str, Any], path: Path) -> None:
    """No section knows where the file was, once it is loaded."""
    face = settings.get("face") or {}
    if (
        isinstance(face, dict)
        and not face.get("characters")
        and os.path.lexists(path.with_name("characters"))
    ):
        settings["face"] = {**face, "characters": "characters"}


def _apply_variables(settings: dict[str, Any]) -> dict[str, str]:
    """Returns the variable behind each key that was overridden."""
    sources = {}
    for dotted, variable in _VARIABLES.items():
        section, key = dotted.split(".")
        value, given = os.environ.get(variable, "").strip(), settings.get(section) or {}
        if value and isinstance(given, dict):
            settings[section] = {**given, key: value}
            sources[dotted] = variable
    return sources


def _first_problem(error: ValidationError) -> tuple[str, str]:
    first = error.errors(include_input=False)[0]
    keys = [str(key) for key in first["loc"]]
    if isinstance(cause := first.get("ctx", {}).get("error"), UnknownKeyError):
        keys.append(cause.key)
    message = first["msg"].removeprefix("Value error, ").replace("Input should", "it must")
    return ".".join(keys), _CURES.get(first["type"], message)
