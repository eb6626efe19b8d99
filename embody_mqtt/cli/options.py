"""The option that every command shares."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from embody_mqtt.config import Config

ConfigPath = Annotated[
    Path | None,
    typer.Option("--config", help="Configuration file. Default: $EMBODY_CONFIG, else the user's own."),
]
NodeId = Annotated[str | None, typer.Option("--node", metavar="ID", help="The node of one room.")]


@dataclass
class _Chosen:
    """What was given before the command's name: `--config` works on either side of it."""

    config_path: Path | None = None


chosen = _Chosen()


def config_path(given: Path | None) -> Path | None:
    return given or chosen.config_path


def load(given: Path | None) -> "Config":
    from embody_mqtt.config import load_config

    return load_config(config_path(given))
