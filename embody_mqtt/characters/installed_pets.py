"""Where Hermes and Codex keep their pets, and which one Hermes wears."""

import os
from pathlib import Path
from typing import Any

import yaml

from embody_mqtt.characters.files import KIB, CharacterError, read_bytes
from embody_mqtt.characters.pet import is_pet
from embody_mqtt.config.folders import hermes_folder


def listing(folder: Path) -> list[Path]:
    """What a folder holds, but for hidden things. A folder that is not there holds nothing."""
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise CharacterError(folder, f"cannot read it ({error.strerror})") from None


def pet_folders() -> tuple[Path, Path]:
    """Hermes's comes first, and wins where both have a slug."""
    codex = Path(os.environ.get("CODEX_HOME", "").strip() or "~/.codex").expanduser()
    try:
        return hermes_folder() / "pets", codex / "pets"
    except (OSError, ValueError) as error:
        raise CharacterError("active_profile", f"cannot tell Hermes's profile ({error})") from None


def active_slug(hermes_pets: Path) -> str | None:
    """As in Hermes: the pet that `display.pet.slug` names if it is installed, or else the first."""
    slugs = [folder.name.lower() for folder in listing(hermes_pets) if is_pet(folder)]
    if len(slugs) > 1 and (named := _named_slug(hermes_pets.with_name("config.yaml"))) in slugs:
        return named
    return next(iter(slugs), None)


def _named_slug(config: Path) -> str:
    if not os.path.lexists(config):
        return ""
    try:
        found: Any = yaml.load(read_bytes(config, KIB * KIB), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        # PyYAML's message quotes the file, which holds keys.
        raise CharacterError(config, "it is not valid YAML, so the active pet is not known") from None
    for key in ("display", "pet", "slug"):
        found = found.get(key) if isinstance(found, dict) else None
    return found.strip().lower() if isinstance(found, str) else ""
