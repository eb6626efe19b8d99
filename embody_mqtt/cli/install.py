"""`embody install` and `embody uninstall`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from embody_mqtt.cli.options import ConfigPath, config_path

if TYPE_CHECKING:
    from embody_mqtt.install.steps import Plan

install = typer.Typer(no_args_is_help=True, help="Connect an agent to the body.")
uninstall = typer.Typer(no_args_is_help=True, help="Undo an install.")

Home = Annotated[
    Path | None, typer.Option("--home", help="Hermes's folder. Default: $HERMES_HOME, else ~/.hermes.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the steps, and change nothing.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Answer yes to every question.")]

_RESTART = "Restart Hermes: `hermes gateway restart`, and any open chat."


@install.command("hermes")
def install_hermes(
    home: Home = None,
    mqtt_url: Annotated[
        str | None, typer.Option(help="The broker as Hermes reaches it: mqtt://user:password@host.")
    ] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    config: ConfigPath = None,
) -> None:
    """Install the Hermes Agent plugin, or bring it up to date."""
    from embody_mqtt.install.hermes import plan_install

    def may_disable() -> bool:
        question = "hermes-embodiment competes for the face's port and the LEDs. Disable it?"
        return yes or (not dry_run and sys.stdin.isatty() and typer.confirm(question, default=True))

    plan = plan_install(
        home, mqtt_url=mqtt_url, config_path=config_path(config), may_disable_embodiment=may_disable
    )
    _carry_out(plan, dry_run, f"Installed. {_RESTART} Then check with `embody doctor`.")


@uninstall.command("hermes")
def uninstall_hermes(home: Home = None, dry_run: DryRun = False) -> None:
    """Remove the Hermes Agent plugin, and restore the settings that installing it changed."""
    from embody_mqtt.install.hermes import plan_uninstall

    _carry_out(plan_uninstall(home), dry_run, f"Uninstalled. {_RESTART}")


def _carry_out(plan: "Plan", dry_run: bool, done: str) -> None:
    for step in plan.steps:
        print(f"- {step.description}", flush=True)
        if not dry_run:
            step.apply()
    for note in plan.notes:
        print(f"Note: {note}")
    if not plan.steps:
        print("Nothing to change.")
    else:
        print("Dry run: nothing was changed." if dry_run else done)
