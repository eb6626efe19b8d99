"""The plans of `embody install` and `embody uninstall` that need more than the installer."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from embody_mqtt.bus.client import Client
from embody_mqtt.config import load_config
from embody_mqtt.install.home_assistant import plan_removal, plan_switch
from embody_mqtt.install.startup import plan_kiosk
from embody_mqtt.install.steps import Plan


def plan_working_kiosk(config_path: Path | None) -> Plan:
    """Fails now, and not unseen at the next boot, if there is no browser."""
    from embody_mqtt.relay.kiosk import find_browser

    if not load_config(config_path).face.kiosk.command:
        find_browser()
    return plan_kiosk(config_path, is_wanted=True)


@contextmanager
def plan_no_home_assistant(config_path: Path | None) -> Iterator[Plan]:
    """Its steps need the broker, so carry it out inside the block."""
    with Client(load_config(config_path)) as client:
        plan = plan_switch(config_path, enabled=False)
        plan.steps += plan_removal(client.config, client)
        yield plan
