"""The routes that give the face its characters."""

import hmac
from contextlib import suppress
from urllib.parse import quote

from flask import Blueprint, Response, jsonify
from werkzeug.exceptions import NotFound

from embody_mqtt.characters.catalogue import OWN, Catalogue, Character, find_character
from embody_mqtt.characters.drawn import Drawn
from embody_mqtt.characters.files import CharacterError, read_bytes
from embody_mqtt.characters.pet import SHEET_BYTES, Pet
from embody_mqtt.characters.portrait import idle_portrait
from embody_mqtt.characters.rules import CHARACTER_FILE
from embody_mqtt.config import Config
from embody_mqtt.relay.guard import Guard

OWN_THEME = "own-theme.json"
_PREVIEW = "preview"
_SHEET = "sheet"


class Wardrobe:
    """Reads the disk at each request, so that a reload shows an edit or a new pet.

    A picture's request can carry no token. So a character's address holds a key, which only those who
    may watch are told, and which opens nothing else.
    """

    def __init__(self, config: Config, guard: Guard) -> None:
        self._config = config
        self._secret = (guard.view_token or "").encode()
        # A bad character is in the log from the start, and not only once a face opens.
        find_character(config)

    def settings(self) -> dict[str, str | None]:
        """Its part of `/config`."""
        character, problem = find_character(self._config)
        if isinstance(character, Drawn) and character.theme is not None and character.id == OWN:
            return {"theme": self._config.face.theme_name, "theme_url": OWN_THEME, "theme_problem": None}
        address = None if _is_built_in(character) else self._address(character.id, CHARACTER_FILE)
        return {"theme": character.id, "theme_url": address, "theme_problem": problem}

    def blueprint(self) -> Blueprint:
        routes = Blueprint("wardrobe", __name__)
        routes.add_url_rule("/characters.json", "list", self._list)
        routes.add_url_rule(f"/{OWN_THEME}", "own_theme", self._own_theme)
        routes.add_url_rule("/wardrobe/<key>/<character_id>/<path:name>", "file", self._file)
        routes.register_error_handler(
            CharacterError, lambda error: (jsonify(ok=False, error=str(error)), 422)
        )
        return routes

    def _list(self) -> Response:
        catalogue = Catalogue(self._config.face)
        characters, problems = catalogue.all(quick=True)
        worn, problem = catalogue.worn()
        if problem and problem not in problems:
            problems.insert(0, problem)
        active_pet = None
        with suppress(CharacterError):
            active_pet = catalogue.active_pet()
        listed = [self._entry(character) for character in characters]
        return jsonify(default=worn.id, active_pet=active_pet, characters=listed, problems=problems)

    def _entry(self, character: Character) -> dict[str, str]:
        static = f"characters/{character.id}/{CHARACTER_FILE}"
        return {
            "id": character.id,
            "name": character.name,
            "kind": "pet" if isinstance(character, Pet) else "drawn",
            "url": static if _is_built_in(character) else self._address(character.id, CHARACTER_FILE),
            "preview": self._address(character.id, _PREVIEW),
        }

    def _own_theme(self) -> Response:
        # This address needs no key, so it names no file of this machine in an error.
        with suppress(CharacterError):
            character = Catalogue(self._config.face).load(OWN)
            if isinstance(character, Drawn) and character.theme is not None:
                return jsonify(character.theme)
        raise NotFound

    def _file(self, key: str, character_id: str, name: str) -> Response:
        if not hmac.compare_digest(key.encode(), self._key(character_id).encode()):
            raise NotFound
        if character_id not in (catalogue := Catalogue(self._config.face)):
            raise NotFound
        character = catalogue.load(character_id)
        return _of_pet(character, name) if isinstance(character, Pet) else _of_drawn(character, name)

    def _key(self, character_id: str) -> str:
        return hmac.digest(self._secret, f"character {character_id}".encode(), "sha256")[:16].hex()

    def _address(self, character_id: str, name: str) -> str:
        return f"wardrobe/{self._key(character_id)}/{quote(character_id, safe=':')}/{name}"


def _is_built_in(character: Character) -> bool:
    return isinstance(character, Drawn) and character.is_built_in


def _of_pet(pet: Pet, name: str) -> Response:
    if name == CHARACTER_FILE:
        return jsonify(pet.for_the_face(_SHEET))
    if name == _SHEET:
        return Response(read_bytes(pet.sheet, SHEET_BYTES), mimetype=pet.media_type)
    if name == _PREVIEW:
        return Response(pet.preview(), mimetype="image/png")
    raise NotFound


def _of_drawn(drawn: Drawn, name: str) -> Response:
    """Only what has been checked is served, whatever else the folder holds."""
    if name == CHARACTER_FILE:
        return jsonify(drawn.data if drawn.theme is None else drawn.theme)
    if name == _PREVIEW:
        return Response(idle_portrait(drawn), mimetype="image/svg+xml")
    if name in drawn.drawings:
        return Response(drawn.drawings[name], mimetype="image/svg+xml")
    raise NotFound
