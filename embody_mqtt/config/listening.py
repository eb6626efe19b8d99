"""The `voice_input` and `wakeword` sections: when the microphone is open."""

from pydantic import Field

from embody_mqtt.config.fields import File, Section
from embody_mqtt.protocol.wire import Label


class VoiceInput(Section):
    enabled: bool = True
    # Part of a device's name, or the whole name of a sound server's source. None is the default one.
    mic_source: str | None = None
    max_seconds: float = Field(default=30, ge=1, le=120)
    # A fixed silence that ends a request. None lets the sound and the words decide.
    closing_silence: float | None = Field(default=None, ge=0.2, le=5)
    # Smart Turn's file, or its name on the hub.
    turn_model: str | None = None
    chime: bool = True
    follow_up: bool = True
    # Seconds of listening after every reply, question or not.
    keep_listening: float = Field(default=0, ge=0, le=60)
    # How long to wait for someone to begin.
    wait_seconds: float = Field(default=6, ge=1, le=60)
    echo_cancellation: bool = True
    barge_in: bool = False
    # hermes-embodiment's name for `stt.model`.
    stt_model: str | None = None


class Wakeword(Section):
    enabled: bool = False
    # The JSON file of a microWakeWord model.
    model: File | None = None
    # In place of the model's own.
    cutoff: float | None = Field(default=None, gt=0, lt=1)
    acknowledge: bool = True
    acknowledgement: Label | None = None
    # A phrase with no model is found in transcripts of all that is said in the room.
    send_all_speech: bool = False
