"""The `leds` section. Its colours are the palette of every body, not only of the LEDs."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from embody_mqtt.config.fields import File, Section, Several, UnknownKeyError, with_values
from embody_mqtt.protocol.vocabulary import Mood, State
from embody_mqtt.protocol.wire import Word, fold_word


def _as_hex(text: str) -> str:
    digits = re.fullmatch(r"(?:#|0x)?([0-9a-f]{6})", text)
    if not digits:
        raise ValueError('write a colour as six hex digits, such as "#1e3a5f"')
    return f"#{digits[1]}"


Colour = Word[Annotated[str, AfterValidator(_as_hex)]]
Percent = Annotated[int, Field(ge=0, le=100)]
Style = Literal[
    "solid",
    "breathing",
    "flow",
    "flow_reverse",
    "rainbow",
    "rainbow_reverse",
    "hue_cycle",
    "chase",
    "pulse",
    "level",
    "beacon",
    "blink",
]
# The Pironman 5 Pro Max's pixels on the wire, in the order in which one sees them.
_PIRONMAN = (17, 16, 15, 14, 7, 6, 5, 4, 13, 12, 11, 10, 9, 8, 3, 2, 1, 0)


class Look(Section):
    color: Colour
    style: Word[Style] = "solid"
    # None stands for `leds.brightness`.
    brightness: Percent | None = None


_STATES: dict[str, dict[str, str]] = {
    State.LISTENING: {"color": "#00ddff", "style": "level"},
    State.SPEAKING: {"color": "#00c853", "style": "pulse"},
    State.WAITING: {"color": "#ff6d00", "style": "beacon"},
    State.WORKING: {"color": "#8000ff", "style": "chase"},
    State.THINKING: {"color": "#ffb000", "style": "flow"},
    State.ERROR: {"color": "#ff1744", "style": "blink"},
    State.SLEEPING: {"color": "#4030a0", "style": "breathing"},
    State.IDLE: {"color": "#1e3a5f", "style": "breathing"},
    State.AWAY: {"color": "#37474f"},
}
_MOODS: dict[str, dict[str, str]] = {
    Mood.NEUTRAL: {"color": "#1e3a5f"},
    Mood.HAPPY: {"color": "#ffc107"},
    Mood.EXCITED: {"color": "#ff6d00"},
    Mood.LOVING: {"color": "#ff2d78"},
    Mood.PLAYFUL: {"color": "#00e5ff"},
    Mood.CURIOUS: {"color": "#7c4dff"},
    Mood.SAD: {"color": "#2962ff"},
    Mood.SURPRISED: {"color": "#eaeaea"},
    Mood.CONCERNED: {"color": "#ff7043"},
}


def _over(defaults: dict[str, dict[str, str]], given: object) -> object:
    if not isinstance(given, dict):
        return given
    merged = dict(defaults)
    for key, look in given.items():
        word = str(key).lower()
        if word not in defaults:
            raise UnknownKeyError(word, defaults)
        changes = look if isinstance(look, dict) else {"color": look}
        merged[word] = defaults[word] | with_values(changes)
    return merged


class Leds(Section):
    backend: Literal["auto", "pironman", "spi", "wled", "terminal", "off"] = "auto"
    brightness: Percent = 60
    # A share of the usual brightness.
    night_brightness: Percent = 20
    count: int = Field(default=len(_PIRONMAN), ge=1, le=2048)
    order: Several[int] | None = None
    fps: int = Field(default=60, ge=1, le=120)
    device: File = Path("/dev/spidev0.0")
    pixel_order: Word[str] = "grb"
    host: str | None = None
    port: int = Field(default=4048, ge=1, le=65535)
    states: dict[State, Look] = Field(default_factory=dict, validate_default=True)
    moods: dict[Mood, Look] = Field(default_factory=dict, validate_default=True)

    @property
    def wiring(self) -> tuple[int, ...]:
        """Each pixel's place on the wire, in visual order."""
        is_pironman = self.backend in ("auto", "pironman") and self.count == len(_PIRONMAN)
        return self.order or (_PIRONMAN if is_pironman else tuple(range(self.count)))

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.backend == "wled" and not self.host:
            raise ValueError("WLED needs an address; set leds.host")
        if sorted(self.wiring) != list(range(self.count)):
            raise ValueError(f"leds.order must list each number from 0 to {self.count - 1} once")
        if "".join(sorted(self.pixel_order)) not in ("bgr", "bgrw"):
            raise ValueError("write leds.pixel_order as the strip's letters, such as GRB or GRBW")
        return self

    @field_validator("backend", mode="before")
    @classmethod
    def _false_is_off(cls, given: object) -> object:
        # A tool that rewrites the file as YAML 1.1 turns `off` into `false`.
        word = fold_word(given)
        return "off" if word in (False, "false", "no", "none") else word

    @field_validator("states", mode="before")
    @classmethod
    def _over_default_states(cls, given: object) -> object:
        return _over(_STATES, given)

    @field_validator("moods", mode="before")
    @classmethod
    def _over_default_moods(cls, given: object) -> object:
        return _over(_MOODS, given)
