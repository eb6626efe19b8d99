"""The `embody` command. One file a command, wiring only.

A command imports what it needs inside its function, so that `embody --help` loads no heavy library.
"""

import io
import os
import sys
import threading
from contextlib import suppress
from typing import Annotated

import typer

from embody_mqtt import __version__
from embody_mqtt.cli import (
    ask,
    broker,
    chat,
    config,
    demo,
    doctor,
    hook,
    install,
    kiosk,
    mood,
    record,
    replay,
    run,
    say,
    status,
    stop,
    transcribe,
    watch,
)
from embody_mqtt.cli.options import ConfigPath, chosen
from embody_mqtt.errors import EmbodyError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    run.run,
    demo.demo,
    status.status,
    watch.watch,
    ask.ask,
    say.say,
    stop.stop,
    mood.mood,
    transcribe.transcribe,
    record.record,
    replay.replay,
    kiosk.kiosk,
    hook.hook,
    doctor.doctor,
):
    app.command()(command)
app.command(cls=chat.WithBareStt)(chat.chat)
app.add_typer(install.install, name="install")
app.add_typer(install.uninstall, name="uninstall")
app.add_typer(config.app, name="config")
app.add_typer(broker.app, name="broker")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"embody-mqtt {__version__}")
        raise typer.Exit


@app.callback()
def _common(
    config_path: ConfigPath = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Give an AI agent a body in the home."""
    chosen.config_path = config_path


def main() -> None:
    if hook.is_called(sys.argv[1:]):
        hook.hook()
    status: object = 0
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="embody")
    except EmbodyError as error:
        print(f"embody: {error}", file=sys.stderr)
        status = 1
    except SystemExit as end:
        status = end.code or 0
    if threading.active_count() > 1:
        # A model may still be loading or running, and would abort the interpreter's orderly end.
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(status if isinstance(status, int) else 1)
    raise SystemExit(status)
