"""Draws any character's portraits, with no browser, and leaves them where Hermes finds them."""

import logging
from pathlib import Path

from embody_mqtt.characters.catalogue import Character, find_character
from embody_mqtt.characters.drawn import Drawn
from embody_mqtt.characters.installed_pets import listing, pet_folders
from embody_mqtt.characters.pet import PET_FILE, Pet
from embody_mqtt.characters.portrait_film import FILM, develop, film
from embody_mqtt.characters.portrait_head import head_cast
from embody_mqtt.characters.portrait_pet import pet_casts, plain_cast
from embody_mqtt.characters.rules import CHARACTER_FILE
from embody_mqtt.config import Config, default_config_path
from embody_mqtt.config.face import ACTIVE_PET, PET_PREFIX, Face
from embody_mqtt.director.portrait import Portraits, shipped_portraits, users_portraits
from embody_mqtt.director.portrait_file import PortraitFile, portrait_path, read_portraits, stamp
from embody_mqtt.protocol.vocabulary import State

log = logging.getLogger(__name__)


def draw_portraits(character: Character | None) -> dict[str, str]:
    """An SVG for each look. With no character, a plain light stands in. Raises CharacterError."""
    looks = film()["looks"]
    if isinstance(character, Pet):
        casts = pet_casts(character, looks)
    else:
        casts = dict.fromkeys(looks, head_cast(character) if character else plain_cast())
    return {look: develop(cast, look) for look, cast in casts.items()}


def idle_portrait(character: Drawn) -> str:
    return develop(head_cast(character), State.IDLE)


def portraits_for(config: Config, *, keep: bool = True) -> Portraits:
    """Of the character that the face wears, which is the default one if the chosen one is bad."""
    if ours := shipped_portraits(config.face.theme):
        return ours
    character, problem = find_character(config)
    if problem:
        return shipped_portraits(character.id)
    stored, sources = read_portraits(config), _sources(character, config.face)
    if not stored or stored.sources != sources:
        stored = PortraitFile(theme=config.face.theme, sources=sources, pictures=draw_portraits(character))
        if keep:
            _keep(stored, portrait_path(config))
    return stored.pictures | users_portraits(config.face)


def lacks_portraits(config: Config) -> bool:
    """Whether Hermes would show a plain light, though the character could be drawn."""
    is_ready = shipped_portraits(config.face.theme) or read_portraits(config)
    return not is_ready and not find_character(config).problem


def _sources(character: Character, face: Face) -> dict[Path, str]:
    """Whatever decides the pictures."""
    if isinstance(character, Pet):
        paths = [character.sheet, character.sheet.with_name(PET_FILE)]
    else:
        paths = [character.folder / name for name in (CHARACTER_FILE, *character.drawings)]
    if face.theme_path:
        paths.append(face.theme_path)
    elif face.theme == ACTIVE_PET:
        hermes, codex = pet_folders()
        paths += [hermes, codex, hermes.with_name("config.yaml")]
    elif not face.theme.startswith(PET_PREFIX):
        folder = face.characters or default_config_path().with_name("characters")
        paths += [path for path in listing(folder) if path.stem.lower() == face.theme]
    return {path.absolute(): stamp(path) for path in (*paths, FILM)}


def _keep(portraits: PortraitFile, path: Path) -> None:
    """Half a file does no harm: it is not read, and the next start draws it again."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(portraits.model_dump_json(), encoding="utf-8")
    except OSError as error:
        log.warning("While Hermes directs, the portrait will be a plain light: %s", error)
