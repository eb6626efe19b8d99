"""The `voice_input` and `wakeword` sections: when the microphone is open."""

from pydantic import Field

from embody_mqtt.config.fields import Section


class VoiceInput(Section):
    enabled: bool = True
    # Part of a device's name, or the whole name of a sound server's source. None is the default one.
    mic_source: str | None = None
    max_seconds: float = Field(default=30, ge=1, le=120)
    # hermes-embodiment's name for `stt.model`.
    stt_model: str | None = None


class Wakeword(Section):
    enabled: bool = False
