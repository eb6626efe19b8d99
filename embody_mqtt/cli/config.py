"""`embody config`."""

import typer

from embody_mqtt.cli.options import ConfigPath, config_path, load

app = typer.Typer(no_args_is_help=True, help="Start or inspect the configuration.")


@app.command()
def init(config: ConfigPath = None) -> None:
    """Write a short, commented configuration file. Never overwrites one."""
    from embody_mqtt.config import chosen_config_path
    from embody_mqtt.config.starter import write_starter

    path = chosen_config_path(config_path(config))
    print(f"Wrote {path}" if write_starter(path) else f"{path} already exists, and was left as it is")


@app.command()
def show(config: ConfigPath = None) -> None:
    """Print the configuration in effect, defaults included and secrets hidden."""
    import yaml

    print(yaml.safe_dump(load(config).model_dump(mode="json"), sort_keys=False, allow_unicode=True), end="")
