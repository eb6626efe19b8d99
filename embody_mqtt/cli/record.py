from pathlib import Path
from typing import Annotated

import typer

from embody_mqtt.cli.options import ConfigPath, load
from embody_mqtt.cli.terminal import tell, until_stopped


def record(
    file: Annotated[Path, typer.Argument(help="Where to write the recording, as JSON Lines.")],
    force: Annotated[bool, typer.Option("--force", help="Overwrite the file if it exists.")] = False,
    config_path: ConfigPath = None,
) -> None:
    """Record the persona until Ctrl-C."""
    with until_stopped():
        from embody_mqtt.app import playing

        line = f"writing {file}; Ctrl-C ends"
        playing.record(load(config_path), file, overwrite=force, on_start=lambda: tell("record", line))
