"""The machine's own volume, microphone gain and backlight."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from embody_mqtt.node.programs import output_of, server_devices


class Dial(Protocol):
    """In per cent. Both methods may block."""

    def read(self) -> int | None:
        """None while the machine lacks it."""

    def write(self, percent: int) -> None: ...


@dataclass(frozen=True)
class Mixer:
    get: tuple[str, ...]
    # Its last word has {} for the value.
    put: tuple[str, ...]
    pattern: str = r"(\d+)%"
    scale: int = 1
    # A command, and what its output must match for this mixer to be the right one.
    check: tuple[tuple[str, ...], str] | None = None
    # A command, and what its output matches while the device is muted.
    muted: tuple[tuple[str, ...], str] | None = None

    def is_muted(self) -> bool:
        return bool(self.muted and re.search(self.muted[1], output_of(*self.muted[0]) or ""))

    def read(self) -> int | None:
        if self.check and not re.search(self.check[1], output_of(*self.check[0]) or ""):
            return None
        found = re.search(self.pattern, output_of(*self.get) or "")
        return round(float(found[1]) * self.scale) if found else None

    def write(self, percent: int) -> None:
        output_of(*self.put[:-1], self.put[-1].format(percent))


def _pactl(noun: str, device: str, check: tuple[tuple[str, ...], str] | None = None) -> Mixer:
    get, put = ("pactl", f"get-{noun}-volume", device), ("pactl", f"set-{noun}-volume", device, "{}%")
    return Mixer(get, put, check=check, muted=(("pactl", f"get-{noun}-mute", device), "Mute: yes"))


def _wpctl(noun: str) -> Mixer:
    device = f"@DEFAULT_AUDIO_{noun.upper()}@"
    # With no microphone, wpctl takes the speaker for the default source.
    is_that_kind = (("wpctl", "inspect", device), rf'media\.class = "Audio/{noun}')
    get, put = ("wpctl", "get-volume", device), ("wpctl", "set-volume", device, "{}%")
    return Mixer(get, put, r"Volume: ([\d.]+)", 100, is_that_kind, (get, r"\[MUTED\]"))


def _amixer(control: str) -> Mixer:
    get, put = ("amixer", "-M", "sget", control), ("amixer", "-M", "sset", control, "{}%")
    # Each channel has a switch, and one that is on is enough.
    return Mixer(get, put, muted=(get, r"(?s)\A(?!.*\[on\]).*\[off\]"))


def volume_dials(device: str | None) -> list[Dial]:
    """Best first. The default speaker's mixer is the wrong one for a speaker that was named."""
    if device:
        return [_pactl("sink", device)] if device in server_devices("output") else []
    on_a_mac = Mixer(
        ("osascript", "-e", "output volume of (get volume settings)"),
        ("osascript", "-e", "set volume output volume {}"),
        r"(\d+)",
        muted=(("osascript", "-e", "output muted of (get volume settings)"), "true"),
    )
    return [_pactl("sink", "@DEFAULT_SINK@"), _wpctl("Sink"), _amixer("Master"), on_a_mac]


def gain_dials(device: str | None) -> list[Dial]:
    if device:
        return [_pactl("source", device)] if device in server_devices("input") else []
    is_no_monitor = (("pactl", "get-default-source"), r"\A(?!.*\.monitor$)\S")
    return [_pactl("source", "@DEFAULT_SOURCE@", is_no_monitor), _wpctl("Source"), _amixer("Capture")]


@dataclass(frozen=True)
class Backlight:
    folder: Path

    def read(self) -> int | None:
        with suppress(OSError, ValueError, ZeroDivisionError):
            if os.access(self.folder / "brightness", os.W_OK):
                return round(100 * self._number("brightness") / self._number("max_brightness"))
        return None

    def write(self, percent: int) -> None:
        with suppress(OSError, ValueError):
            # On a dark touch screen, nobody could find the slider again.
            raw = max(1, round(percent / 100 * self._number("max_brightness")))
            (self.folder / "brightness").write_text(str(raw))

    def _number(self, name: str) -> int:
        return int((self.folder / name).read_text())


def backlights(folder: Path) -> list[Dial]:
    return [Backlight(each) for each in (folder, *sorted(folder.glob("*/")))]
