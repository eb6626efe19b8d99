"""Lets the person pick another speaker or microphone."""

from contextlib import suppress

from embody_mqtt.errors import AudioError
from embody_mqtt.node.programs import server_devices
from embody_mqtt.setup.config_file import ConfigFile
from embody_mqtt.setup.dialogue import Dialogue
from embody_mqtt.transports.sound_card.devices import Kind, list_devices

_ROLES = {"output": ("speaker", "audio", "device"), "input": ("microphone", "voice_input", "mic_source")}


def choose_another(dialogue: Dialogue, file: ConfigFile, kind: Kind) -> bool:
    """Returns whether to try again."""
    noun, section, key = _ROLES[kind]
    names: list[str] = []
    with suppress(AudioError):
        # A sound server holds the cards, so its names are the ones that work. A monitor is no microphone.
        names = [each for each in server_devices(kind) if not each.endswith(".monitor")] or list_devices(kind)
    options = ["No, go on", f"Yes, with the same {noun}", *(f"Yes, with {name}" for name in names)]
    index = dialogue.choose("Try again?", options)
    if index > 1:
        file.set(is_secret=False, **{section: {key: names[index - 2]}})
    return index > 0
