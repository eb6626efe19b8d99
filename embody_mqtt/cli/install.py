"""`embody install` and `embody uninstall`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from embody_mqtt.cli.options import ConfigPath, config_path, load

if TYPE_CHECKING:
    from embody_mqtt.install.steps import Plan

install = typer.Typer(no_args_is_help=True, help="Connect an agent, or start the body with the machine.")
uninstall = typer.Typer(no_args_is_help=True, help="Undo an install.")

Home = Annotated[
    Path | None, typer.Option("--home", help="Hermes's folder. Default: $HERMES_HOME, else ~/.hermes.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Print the steps, and change nothing.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Answer yes to every question.")]
Url = Annotated[
    str | None, typer.Option("--url", help="Home Assistant's address: http://homeassistant.local:8123.")
]
Token = Annotated[
    str | None,
    typer.Option("--token", help="Default: home_assistant.token, else $HASS_TOKEN, else you are asked."),
]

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


@install.command("claude")
def install_claude(dry_run: DryRun = False, config: ConfigPath = None) -> None:
    """Let the body mirror Claude Code's sessions."""
    from embody_mqtt.install.coding_agents import CLAUDE, plan_hooks

    load(config)
    _carry_out(plan_hooks(CLAUDE, config_path(config)), dry_run, "Installed. Restart Claude Code.")


@uninstall.command("claude")
def uninstall_claude(dry_run: DryRun = False) -> None:
    """Take our hooks out of Claude Code's settings."""
    from embody_mqtt.install.coding_agents import CLAUDE, plan_no_hooks

    _carry_out(plan_no_hooks(CLAUDE), dry_run, "Uninstalled. Restart Claude Code.")


@install.command("codex")
def install_codex(dry_run: DryRun = False, config: ConfigPath = None) -> None:
    """Let the body mirror Codex's sessions."""
    from embody_mqtt.install.coding_agents import CODEX, plan_hooks

    load(config)
    done = "Installed. Restart Codex, and trust the new hooks with /hooks; until then it skips them."
    _carry_out(plan_hooks(CODEX, config_path(config)), dry_run, done)


@uninstall.command("codex")
def uninstall_codex(dry_run: DryRun = False) -> None:
    """Take our hooks out of Codex's hooks.json."""
    from embody_mqtt.install.coding_agents import CODEX, plan_no_hooks

    _carry_out(plan_no_hooks(CODEX), dry_run, "Uninstalled. Restart Codex.")


@install.command("service")
def install_service(dry_run: DryRun = False, config: ConfigPath = None) -> None:
    """Keep `embody run` running: a systemd user unit, or a launch agent on a Mac."""
    from embody_mqtt.install.startup import plan_service

    load(config)
    _carry_out(plan_service(config_path(config)), dry_run, "Installed.")


@uninstall.command("service")
def uninstall_service(dry_run: DryRun = False) -> None:
    """Stop and remove the service."""
    from embody_mqtt.install.startup import plan_no_service

    _carry_out(plan_no_service(), dry_run, "Uninstalled.")


@install.command("kiosk")
def install_kiosk(dry_run: DryRun = False, config: ConfigPath = None) -> None:
    """Open the face full screen when Raspberry Pi OS's desktop starts."""
    from embody_mqtt.app.installs import plan_working_kiosk

    _carry_out(plan_working_kiosk(config_path(config)), dry_run, "Installed. Log in again to see it.")


@uninstall.command("kiosk")
def uninstall_kiosk(dry_run: DryRun = False) -> None:
    """Take the face out of the desktop's autostart."""
    from embody_mqtt.install.startup import plan_kiosk

    _carry_out(plan_kiosk(None, is_wanted=False), dry_run, "Uninstalled.")


@install.command("home-assistant")
def install_home_assistant(
    url: Url = None,
    token: Token = None,
    address: Annotated[
        str | None, typer.Option(help="This machine, as Home Assistant reaches it. Default: its IP address.")
    ] = None,
    dry_run: DryRun = False,
    config: ConfigPath = None,
) -> None:
    """With --url, add the voice assistant, the blueprints and a dashboard. Without, turn discovery on."""
    from embody_mqtt.app.installs import plan_home_assistant
    from embody_mqtt.install.home_assistant import plan_switch

    restart = "Restart `embody run` and Hermes."
    if url is not None:
        with plan_home_assistant(config_path(config), url, token, _ask_token, address) as plan:
            _carry_out(plan, dry_run, f"Installed. {restart}")
    elif token or address:
        raise typer.BadParameter("--token and --address need --url")
    else:
        _carry_out(plan_switch(config_path(config), enabled=True), dry_run, restart)


@uninstall.command("home-assistant")
def uninstall_home_assistant(
    url: Url = None, token: Token = None, dry_run: DryRun = False, config: ConfigPath = None
) -> None:
    """Remove the persona, its nodes and what `install` added from Home Assistant, and turn discovery off."""
    from embody_mqtt.app.installs import plan_no_home_assistant

    with plan_no_home_assistant(config_path(config), url, token, _ask_token) as plan:
        _carry_out(plan, dry_run, "Uninstalled.")


def _ask_token() -> str:
    question = "A long-lived token, from Security in your Home Assistant profile"
    return str(typer.prompt(question, hide_input=True)) if sys.stdin.isatty() else ""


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
