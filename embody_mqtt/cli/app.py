"""Gathers the commands for typer."""

from importlib import import_module
from typing import Annotated

import typer

from embody_mqtt import __version__
from embody_mqtt.cli.options import ConfigPath, chosen

# In the order of the help. Each is the function, or the group, of that name in the module of that name.
_COMMANDS = (
    *("setup", "run", "demo", "status", "watch", "history", "ask", "say", "stop", "mood", "transcribe"),
    *("record", "replay", "kiosk", "hook", "doctor", "chat", "install", "uninstall", "config", "broker"),
)
_OTHER_MODULES = {"uninstall": "install"}


def make_app(wanted: str | None = None) -> typer.Typer:
    """With only the wanted command, if there is such a one: the others would slow its start."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_common)
    for name in (wanted,) if wanted in _COMMANDS else _COMMANDS:
        module = import_module(f"{__package__}.{_OTHER_MODULES.get(name, name)}")
        command = getattr(module, name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(cls=getattr(module, "COMMAND_CLASS", None))(command)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"embody-mqtt {__version__}")
        raise typer.Exit


def _common(
    config_path: ConfigPath = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Give an AI agent a body in the home."""
    chosen.config_path = config_path
