import gc
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from embody_mqtt.cli.options import ConfigPath, load
from embody_mqtt.cli.terminal import tell, typed_lines, until_stopped, wait_for_ever

if TYPE_CHECKING:
    from embody_mqtt.app.serving import Running

FacePort = Annotated[int | None, typer.Option(min=1, max=65535, help="The face's port. Default: face.port.")]
SttEngine = Annotated[str | None, typer.Option(metavar="ENGINE", help="Speech to text. Default: stt.engine.")]


def run(
    only: Annotated[
        str | None,
        typer.Option(metavar="PARTS", help="Start only these parts: face, leds, voice, controls, wyoming."),
    ] = None,
    port: FacePort = None,
    brain: Annotated[
        str | None, typer.Option(metavar="NAME", help="Answer asks with it. Default: brain.name.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="The brain's model. Default: brain.model.")] = None,
    stt: SttEngine = None,
    config_path: ConfigPath = None,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Log each turn: its words, route, timings and errors.")
    ] = False,
) -> None:
    """Start every part of the body that this machine can serve. Enter is push-to-talk."""
    with until_stopped():
        from embody_mqtt.app.options import with_brain, with_options, with_stt
        from embody_mqtt.app.parts import choose_parts
        from embody_mqtt.app.serving import serving

        config = with_options(with_brain(load(config_path), brain), face__port=port, brain__model=model)
        with serving(with_stt(config, stt), choose_parts(only)) as running, ExitStack() as stack:
            if verbose:
                from embody_mqtt.app.verbose import logging_turns

                stack.enter_context(logging_turns(running.process))
            tell_what_runs(running)
            gc.enable()
            for _ in typed_lines():
                for action in running.process.on_enter:
                    action()
            wait_for_ever()


def tell_what_runs(running: "Running") -> None:
    for subject, text in running.lines.items():
        tell(subject, text)
    # Only on a terminal: a service's log is no place for a picture.
    server = running.process.server
    if server and sys.stdout.isatty() and (code := server.qr_code()):
        print(code, flush=True)
