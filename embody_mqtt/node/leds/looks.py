"""The one priority list that picks what the strip shows."""

from embody_mqtt.config.leds import Leds, Look
from embody_mqtt.errors import PayloadError
from embody_mqtt.node.leds.patterns import PERIODS, SLOW_PERIOD, Colour, Pattern
from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.protocol.node import FOLLOW_PERSONA, LIGHT_EFFECTS, LightState, SetLight
from embody_mqtt.protocol.vocabulary import Mood, State

DARK = Pattern("solid", (0, 0, 0), 0, 1)
_RED: Colour = (1, 0, 0)
_TIMER: Colour = (1, 0.75, 0.35)
_AT_REST = (State.SLEEPING, State.IDLE, State.AWAY)


def _colour(look: Look) -> Colour:
    red, green, blue = bytes.fromhex(look.color[1:])
    return red / 255, green / 255, blue / 255


def pick(
    leds: Leds,
    snapshot: Snapshot | None,
    light: LightState,
    *,
    is_muted: bool,
    is_night: bool,
    is_ringing: bool = False,
    time_left: float | None = None,
) -> Pattern:
    """`snapshot` is None while the persona is lost. `time_left` is the share that is left of a timer."""

    def pattern(
        style: str, colour: Colour, percent: int | None = None, period: float | None = None
    ) -> Pattern:
        power = (leds.brightness if percent is None else percent) / 100 * light.brightness / 255
        dimming = leds.night_brightness / 100 if is_night else 1
        return Pattern(style, colour, power * dimming, period or PERIODS.get(style, SLOW_PERIOD))

    def of(look: Look, period: float | None = None) -> Pattern:
        return pattern(look.style, _colour(look), look.brightness, period)

    if light.state == "OFF":
        return DARK
    # That the microphone is open matters more.
    if is_ringing and not (snapshot and snapshot.state is State.LISTENING):
        return pattern("ring", _TIMER, 100)
    if light.effect != FOLLOW_PERSONA:
        return pattern(light.effect, (light.color.r / 255, light.color.g / 255, light.color.b / 255), 100)
    if snapshot is None:
        return pattern("twinkle", _RED, period=2.5)
    if snapshot.state not in _AT_REST:
        return of(leds.states[snapshot.state])
    if is_muted:
        return pattern("ends", _RED)
    if time_left is not None:
        return pattern("bar", _TIMER)._replace(share=time_left)
    if snapshot.state is State.SLEEPING:
        return of(leds.states[snapshot.state], SLOW_PERIOD)
    return of(leds.states[snapshot.state] if snapshot.mood is Mood.NEUTRAL else leds.moods[snapshot.mood])


def after_command(light: LightState, command: SetLight) -> LightState:
    """Raises PayloadError."""
    if command.effect and command.effect not in LIGHT_EFFECTS:
        raise PayloadError(f"effect: it must be one of {', '.join(LIGHT_EFFECTS)}")
    is_taken_over = command.color and light.effect not in ("solid", "breathing", "flow")
    return LightState(
        state="OFF" if command.brightness == 0 else command.state or "ON",
        brightness=command.brightness or light.brightness,
        color=command.color or light.color,
        effect=command.effect or ("solid" if is_taken_over else light.effect),
    )
