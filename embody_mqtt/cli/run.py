import gc
from typing import Annotated

import typer

from embody_mqtt.cli.options import ConfigPath, load
from embody_mqtt.cli.terminal import typed_lines, until_stopped, wait_for_ever

FacePort = Annotated[int | None, typer.Option(min=1, max=65535, help="The face's port. Default: face.port.")]
SttEngine = Annotated[str | None, typer.Option(metavar="ENGINE", help="Speech to text. Default: stt.engine.")]


def run(
    only: Annotated[
        str | None, typer.Option(metavar="PARTS", help="Start only these parts: face, leds, voice, controls.")
    ] = None,
    port: FacePort = None,
    brain: Annotated[
        str | None, typer.Option(metavar="NAME", help="Answer asks with it. Default: brain.name.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="The brain's model. Default: brain.model.")] = None,
    stt: SttEngine = None,
    config_path: ConfigPath = None,
) -> None:
    """Start every part of the body that this machine can serve. Enter is push-to-talk."""
    with until_stopped():
        from embody_mqtt.app.parts import choose_parts, serving, with_brain, with_options

        config = with_options(with_brain(load(config_path), brain), face__port=port, brain__model=model)
        if stt:
            from embody_mqtt.engines.stt import with_engine

            config = with_engine(config, stt)
        with serving(config, choose_parts(only)) as process:
            gc.enable()
            for _ in typed_lines():
                for action in process.on_enter:
                    action()
            wait_for_ever()
