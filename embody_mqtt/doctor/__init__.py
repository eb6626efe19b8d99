"""Real probes of a set-up. Each area has a file, and a row in `PROBES`."""

from collections.abc import Iterator
from pathlib import Path

from embody_mqtt.config import chosen_config_path, load_config
from embody_mqtt.doctor import broker, face, hardware, hermes, home, voice, wyoming
from embody_mqtt.doctor.findings import Finding, Probe, Setup, failure, ok
from embody_mqtt.errors import EmbodyError

PROBES: dict[str, Probe] = {
    "broker": broker.probe,
    "face": face.probe,
    "hermes": hermes.probe,
    "home": home.probe,
    "wyoming": wyoming.probe,
    "voice": voice.probe,
    "leds": hardware.probe,
}


def examine(
    config_path: Path | None = None, hermes_home: Path | None = None
) -> Iterator[tuple[str, Finding]]:
    """Each finding with its area, as soon as it is known."""
    try:
        setup = Setup(load_config(config_path), hermes_home)
    except EmbodyError as error:
        yield "config", failure(str(error), "Correct that first: every other check needs the configuration.")
        return
    path = chosen_config_path(config_path)
    yield "config", ok(f"{path} loads" if path.exists() else f"there is no {path}, so the defaults apply")
    for area, probe in PROBES.items():
        try:
            for finding in probe(setup):
                yield area, finding
        except (EmbodyError, OSError) as error:
            yield area, failure(str(error), "Correct that, then run `embody doctor` again.")
