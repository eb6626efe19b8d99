from pathlib import Path
from typing import Annotated

import typer

from embody_mqtt.cli.options import ConfigPath, load
from embody_mqtt.cli.terminal import until_stopped
from embody_mqtt.errors import ConfigError


def replay(
    file: Annotated[Path, typer.Argument(help="A file that `embody record` wrote.")],
    speed: Annotated[float, typer.Option(help="2 plays twice as fast; from 0.01 to 1000.")] = 1,
    config_path: ConfigPath = None,
) -> None:
    """Play a recording on the persona's bodies."""
    with until_stopped():
        from embody_mqtt.app import playing

        # typer's own range check lets nan through.
        if not 0.01 <= speed <= 1000:
            raise ConfigError("--speed must be from 0.01 to 1000")
        playing.replay(load(config_path), file, speed)
