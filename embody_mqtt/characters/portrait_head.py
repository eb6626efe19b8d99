"""A drawn character in the film. Its drawings are read as face/rig/art.js reads them."""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element, fromstring

from embody_mqtt.characters.drawn import Drawn
from embody_mqtt.characters.files import read_object
from embody_mqtt.characters.portrait_film import Cast, Shape, film, shape
from embody_mqtt.characters.rules import CHARACTER_FILE

_VIEW = (-285, -216, 570, 412)
_STATE_COLOUR = "#ff00ff"
_PAINTS = ("fill", "stroke", "stop-color")
_OF_THE_PAGE = ("id", "x", "y", "width", "height", "transform", "viewBox", "part")
_OWN_ADDRESS = re.compile(r"""url\(\s*["']?#([\w.:-]+)["']?\s*\)""", re.IGNORECASE)
_SHOWN_TWICE = ("ear", "iris")
_SIDES = (-1, 1)


def head_cast(drawn: Drawn) -> Cast:
    data, repaint = drawn.data, _repainting(drawn)
    art = {slot: _art(drawn.drawings[file], slot, repaint) for slot, file in data["drawings"].items()}
    shared = {slot: shape("g", {"id": f"{slot}_"}, art[slot]) for slot in _SHOWN_TWICE if slot in art}
    slots = {slot: [shape("use", {"href": f"#{slot}_"}) if slot in shared else art[slot]] for slot in art}
    slots["front"] = [*film()["glasses"][data["glasses"]], *slots.get("front", ())]
    return Cast(
        "head",
        data["colors"],
        slots,
        replaced={f"iris{side}": slots["iris"] for side in _SIDES if "iris" in slots},
        pivots=data["pivots"],
        without=frozenset(f"lashes{side}" for side in _SIDES if not data["lashes"]),
        shared=list(shared.values()),
    )


def _repainting(drawn: Drawn) -> dict[str, str]:
    """The colour to use for each colour as it was drawn. Of two names for one colour, the first counts."""
    named = {} if drawn.theme is None else read_object(drawn.folder / CHARACTER_FILE)["colors"]
    changed = {colour.lower(): drawn.data["colors"][name] for name, colour in reversed(named.items())}
    return changed | {_STATE_COLOUR: "currentColor"}


def _art(text: str, slot: str, repaint: Mapping[str, str]) -> Shape:
    def own(name: str, value: str) -> str:
        """Each drawing's ids are its own."""
        if name == "id":
            return f"{slot}-{value}"
        if name == "href":
            return f"#{slot}-{value[1:]}"
        if name in _PAINTS and value.lower() in repaint:
            return repaint[value.lower()]
        return _OWN_ADDRESS.sub(rf"url(#{slot}-\1)", value)

    def read(element: Element) -> Shape:
        attributes = {name: own(name, value) for name, value in element.items()}
        if element.get("id") == "flush":
            attributes["part"] = "flush"
        return shape(element.tag.rpartition("}")[2], attributes, *map(read, element))

    root = read(fromstring(text))
    inherited = {name: value for name, value in root["attributes"].items() if name not in _OF_THE_PAGE}
    return shape("g", inherited | _fitting(root["attributes"]["viewBox"]), *root["children"])


def _fitting(view_box: str) -> dict[str, str]:
    """Lays the drawing's page on the rig's."""
    x, y, width, height = page = tuple(map(float, view_box.split()))
    if page == _VIEW:
        return {}
    scale = min(_VIEW[2] / width, _VIEW[3] / height)
    left = _VIEW[0] + _VIEW[2] / 2 - (x + width / 2) * scale
    top = _VIEW[1] + _VIEW[3] / 2 - (y + height / 2) * scale
    return {"transform": f"translate({left:.1f} {top:.1f}) scale({scale:.5g})"}
