"""The `leds` section. Its colours are the palette of every body, not only of the LEDs."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, field_validator

from embody_mqtt.config.fields import Section, UnknownKeyError, with_values
from embody_mqtt.protocol.vocabulary import Mood, State
from embody_mqtt.protocol.wire import Word, fold_word


def _as_hex(text: str) -> str:
    digits = re.fullmatch(r"(?:#|0x)?([0-9a-f]{6})", text)
    if not digits:
        raise ValueError('write a colour as six hex digits, such as "#1e3a5f"')
    return f"#{digits[1]}"


Colour = Word[Annotated[str, AfterValidator(_as_hex)]]
Percent = Annotated[int, Field(ge=0, le=100)]
Style = Literal["solid", "breathing", "flow", "flow_reverse", "rainbow", "rainbow_reverse", "hue_cycle"]


class Look(Section):
    color: Colour
    style: Word[Style] = "solid"
    # None stands for `leds.brightness`.
    brightness: Percent | None = None


_STATES: dict[str, dict[str, str]] = {
    State.LISTENING: {"color": "#00ddff"},
    State.SPEAKING: {"color": "#00c853", "style": "flow"},
    State.WAITING: {"color": "#ff6d00", "style": "breathing"},
    State.WORKING: {"color": "#8000ff"},
    State.THINKING: {"color": "#ffb000", "style": "flow"},
    State.ERROR: {"color": "#ff1744"},
    State.SLEEPING: {"color": "#1a1040", "style": "breathing"},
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
    backend: Literal["auto", "pironman", "off"] = "auto"
    brightness: Percent = 60
    states: dict[State, Look] = Field(default_factory=dict, validate_default=True)
    moods: dict[Mood, Look] = Field(default_factory=dict, validate_default=True)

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
