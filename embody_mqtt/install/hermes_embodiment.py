"""Moving over from hermes-embodiment, an earlier plugin that drives the same screen and LEDs."""

from pathlib import Path

import yaml

from embody_mqtt.config import load_config
from embody_mqtt.config.starter import STARTER
from embody_mqtt.errors import ConfigError
from embody_mqtt.install.hermes_config import chosen_settings, under
from embody_mqtt.install.hermes_home import DISABLED, HermesHome
from embody_mqtt.install.ledger import Ledger
from embody_mqtt.install.settings import Setting, listed
from embody_mqtt.install.steps import Plan

PLUGIN = "embody"
_REASON = "hermes-embodiment"
# It has no such keys, so a value there came from our own environment variables.
_NOT_ITS_OWN = (("mqtt",), ("persona", "id"))
_HOST = ("face", "host")


def is_active(home: HermesHome) -> bool:
    return home.has_plugin(PLUGIN) and home.enables(PLUGIN)


def disable(ledger: Ledger, home: HermesHome) -> None:
    ledger.require(home.config, _REASON, [listed(*DISABLED, item=PLUGIN)])


def read_settings(plan: Plan, home: HermesHome) -> list[Setting]:
    """What its user chose, if it is installed."""
    path = home.plugin(PLUGIN) / "config.yaml"
    if not path.is_file():
        return []
    try:
        settings = chosen_settings(load_config(path))
    except ConfigError as error:
        plan.notes.append(f"Nothing is imported from hermes-embodiment until this is corrected: {error}")
        return []
    if any(setting.keys == _HOST for setting in settings):
        plan.notes.append(
            "hermes-embodiment's face.host is not imported: to serve the face to other machines, "
            "set it together with face.token."
        )
    return [setting for setting in settings if not under((*_NOT_ITS_OWN, _HOST), setting)]


def import_settings(ledger: Ledger, path: Path, settings: list[Setting]) -> list[Setting]:
    """Returns those that the user had no value for."""
    return ledger.offer(path, _REASON, settings, template=yaml.safe_load(STARTER))
