"""Plans for turning discovery on and off, and for taking the persona out of Home Assistant."""

from functools import partial
from pathlib import Path

from embody_mqtt.bus.client import Client
from embody_mqtt.config import Config, chosen_config_path
from embody_mqtt.config.yaml_text import quote_colours
from embody_mqtt.home_assistant.entities import LAST_REPLY, Catalogue
from embody_mqtt.install.hermes_home import HermesHome
from embody_mqtt.install.steps import Plan, Step
from embody_mqtt.install.yaml_file import YamlFile


def plan_switch(config_path: Path | None, *, enabled: bool) -> Plan:
    """In this machine's file, and in the plugin's if it has one: either may direct."""
    plan, plugins = Plan(), HermesHome.find(None).plugin_config
    for path in [chosen_config_path(config_path), *[plugins] * plugins.exists()]:
        if YamlFile(path, quote_colours).section("home_assistant").get("enabled", True) != enabled:
            description = f"Set home_assistant.enabled to {str(enabled).lower()} in {path}"
            plan.steps.append(Step(description, partial(_switch, path, enabled)))
    if plan.steps:
        plan.notes.append("Set the same on any other machine of this persona.")
    return plan


def _switch(path: Path, enabled: bool) -> None:
    """Reads the file afresh, since an earlier step may have edited it."""
    file = YamlFile(path, quote_colours)
    file.section("home_assistant")["enabled"] = enabled
    file.save()


def plan_removal(config: Config, client: Client) -> list[Step]:
    stored = client.stored(Catalogue(config).topic_filter) | client.stored(LAST_REPLY)
    # The nodes first, since each names the persona as its way in.
    return [
        Step(f"Clear {client.whole(topic)}", partial(client.publish, topic, "", retain=True))
        for topic in sorted(stored, key=len, reverse=True)
    ]
