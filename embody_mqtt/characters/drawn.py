"""A character of our own kind: a folder of data and drawings, or a theme file that recolours one of ours."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from embody_mqtt.characters.files import inside, read_object, shown_name
from embody_mqtt.characters.plain_svg import read_drawing
from embody_mqtt.characters.rules import BUILT_IN, CHARACTER_FILE, DEFAULT
from embody_mqtt.characters.settings import OWNER_OF_HEAD, check_character, check_theme, usual_colours

_PLAIN = {"glasses": "none", "lashes": False, "particles": 28, "pivots": {}}


@dataclass(frozen=True)
class Drawn:
    id: str
    name: str
    # Where its drawings are. For a theme file, that is a folder of ours.
    folder: Path
    # Its `character.json`, with every key and colour filled in, and a theme file's changes made.
    data: dict[str, Any]
    # The checked text of each file.
    drawings: dict[str, str]
    # The theme file, as it was written.
    theme: dict[str, Any] | None = None

    @property
    def is_built_in(self) -> bool:
        return self.theme is None and self.folder == BUILT_IN / self.id


def read_drawn(character_id: str, folder: Path) -> Drawn:
    file = inside(folder, CHARACTER_FILE, folder)
    given = read_object(file)
    check_character(given, file)
    data = _PLAIN | given | {"colors": {**usual_colours(), **given.get("colors", {})}}
    drawings = {name: read_drawing(inside(folder, name, file)) for name in given["drawings"].values()}
    return Drawn(character_id, shown_name(given["name"], folder.name), folder, data, drawings)


def read_theme_file(character_id: str, file: Path) -> Drawn:
    theme = read_object(file)
    check_theme(theme, file)
    base_id = theme.get("base", DEFAULT)
    base = read_drawn(character_id, BUILT_IN / base_id)
    head = read_drawn(character_id, BUILT_IN / OWNER_OF_HEAD[theme["head"]]) if "head" in theme else base
    name = shown_name(file.stem, character_id)
    data = base.data | {key: theme[key] for key in _PLAIN if key in theme}
    data |= {key: head.data[key] for key in ("drawings", "pivots")}
    data |= {"name": name, "colors": base.data["colors"] | theme.get("colors", {})}
    return replace(head, name=name, data=data, theme=theme)
