"""`embody config`."""

from typing import Annotated

import typer

from embody_mqtt.cli.options import ConfigPath, config_path, load
from embody_mqtt.errors import ConfigError

config = typer.Typer(no_args_is_help=True, help="Start or inspect the configuration.")


@config.command()
def init(
    name: Annotated[str | None, typer.Option("--example", help="Start from an example: minnie.")] = None,
    given: ConfigPath = None,
) -> None:
    """Write a short, commented configuration file. Never overwrites one."""
    from embody_mqtt.config import chosen_config_path
    from embody_mqtt.config.starter import STARTER, example, write_starter

    path = chosen_config_path(config_path(given))
    is_new = write_starter(path, example(name) if name else STARTER)
    if name and not is_new:
        raise ConfigError(f"{path} already exists; move it away, or name another file with --config")
    print(f"Wrote {path}" if is_new else f"{path} already exists, and was left as it is")


@config.command()
def show(given: ConfigPath = None) -> None:
    """Print the configuration in effect, defaults included and secrets hidden."""
    import yaml

    print(yaml.safe_dump(load(given).model_dump(mode="json"), sort_keys=False, allow_unicode=True), end="")
