"""The `voice_input` and `wakeword` sections: when the microphone is open."""

import re
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from embody_mqtt.config.fields import File, Section, beside_the_file
from embody_mqtt.protocol.wire import Label, Word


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

    @field_validator("turn_model")
    @classmethod
    def _file_or_name(cls, given: str | None, info: ValidationInfo) -> str | None:
        if given and given.endswith(".onnx"):
            return str(beside_the_file(Path(given), info))
        if given and not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", given):
            raise ValueError("name a file that ends in .onnx, or a model on the hub, as owner/name")
        return given


class Wakeword(Section):
    enabled: bool = False
    # Whose bundled models are used.
    engine: Word[Literal["microwakeword", "openwakeword"]] = "microwakeword"
    # The JSON file of a microWakeWord model, or the .tflite or .onnx file of an openWakeWord model.
    model: File | None = None
    # In place of the model's own.
    cutoff: float | None = Field(default=None, gt=0, lt=1)
    acknowledge: bool = True
    acknowledgement: Label | None = None
    # A phrase with no model is found in transcripts of all that is said in the room.
    send_all_speech: bool = False
