"""The LEDs' bus, whoever else holds it, and the right to power off."""

import os
from collections.abc import Iterator

from embody_mqtt.config.leds import Leds
from embody_mqtt.doctor.findings import Finding, Setup, failure, ok
from embody_mqtt.node.leds import outputs
from embody_mqtt.node.power import CURE, REFUSAL, may_power_off
from embody_mqtt.node.programs import output_of


def probe(setup: Setup) -> Iterator[Finding]:
    leds = setup.config.leds
    if leds.backend == "off" or (leds.backend == "auto" and not leds.device.exists()):
        yield ok(f"no LEDs: {outputs.why_not(leds)}")
    elif outputs.uses_spi(leds):
        yield from _check_spi(leds)
    else:
        yield ok(f"frames go to {outputs.place(leds)}; nothing confirms that they arrive")
    if setup.config.node.allow_power_off and not may_power_off():
        yield failure(REFUSAL, _sentence(CURE))


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def _check_spi(leds: Leds) -> Iterator[Finding]:
    if not leds.device.exists():
        yield failure(f"there is no {leds.device}", "Run `sudo raspi-config nonint do_spi 0`, and reboot.")
    elif not os.access(leds.device, os.R_OK | os.W_OK):
        yield failure(f"this user may not use {leds.device}", "Run `sudo usermod -aG spi $USER`, and reboot.")
    elif problem := outputs.why_not(leds):
        yield failure("the LEDs cannot be driven", _sentence(problem))
    else:
        yield ok(f"{leds.count} pixels can be driven on {leds.device}")
    service = output_of("systemctl", "show", "pironman5", "--property=ActiveState,InaccessiblePaths") or ""
    if "ActiveState=active" in service and str(leds.device) not in service:
        yield failure(
            "the pironman5 service also writes to the LEDs, even with its RGB turned off",
            "Run `sudo systemctl edit pironman5`, add the lines `[Service]` and "
            f"`InaccessiblePaths=-{leds.device}`, then `sudo systemctl restart pironman5`.",
        )
