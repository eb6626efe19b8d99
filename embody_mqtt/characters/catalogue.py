"""Every character that this machine has, and the one that the configuration names."""

import logging
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from embody_mqtt.characters.drawn import Drawn, read_drawn, read_theme_file
from embody_mqtt.characters.files import CharacterError, is_folder, quoted, read_object
from embody_mqtt.characters.installed_pets import active_slug, listing, pet_folders
from embody_mqtt.characters.pet import PET_FILE, Pet, is_pet, read_pet
from embody_mqtt.characters.rules import BUILT_IN, CHARACTER_FILE, DEFAULT, built_in_ids
from embody_mqtt.config import Config, default_config_path
from embody_mqtt.config.face import ACTIVE_PET, PET_PREFIX, Face

log = logging.getLogger(__name__)

Character = Drawn | Pet
# The id of a character that `face.theme` names by its path.
OWN = "own"
_MOST_NAMED = 12
# With one of its keys, such a file stands for its folder. Without, it is a theme file of that name.
_FOLDER_FILES = {CHARACTER_FILE: {"version", "drawings"}, PET_FILE: {"id", "displayName", "spritesheetPath"}}


class Worn(NamedTuple):
    character: Character
    # Why the default stands in for the character that the configuration names.
    problem: str | None = None


def find_character(config: Config) -> Worn:
    """Never raises for a bad character, since the body must still run."""
    worn = Catalogue(config.face).worn()
    if worn.problem:
        _warn_once(worn.problem)
    return worn


@cache
def _warn_once(problem: str) -> None:
    log.warning("The face wears the default character. %s", problem)


class Catalogue:
    """What is on the disk when it is made. It lists folders at once, and reads a character when asked."""

    def __init__(self, face: Face) -> None:
        self._face = face
        self._problems: list[str] = []
        self._paths = {name: BUILT_IN / name for name in built_in_ids()}
        if face.theme_path:
            self._paths[OWN] = face.theme_path
        for find in (self._users_own, self._pets):
            try:
                for character_id, path in find():
                    self._paths.setdefault(character_id, path)
            except CharacterError as error:
                self._problems.append(str(error))

    def load(self, character_id: str, *, quick: bool = False) -> Character:
        """Raises CharacterError. `quick` leaves a pet's pixels unchecked, since decoding them is slow."""
        if character_id == ACTIVE_PET:
            character_id = self.active_pet()
        if character_id not in self._paths:
            raise self._missing(character_id)
        character = _read(character_id, self._paths[character_id])
        if isinstance(character, Pet) and not quick:
            character.check()
        return character

    def __contains__(self, character_id: str) -> bool:
        return character_id in self._paths

    def worn(self) -> Worn:
        try:
            return Worn(self.load(OWN if self._face.theme_path else self._face.theme))
        except CharacterError as error:
            return Worn(self.load(DEFAULT), str(error))

    def all(self, *, quick: bool = False) -> tuple[list[Character], list[str]]:
        """The sound characters, and what is wrong with the others."""
        characters, problems = [], list(self._problems)
        for character_id in self._paths:
            try:
                characters.append(self.load(character_id, quick=quick))
            except CharacterError as error:
                problems.append(str(error))
        return characters, problems

    def active_pet(self) -> str:
        """Its id. Raises CharacterError."""
        hermes, codex = pet_folders()
        if slug := active_slug(hermes):
            return PET_PREFIX + slug
        for character_id in self._paths:
            if character_id.startswith(PET_PREFIX):
                return character_id
        raise CharacterError(hermes, f"no pet is here or in {codex}; get one with `hermes pets install SLUG`")

    def _users_own(self) -> Iterator[tuple[str, Path]]:
        for path in listing(self._face.characters or default_config_path().with_name("characters")):
            is_theme_file = path.suffix.lower() == ".json"
            if not (is_theme_file or is_folder(path)) or path.suffix == ".portraits":
                continue
            name = (path.stem if is_theme_file else path.name).lower()
            if name in (*self._paths, OWN, ACTIVE_PET) or name.startswith(PET_PREFIX):
                self._refuse(path, f"the name {quoted(name)} is taken; rename it")
            elif not name.isprintable():
                self._refuse(path, "its name is not plain text; rename it")
            elif path != self._face.theme_path:
                yield name, path

    def _refuse(self, path: Path, cause: str) -> None:
        if path != self._face.theme_path:
            self._problems.append(str(CharacterError(path, cause)))

    def _pets(self) -> Iterator[tuple[str, Path]]:
        for folder in pet_folders():
            for path in listing(folder):
                if is_pet(path) and path.name.isprintable():
                    yield PET_PREFIX + path.name.lower(), path

    def _missing(self, character_id: str) -> CharacterError:
        known = list(self._paths)
        choices = ", ".join(known[:_MOST_NAMED]) + ", …" * (len(known) > _MOST_NAMED)
        if character_id.startswith(PET_PREFIX):
            slug = character_id.removeprefix(PET_PREFIX)
            hermes, codex = pet_folders()
            cure = f"get it with `hermes pets install {slug}`, or write {choices}"
            return CharacterError(hermes / slug, f"there is no such pet, here or in {codex}; {cure}")
        return CharacterError("face.theme", f"there is no {character_id}; write {choices}, or a path")


def _read(character_id: str, path: Path) -> Character:
    if path.name in _FOLDER_FILES and _FOLDER_FILES[path.name] & read_object(path).keys():
        path = path.parent
    if not is_folder(path):
        if path.suffix.lower() == ".json":
            return read_theme_file(character_id, path)
        raise CharacterError(path, "there is no such folder; name a character's folder or a pet's")
    if os.path.lexists(path / CHARACTER_FILE):
        return read_drawn(character_id, path)
    if is_pet(path):
        return read_pet(character_id, path)
    raise CharacterError(path, f"it has no {CHARACTER_FILE} and no {PET_FILE} that can be read")
