"""`embody broker`."""

from pathlib import Path
from typing import Annotated

import typer

from embody_mqtt.cli.options import ConfigPath, config_path

broker = typer.Typer(no_args_is_help=True, help="Set up Mosquitto.")


@broker.command()
def init(
    folder: Annotated[
        Path | None, typer.Option("--dir", help="Mosquitto's configuration folder. Default: /etc/mosquitto.")
    ] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="The plain port. Default: 1883.")] = None,
    bind: Annotated[str | None, typer.Option(help="The one address to listen on. Default: all.")] = None,
    cert: Annotated[
        Path | None, typer.Option(help="A PEM certificate. Other devices must then use TLS.")
    ] = None,
    key: Annotated[Path | None, typer.Option(help="The certificate's key.")] = None,
    tls_port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The TLS port. Default: 8883.")
    ] = None,
    reset: Annotated[list[str] | None, typer.Option(help="Give this login a new password.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and stop.")] = False,
    config: ConfigPath = None,
) -> None:
    """Give Mosquitto logins and an ACL, and point this machine at it. Safe to repeat."""
    from embody_mqtt.install.mosquitto import Setup
    from embody_mqtt.install.mosquitto_files import SYSTEM_FOLDER

    # Not resolved: a renewed certificate arrives behind the same link.
    files = {"cert": cert and cert.absolute(), "key": key and key.absolute()}
    options = {"port": port, "bind": bind, "tls_port": tls_port, **files}
    given = {name: value for name, value in options.items() if value is not None}
    setup = Setup(folder or SYSTEM_FOLDER, config_path(config), given, reset or ())

    def tell(lines: list[str]) -> None:
        print("\n".join(lines), flush=True)

    if dry_run:
        tell(setup.describe())
    else:
        setup.apply(tell)
