from typing import Annotated

import typer

from embody_mqtt.cli.options import ConfigPath, load
from embody_mqtt.cli.terminal import until_stopped, wait_for_ever

FacePort = Annotated[int | None, typer.Option(min=1, max=65535, help="The face's port. Default: face.port.")]


def run(
    only: Annotated[str | None, typer.Option(metavar="PARTS", help="Start only these parts: face.")] = None,
    port: FacePort = None,
    config_path: ConfigPath = None,
) -> None:
    """Start every part of the body that this machine can serve."""
    with until_stopped():
        from embody_mqtt.cli.parts import choose_parts, serving, with_face_port
        from embody_mqtt.config import state_folder

        config = with_face_port(load(config_path), port)
        with serving(config, choose_parts(only), sleep_file=state_folder() / f"{config.persona.id}.sleep"):
            wait_for_ever()
