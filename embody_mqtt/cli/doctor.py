"""`embody doctor`."""

import typer

from embody_mqtt.cli.install import Home
from embody_mqtt.cli.options import ConfigPath, config_path


def doctor(home: Home = None, config: ConfigPath = None) -> None:
    """Check the configuration, the broker, the face and Hermes, and name the cure for each fault."""
    from embody_mqtt.doctor import examine
    from embody_mqtt.doctor.findings import Level

    failed = False
    for area, finding in examine(config_path(config), home):
        print(f"{finding.level:<7}{area:<8}{finding.text}", flush=True)
        if finding.cure:
            print(f"{'':<15}{finding.cure}", flush=True)
        failed |= finding.level is Level.FAILURE
    if failed:
        raise typer.Exit(1)
