"""The library's own answers, for a language that has none of ours. Importing this is slow."""

from collections.abc import Callable

from jinja2 import TemplateError
from jinja2.sandbox import SandboxedEnvironment

from embody_mqtt.conversation.everyday.matcher import Match, Matcher
from embody_mqtt.conversation.everyday.timer_wording import split
from embody_mqtt.protocol.timers import Timer, TimerState

_UNITS = ("hours", "minutes", "seconds")


def library_answer(
    matcher: Matcher, match: Match, timers: list[Timer], left: Callable[[Timer], float]
) -> str:
    """Empty where the library has none."""
    slots = {name: match.said.get(name, value) for name, value in match.slots.items()}
    slots |= {name: f"{float(value):g}" for name, value in match.slots.items() if name in _UNITS}
    slots |= {"canceled": len(timers), "timers": [_status(each, left(each)) for each in timers]}
    try:
        words = SandboxedEnvironment().from_string(matcher.response(match) or "").render(slots=slots)
    except (TemplateError, TypeError):
        return ""
    return " ".join(words.split())


def _status(timer: Timer, left: float) -> dict[str, object]:
    """A timer as Home Assistant gives it to these templates."""
    status: dict[str, object] = {
        "name": timer.name,
        "is_active": timer.state != TimerState.PAUSED,
        "total_seconds_left": round(left),
    }
    for unit, whole, rest in zip(_UNITS, split(timer.seconds), split(left), strict=True):
        status |= {f"start_{unit}": whole, f"{unit}_left": rest, f"rounded_{unit}_left": rest}
    return status
