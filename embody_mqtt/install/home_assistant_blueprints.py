"""The shipped blueprints, in a folder of their own in Home Assistant."""

from collections.abc import Iterator
from functools import partial
from importlib.resources import files
from typing import Any

from embody_mqtt.install.home_assistant_admin import Admin
from embody_mqtt.install.home_assistant_record import Blueprint, Job, fingerprint

_DOMAINS = ("automation", "script")
_FOLDER = "embody"


def shipped() -> dict[str, str]:
    """The text of each, by its name under Home Assistant's `blueprints/`."""
    return {
        f"{domain}/{_FOLDER}/{file.name}": file.read_text(encoding="utf-8")
        for domain in _DOMAINS
        for file in sorted(files("embody_mqtt_blueprints").joinpath(domain).iterdir(), key=str)
        if file.name.endswith(".yaml")
    }


def plan_blueprints(job: Job) -> None:
    missing = [domain for domain in _DOMAINS if not job.admin.has(domain)]
    for domain in missing:
        job.leave(f"The {domain} blueprints are left out. Add `{domain}:` to configuration.yaml to get them.")
    listed = _listed(job.admin)
    for name, text in shipped().items():
        made = job.record.blueprints.get(name)
        if (by_hand := name.replace(f"/{_FOLDER}/", "/")) in listed and name not in listed:
            job.note(f"Your copy {by_hand} stays, and is not kept up to date. Ours is {name}.")
        if name not in listed:
            if name.partition("/")[0] not in missing:
                job.step(f"Add the blueprint {name}", partial(_save, job, name, text, replaces=False))
        elif not made:
            job.note(f"The blueprint {name} was there already, and stays as it is.")
        elif made.saved != _fingerprint_of(job.admin, name, listed[name]):
            job.note(f"The blueprint {name} stays as you changed it.")
        elif made.shipped != fingerprint(text):
            job.step(f"Update the blueprint {name}", partial(_save, job, name, text, replaces=True))


def plan_no_blueprints(job: Job) -> None:
    listed = _listed(job.admin)
    for name, made in job.record.blueprints.items():
        if name not in listed:
            continue
        domain, path = name.split("/", 1)
        if made.saved != _fingerprint_of(job.admin, name, listed[name]):
            job.note(f"The blueprint {name} stays as you changed it.")
        elif users := job.admin.ask("search/related", item_type=f"{domain}_blueprint", item_id=path).get(
            domain
        ):
            job.note(f"The blueprint {name} stays, since it is used by {', '.join(sorted(users))}.")
        else:
            remove = partial(job.admin.ask, "blueprint/delete", domain=domain, path=path)
            job.step(f"Remove the blueprint {name}", remove)


def _save(job: Job, name: str, text: str, replaces: bool) -> None:
    domain, path = name.split("/", 1)
    job.admin.ask("blueprint/save", domain=domain, path=path, yaml=text, allow_override=replaces)
    saved = _fingerprint_of(job.admin, name, job.admin.ask("blueprint/list", domain=domain)[path])
    job.record.blueprints[name] = Blueprint(shipped=fingerprint(text), saved=saved)


def _listed(admin: Admin) -> dict[str, dict[str, Any]]:
    return {
        f"{domain}/{path}": about
        for domain in _DOMAINS
        if admin.has(domain)
        for path, about in admin.ask("blueprint/list", domain=domain).items()
    }


def _fingerprint_of(admin: Admin, name: str, about: dict[str, Any]) -> str:
    """No request returns a blueprint's text, but filling each input with its own name shows the body."""
    if "metadata" not in about:
        return ""
    domain, path = name.split("/", 1)
    inputs = dict(_inputs(about["metadata"]))
    body = admin.ask(
        "blueprint/substitute", domain=domain, path=path, input={key: f"<{key}>" for key in inputs}
    )
    # Not the selectors, whose defaults differ from one release of Home Assistant to the next.
    labels = {
        key: [each.get(part) for part in ("name", "description", "default")] for key, each in inputs.items()
    }
    return fingerprint([about["metadata"]["name"], about["metadata"].get("description"), labels, body])


def _inputs(section: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, each in section.get("input", {}).items():
        if each and "input" in each:
            yield from _inputs(each)
        else:
            yield key, each or {}
