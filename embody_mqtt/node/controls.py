"""A node's dials and its mute switch. What it publishes is what it has read back."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Self

from embody_mqtt.bus.loop import guarded
from embody_mqtt.node.dials import Dial, Mixer, backlights, gain_dials, volume_dials
from embody_mqtt.node.node import Node
from embody_mqtt.node.power import offer_power_off
from embody_mqtt.node.saved import SavedSettings
from embody_mqtt.protocol.node import SetBrightness, SetMicGain, SetMute, SetVolume
from embody_mqtt.protocol.vocabulary import Ability

# How soon a change made elsewhere, or a sound server that starts after us, is noticed.
_POLL_SECONDS = 10
_DEVICES = {Ability.VOLUME: "speaker", Ability.MIC_GAIN: "microphone"}


class _SoftwareGain:
    """Where there is no mixer, as on most HDMI outputs, the voice scales its own samples."""

    def __init__(self, node: Node, ability: Ability, user: Ability) -> None:
        self._node, self._ability, self._user = node, ability, user

    def read(self) -> int | None:
        return round(100 * self._node.gain[self._ability]) if self._user in self._node.abilities else None

    def write(self, percent: int) -> None:
        self._node.gain[self._ability] = percent / 100


class Controls:
    """Mixers and disks can block, so it has its own thread. Only the newest wish for a dial counts.

    A room on another device has no hardware here: this machine's mixer, screen and power are not its own.
    """

    def __init__(self, node: Node, saved: SavedSettings, *, has_hardware: bool = True) -> None:
        self._node, self._saved = node, saved
        config = node.config
        self._candidates: dict[Ability, Callable[[], list[Dial]]] = {
            Ability.VOLUME: lambda: [
                *(volume_dials(config.audio.device) if has_hardware else ()),
                _SoftwareGain(node, Ability.VOLUME, Ability.SPEAK),
            ],
            Ability.MIC_GAIN: lambda: [
                *(gain_dials(config.voice_input.mic_source) if has_hardware else ()),
                _SoftwareGain(node, Ability.MIC_GAIN, Ability.LISTEN),
            ],
            Ability.BRIGHTNESS: lambda: backlights(config.node.backlight) if has_hardware else [],
        }
        self._dials: dict[Ability, Dial] = {}
        self._wishes: dict[Ability, int] = {}
        self._system_muted: tuple[str, ...] = ()
        self._has_work = threading.Event()
        self._is_closed = False
        self._thread = threading.Thread(target=self._run, name="embody-controls", daemon=True)
        # Before the microphone can open.
        node.settings = node.settings.model_copy(update={"mute": bool(saved.settings.mute)})
        self._power = offer_power_off(node) if has_hardware else None
        node.on_command(SetMute, self._on_mute)
        for kind in (SetVolume, SetMicGain, SetBrightness):
            node.on_command(kind, partial(self._on_level, kind.needs))
        node.member.when_members_change.append(self._has_work.set)

    def __enter__(self) -> Self:
        self._attend()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_closed = True
        self._has_work.set()
        self._thread.join(0.5)

    def describe(self) -> str:
        return ", ".join([*self._dials, *filter(None, [self._power])]) or "none found"

    def _on_mute(self, command: SetMute) -> None:
        self._node.set(mute=command.mute)
        self._has_work.set()

    def _on_level(self, ability: Ability, command: SetVolume | SetMicGain | SetBrightness) -> None:
        self._wishes[ability] = round(command.value)
        self._has_work.set()

    def _run(self) -> None:
        is_last = False
        while not is_last:
            self._has_work.wait(_POLL_SECONDS)
            self._has_work.clear()
            # One more pass after the close, so that a mute at the last moment is saved.
            is_last = self._is_closed
            guarded(self._attend)

    def _attend(self) -> None:
        if bool(self._node.settings.mute) != bool(self._saved.settings.mute):
            self._saved.save(mute=self._node.settings.mute)
        for ability in sorted(self._candidates, key=lambda each: each not in self._wishes):
            value = self._turn(ability, self._wishes.pop(ability, None))
            self._node.set(**{ability: value})
            self._node.offer(ability, value is not None)
        muted = tuple(device for ability, device in _DEVICES.items() if self._is_muted(ability))
        if muted != self._system_muted:
            self._system_muted = muted
            self._node.member.update(system_muted=muted)

    def _is_muted(self, ability: Ability) -> bool:
        """The system's own switch is only read: whoever set it may rely on it."""
        dial = self._dials.get(ability)
        return isinstance(dial, Mixer) and dial.is_muted()

    def _turn(self, ability: Ability, wish: int | None) -> int | None:
        """Returns the dial's real value, or None if the machine has none."""
        kept: int | None = getattr(self._saved.settings, ability)
        dial = self._dials.get(ability)
        # A sound server that starts after us has the real dial.
        if dial is None or (isinstance(dial, _SoftwareGain) and wish is None):
            found = next((each for each in self._candidates[ability]() if each.read() is not None), None)
            if type(found) is not type(dial):
                self._node.gain[ability] = 1.0
                wish = kept if wish is None else wish
            if found is None:
                self._dials.pop(ability, None)
                return None
            dial = self._dials[ability] = found
        if wish is not None:
            dial.write(wish)
        value = dial.read()
        if value is None:
            del self._dials[ability]
        elif wish is not None or kept is not None:
            # A dial that nobody has turned through us is left to the system.
            self._saved.save(**{ability: value})
        return value
