"""Puts a character into the film of the face's rig, which scripts/draw_portraits.py has made beforehand."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from html import escape
from pathlib import Path
from typing import Any, Literal, TypedDict

FILM = Path(__file__).with_name("portrait_film.json")
_FRAME = 'width="600" height="450" viewBox="-300 -236 600 450" stroke-linecap="round" stroke-linejoin="round"'
# The share of the halo's strength at each distance from its middle.
_HALO = {0: 1, 0.48: 0.5, 0.74: 0.12, 1: 0}
_GRADIENT = re.compile(r'<(\w+Gradient) id="([^"]*)"[^>]*(?<!/)>(?:<stop[^>]*/>)*</\1>')


class Shape(TypedDict):
    """As in face/rig/svg.js. The attribute `part` names a shape that the film moves."""

    tag: str
    attributes: dict[str, Any]
    children: list["Shape"]


@dataclass(frozen=True)
class Cast:
    """What one character brings to the film."""

    rig: Literal["head", "pet"]
    colours: Mapping[str, str]
    # What fills each of the rig's slots. One that is left out stays empty.
    slots: Mapping[str, Sequence[Shape]]
    # Parts whose own shapes give way to these.
    replaced: Mapping[str, Sequence[Shape]] = field(default_factory=dict)
    # The point that a part turns about.
    pivots: Mapping[str, Sequence[float]] = field(default_factory=dict)
    without: frozenset[str] = frozenset()
    # Drawings that show twice, and so are written once and referred to.
    shared: Sequence[Shape] = ()


def shape(tag: str, attributes: dict[str, Any], *children: Shape) -> Shape:
    return {"tag": tag, "attributes": attributes, "children": list(children)}


@cache
def film() -> dict[str, Any]:
    loaded: dict[str, Any] = json.loads(FILM.read_bytes())
    return loaded


def develop(cast: Cast, look: str) -> str:
    """An SVG that moves by itself, and needs nothing else."""
    take = film()["looks"][look]
    strength = 0.08 + 0.38 * take["aura"]
    stops = (
        shape("stop", {"offset": at, "stop-color": "currentColor", "stop-opacity": f"{share * strength:.2f}"})
        for at, share in _HALO.items()
    )
    shapes = (
        shape("defs", {}, shape("radialGradient", {"id": "halo"}, *stops), *cast.shared),
        shape("path", {"d": "M-300-236h600v450h-600z", "fill": "$background"}),
        shape("ellipse", {"rx": 400, "ry": 310, "fill": "url(#halo)"}),
        film()[cast.rig],
    )
    body = "".join(_markup(each, cast, take[cast.rig]) for each in shapes)
    # Most looks use few of the rig's gradients.
    body = _GRADIENT.sub(lambda paint: paint[0] if f"#{paint[2]}" in body else "", body)
    return f'<svg xmlns="http://www.w3.org/2000/svg" {_FRAME} color="{take["colour"]}">{body}</svg>\n'


def _markup(drawn: Shape, cast: Cast, motions: Mapping[str, Any]) -> str:
    tag, attributes = drawn["tag"], dict(drawn["attributes"])
    part = attributes.pop("part", "")
    motion = motions.get(part, {})
    if motion is None or part in cast.without:
        return ""
    if tag == "slot":
        return "".join(_markup(each, cast, motions) for each in cast.slots.get(attributes["name"], ()))
    inside = "".join(_markup(each, cast, motions) for each in cast.replaced.get(part, drawn["children"]))
    if tag == "g" and not inside:
        return ""
    inside = motion.get("animations", "") + inside
    written = "".join(
        f' {name}="{escape(_painted(str(value), cast))}"'
        for name, value in (attributes | motion.get("attributes", {})).items()
    )
    groups = motion.get("groups", [])
    if groups and part in cast.pivots:
        x, y = cast.pivots[part]
        groups = [f'<g transform="translate({x} {y})">', *groups, f'<g transform="translate({-x} {-y})">']
    if tag != "g" or written:
        inside = f"<{tag}{written}>{inside}</{tag}>" if inside else f"<{tag}{written}/>"
    return "".join(groups) + inside + "</g>" * len(groups)


def _painted(value: str, cast: Cast) -> str:
    return cast.colours.get(value[1:], value) if value.startswith("$") else value
