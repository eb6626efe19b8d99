"""What the installer made in Home Assistant, so that it can tell that from the user's own work."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, JsonValue, ValidationError

from embody_mqtt.config.folders import state_folder
from embody_mqtt.install.home_assistant_admin import Admin
from embody_mqtt.install.ledger import Ledger
from embody_mqtt.install.steps import InstallError, Plan, Step
from embody_mqtt.safe_write import write_atomically


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Service(BaseModel):
    entry_id: str
    address: Address


class Pipeline(BaseModel):
    id: str
    fields: dict[str, JsonValue]


class Blueprint(BaseModel):
    # Fingerprints of our file, and of what Home Assistant made of it.
    shipped: str
    saved: str


class Dashboard(BaseModel):
    url_path: str
    # The fingerprint of its cards.
    saved: str


class Record(BaseModel):
    format: Literal[1] = 1
    url: str = ""
    service: Service | None = None
    pipeline: Pipeline | None = None
    # By domain and path, as `script/embody/ask.yaml`.
    blueprints: dict[str, Blueprint] = {}
    dashboard: Dashboard | None = None

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        except ValidationError:
            raise InstallError(f"{path}: damaged, or from a newer embody; upgrade, or delete it") from None


def record_path(persona_id: str) -> Path:
    return state_folder() / "home-assistant" / f"{persona_id}.json"


def settings_ledger(persona_id: str) -> Ledger:
    path = record_path(persona_id).with_suffix(".settings.json")
    return Ledger(path, path.parent)


def fingerprint(data: object) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()


@dataclass
class Job:
    """One run of the installer. Each part adds its steps and notes."""

    admin: Admin
    path: Path
    record: Record
    plan: Plan = field(default_factory=Plan)

    def step(self, description: str, action: Callable[[], object]) -> None:
        """The record is saved after each step, so a run that fails halfway can be repeated or undone."""

        def apply() -> None:
            try:
                action()
            finally:
                self.record.url = self.admin.login.url
                write_atomically(self.path, self.record.model_dump_json(indent=1) + "\n")

        self.plan.steps.append(Step(description, apply))

    def note(self, text: str) -> None:
        self.plan.notes.append(text)

    def leave(self, task: str) -> None:
        self.note(task)
        self.plan.tasks.append(task)
