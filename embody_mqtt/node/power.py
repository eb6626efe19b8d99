"""Powers the machine off, where the configuration and logind both allow it."""

import threading
from collections.abc import Callable

from embody_mqtt.node.node import Node
from embody_mqtt.node.programs import output_of
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.node import PowerOff
from embody_mqtt.protocol.vocabulary import Ability

_LOGIND = (
    "busctl",
    "call",
    "org.freedesktop.login1",
    "/org/freedesktop/login1",
    "org.freedesktop.login1.Manager",
)
REFUSAL, CURE = "logind does not let this user power off", "install the polkit rule from docs/pi.md"
REFUSED = f"{REFUSAL}; {CURE}"

Run = Callable[..., str | None]


def may_power_off(run: Run = output_of) -> bool:
    return '"yes"' in (run(*_LOGIND, "CanPowerOff") or "")


def offer_power_off(node: Node, run: Run = output_of) -> str | None:
    """Returns what to tell the user, or None where it is switched off."""
    if not node.config.node.allow_power_off:
        return None
    if not may_power_off(run):
        return f"no power-off: {REFUSED}"

    def power_off() -> None:
        if run(*_LOGIND, "PowerOff", "b", "false") is None:
            node.report_problem(topics.node_command(node.id, PowerOff.name), REFUSED)

    node.on_command(PowerOff, lambda _: threading.Thread(target=power_off, daemon=True).start())
    node.offer(Ability.POWER)
    return "power-off"
