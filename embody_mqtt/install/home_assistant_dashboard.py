"""The persona's dashboard, and the entities that it needs."""

import re
from functools import partial
from typing import Any

from embody_mqtt.bus.client import Client
from embody_mqtt.config import Config
from embody_mqtt.errors import BrokerError
from embody_mqtt.home_assistant.dashboard import dashboard
from embody_mqtt.home_assistant.entities import LAST_REPLY, Catalogue, device_identifier
from embody_mqtt.install.home_assistant_admin import Admin, RefusedError, comes_true
from embody_mqtt.install.home_assistant_record import Dashboard, Job, fingerprint

_DISCOVERY_SECONDS = 10
_AGAIN = "and run `embody install home-assistant` to get the entities and the dashboard."


def plan_dashboard(job: Job, config: Config) -> None:
    url_path = "embody-" + re.sub(r"[^a-z0-9]+", "-", config.persona.id.lower()).strip("-")
    title, made = config.persona.name, job.record.dashboard
    if lack := _what_mqtt_lacks(job.admin, config):
        job.leave(f"{lack}, {_AGAIN}")
        return
    if f"{device_identifier(config.persona.id)}:state" not in (entities := job.admin.entities("mqtt")):
        job.step(f"Announce the entities of {title} on the broker", partial(_announce, job, config))
        entities = {}
    save = partial(_save, job, config, url_path)
    if not _find(job.admin, url_path):
        job.step(f"Add the dashboard {title} at {job.admin.login.url}/{url_path}", save)
    elif not made:
        job.note(f"The dashboard /{url_path} was there already, and stays as it is.")
    elif (found := _cards(job.admin, url_path)) is not None and fingerprint(found) != made.saved:
        job.note(f"The dashboard /{url_path} stays as you changed it. To get a new one, delete it first.")
    elif not entities or found != _wanted(job.admin, config):
        job.step(f"Update the dashboard {title}", save)


def plan_no_dashboard(job: Job) -> None:
    if not (made := job.record.dashboard) or not (listed := _find(job.admin, made.url_path)):
        return
    if (found := _cards(job.admin, made.url_path)) is not None and fingerprint(found) != made.saved:
        job.note(f"The dashboard /{made.url_path} stays as you changed it.")
    else:
        remove = partial(job.admin.ask, "lovelace/dashboards/delete", dashboard_id=listed["id"])
        job.step(f"Remove the dashboard {listed['title']}", remove)


def _what_mqtt_lacks(admin: Admin, config: Config) -> str | None:
    states = [
        each["state"] for each in admin.ask("config_entries/get", domain="mqtt") if each["source"] != "ignore"
    ]
    if not states:
        return "Home Assistant has no MQTT integration. Add it, set mqtt.url to the same broker"
    if "loaded" not in states:
        return "Home Assistant's MQTT integration is not running. Start it"
    if config.mqtt.embedded:
        return "Home Assistant cannot use the embedded broker. Set mqtt.url to Home Assistant's broker"
    return None


def _announce(job: Job, config: Config) -> None:
    """As the director will, so that the dashboard need not wait for `embody run`."""
    catalogue = Catalogue(config)
    keys = catalogue.keys(None) - (set() if config.home_assistant.last_reply else {LAST_REPLY})
    try:
        with Client(config) as client:
            client.publish(catalogue.topic(None), catalogue.payload(None, keys), retain=True)
    except BrokerError as error:
        job.leave(f"There is no dashboard yet: {error}. Put that right, {_AGAIN}")
        return
    awaited = {f"{device_identifier(config.persona.id)}:{key}" for key in keys}

    def registered() -> set[str]:
        return awaited & {each["unique_id"] for each in job.admin.ask("config/entity_registry/list")}

    if not comes_true(lambda: registered() == awaited, _DISCOVERY_SECONDS) and not registered():
        job.leave(
            "There is no dashboard yet, since Home Assistant did not see the announcement. Give both the same"
            f" broker and discovery prefix, {_AGAIN}"
        )


def _save(job: Job, config: Config, url_path: str) -> None:
    if not (cards := _wanted(job.admin, config)):
        return
    if not _find(job.admin, url_path):
        job.record.dashboard = Dashboard(url_path=url_path, saved="")
        job.admin.ask(
            "lovelace/dashboards/create", url_path=url_path, title=config.persona.name, icon="mdi:robot"
        )
    job.admin.ask("lovelace/config/save", url_path=url_path, config=cards)
    job.record.dashboard = Dashboard(url_path=url_path, saved=fingerprint(cards))


def _wanted(admin: Admin, config: Config) -> dict[str, Any] | None:
    names = {
        identifier: device["name_by_user"] or device["name"]
        for device in admin.ask("config/device_registry/list")
        for _, identifier, *_ in filter(lambda each: each[0] == "mqtt", device["identifiers"])
    }
    return dashboard(config.persona, admin.entities("mqtt"), names)


def _find(admin: Admin, url_path: str) -> dict[str, Any] | None:
    return next(
        (each for each in admin.ask("lovelace/dashboards/list") if each["url_path"] == url_path), None
    )


def _cards(admin: Admin, url_path: str) -> object:
    """None if it has never been saved."""
    try:
        return admin.ask("lovelace/config", url_path=url_path)
    except RefusedError as error:
        if error.code != "config_not_found":
            raise
        return None
