"""A pet in the film: a row of its sheet plays inside the picture, with our marks around it."""

import io
from base64 import b64encode
from collections.abc import Iterable
from functools import cache

from embody_mqtt.characters.pet import CELL, Pet
from embody_mqtt.characters.pet_rows import Strip
from embody_mqtt.characters.portrait_film import Cast, Shape, shape
from embody_mqtt.protocol.vocabulary import State

# These four are as in face/rig/pet.js.
_BACKGROUND = "#080b12"
_PLACE = {"x": -180, "y": -200, "width": 360, "height": 390}
_FEET = (0, 151)
_LOOP_SECONDS = 1.1
# A sheet has no look for these, so the pet fades.
_OPACITY: dict[str, float] = {State.SLEEPING: 0.55, State.AWAY: 0.75}


def pet_casts(pet: Pet, looks: Iterable[str]) -> dict[str, Cast]:
    """Raises CharacterError."""
    strips, sheet = pet.moods | pet.states, pet.image()
    width, height = CELL

    @cache
    def address(strip: Strip) -> str:
        # Only the row travels, since a whole sheet takes megabytes.
        row = sheet.crop((0, strip.row * height, strip.cells * width, (strip.row + 1) * height))
        row.save(packed := io.BytesIO(), "WEBP", quality=85, method=2)
        return f"data:image/webp;base64,{b64encode(packed.getvalue()).decode()}"

    def cast(look: str) -> Cast:
        strip = strips.get(look, strips[State.IDLE])
        if look == State.SLEEPING:
            strip = strip._replace(cells=1)
        steps = ";".join(str(-cell * width) for cell in range(strip.cells))
        timing = {"dur": f"{_LOOP_SECONDS}s", "repeatCount": "indefinite", "calcMode": "discrete"}
        playing = shape("animate", {"attributeName": "x", "values": steps, **timing})
        row = shape(
            "image", {"width": strip.cells * width, "height": height, "href": address(strip)}, playing
        )
        window = {**_PLACE, "viewBox": f"0 0 {width} {height}", "opacity": _OPACITY.get(look, 1)}
        return _with_marks(shape("svg", window, row))

    return {look: cast(look) for look in looks}


def plain_cast() -> Cast:
    """A light in the colour of the state, where a pet would stand."""
    rings = ((150, 0.12), (124, 0.25), (98, 0.9))
    return _with_marks(*(shape("circle", {"r": r, "fill": "currentColor", "opacity": o}) for r, o in rings))


def _with_marks(*body: Shape) -> Cast:
    return Cast("pet", {"background": _BACKGROUND}, {"pet": body}, pivots={"stance": _FEET})
