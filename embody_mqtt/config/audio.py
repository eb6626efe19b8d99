"""The `audio` section: which speaker."""

from embody_mqtt.config.fields import Section


class Audio(Section):
    # Part of a device's name, or the whole name of a sound server's sink. None is the default one.
    device: str | None = None
