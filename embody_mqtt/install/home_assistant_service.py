"""The persona's entry in Home Assistant's Wyoming integration."""

from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from typing import Any, NamedTuple

from embody_mqtt.install.home_assistant_admin import Admin
from embody_mqtt.install.home_assistant_record import Address, Job, Service
from embody_mqtt.install.home_assistant_settings import resolve
from embody_mqtt.install.steps import InstallError

PLATFORMS = ("stt", "conversation", "tts")


class Offer(NamedTuple):
    """What the port offers, and where Home Assistant finds it."""

    name: str
    platforms: frozenset[str]
    address: Address
    # Inside this, the port answers `describe`, even if `embody run` does not serve it yet.
    described: Callable[[], AbstractContextManager[object]]


def engines_of(admin: Admin, entry_id: str) -> dict[str, str]:
    """The entry's entity for each platform that it has."""
    entities = admin.entities("wyoming")
    return {each: entities[key] for each in PLATFORMS if (key := f"{entry_id}-{each}") in entities}


class WyomingEntry:
    def __init__(self, job: Job, offer: Offer) -> None:
        self._job, self._admin, self._offer = job, job.admin, offer
        # None until it is added.
        self.id: str | None = None
        self.will_change = False

    def plan(self) -> None:
        job, offer, made = self._job, self._offer, self._job.record.service
        entries, planned = _entries(self._admin), len(job.plan.steps)
        if made and made.entry_id in entries:
            self.id = made.entry_id
        else:
            # The user may have accepted what zeroconf found.
            self.id = next((key for key, entry in entries.items() if self._points_here(entry)), None)
        if not self.id:
            job.step(f"Add the Wyoming service {offer.name} at {offer.address}", self._add)
        elif entries[self.id]["disabled_by"]:
            job.note("The Wyoming service is disabled in Home Assistant, and stays so.")
        elif made and made.address != offer.address and made.address == self._address_of(entries[self.id]):
            job.step(f"Move the Wyoming service from {made.address} to {offer.address}", self._move)
        elif offer.platforms - engines_of(self._admin, self.id).keys():
            job.step("Reload the Wyoming service, which offers more than it did", self._reload)
        self.will_change = len(job.plan.steps) > planned

    def _points_here(self, entry: dict[str, Any]) -> bool:
        found, ours = self._address_of(entry), self._offer.address
        if found is None:
            return bool(entry["title"] == self._offer.name)
        with suppress(InstallError):
            return found.port == ours.port and resolve(found.host) == resolve(ours.host)
        return False

    def _address_of(self, entry: dict[str, Any]) -> Address | None:
        """Only the form that would change an entry's address shows it."""
        if not entry.get("supports_reconfigure"):
            return None
        form = self._admin.entries("POST", "flow", {"handler": "wyoming", "entry_id": entry["entry_id"]})
        self._admin.entries("DELETE", f"flow/{form['flow_id']}")
        return Address(
            **{each["name"]: each["description"]["suggested_value"] for each in form["data_schema"]}
        )

    def _add(self) -> None:
        result = self._fill_in({})
        if result["type"] != "create_entry":
            raise self._taken()
        entry_id = result["result"]["entry_id"]
        if result["title"] != self._offer.name:
            self._admin.entries("DELETE", f"entry/{entry_id}")
            raise self._taken()
        self.id = entry_id
        self._job.record.service = Service(entry_id=entry_id, address=self._offer.address)

    def _move(self) -> None:
        assert self.id
        with self._offer.described():
            if self._fill_in({"entry_id": self.id}).get("reason") != "reconfigure_successful":
                raise self._taken()
            self._job.record.service = Service(entry_id=self.id, address=self._offer.address)
            # The form reloads it too, but does not wait for that.
            self._reload()

    def _reload(self) -> None:
        with self._offer.described():
            self._admin.entries("POST", f"entry/{self.id}/reload")

    def _fill_in(self, start: dict[str, object]) -> dict[str, Any]:
        address = self._offer.address
        flow = "flow/" + self._admin.entries("POST", "flow", {"handler": "wyoming", **start})["flow_id"]
        with self._offer.described():
            result: dict[str, Any] = self._admin.entries("POST", flow, address._asdict())
        if result["type"] == "form":
            self._admin.entries("DELETE", flow)
            raise InstallError(
                f"Home Assistant cannot reach {address}. If `embody run` is running, restart it and repeat"
                " this command. Otherwise check the firewall and wyoming.allow, or give --address"
            )
        return result

    def _taken(self) -> InstallError:
        return InstallError(f"another service answers at {self._offer.address}; set a free wyoming.port")


def plan_no_service(job: Job) -> None:
    if (made := job.record.service) and (entry := _entries(job.admin).get(made.entry_id)):
        job.step(
            f"Remove the Wyoming service {entry['title']}",
            lambda: job.admin.entries("DELETE", f"entry/{made.entry_id}"),
        )


def _entries(admin: Admin) -> dict[str, dict[str, Any]]:
    listed = admin.ask("config_entries/get", domain="wyoming")
    return {each["entry_id"]: each for each in listed if each["source"] != "ignore"}
