"""The whole configuration. A feature adds its section here, from a file of its own."""

from pydantic import Field

from embody_mqtt.config.agent import Agent
from embody_mqtt.config.audio import Audio
from embody_mqtt.config.brain import Brain
from embody_mqtt.config.face import Face
from embody_mqtt.config.fields import Section
from embody_mqtt.config.home_assistant import HomeAssistant
from embody_mqtt.config.identity import Node, Persona
from embody_mqtt.config.leds import Leds
from embody_mqtt.config.listening import VoiceInput, Wakeword
from embody_mqtt.config.mqtt import Mqtt
from embody_mqtt.config.route import Route
from embody_mqtt.config.stt import Stt
from embody_mqtt.config.voice import Voice
from embody_mqtt.config.wyoming import Wyoming

# hermes-embodiment's keys that have no effect here. A key leaves this list when it joins the schema.
IGNORED_KEYS = (
    "voice.speak_on",
    "voice.stream.enabled",
    "voice.stream.sample_rate",
    "audio.backend",
    *(f"voice_input.{key}" for key in ("stt_venv", "conversation_id", "webhook")),
    *(
        f"wakeword.{key}"
        for key in (
            "model_path",
            "phrase_label",
            "threshold",
            "trigger_consecutive_windows",
            "inference_interval_seconds",
            "cooldown_seconds",
            "sample_rate",
            "window_seconds",
            "block_seconds",
            "speech_rms_threshold",
            "speech_start_timeout_seconds",
            "speech_silence_duration_seconds",
            "max_command_seconds",
            "min_command_seconds",
            "stt_model",
            "mic_source",
        )
    ),
    "mic",
    "oled",
)


class Config(Section):
    mqtt: Mqtt = Field(default_factory=Mqtt)
    persona: Persona = Field(default_factory=Persona)
    director: bool = True
    node: Node = Field(default_factory=Node)
    face: Face = Field(default_factory=Face)
    agent: Agent = Field(default_factory=Agent)
    voice: Voice = Field(default_factory=Voice)
    audio: Audio = Field(default_factory=Audio)
    voice_input: VoiceInput = Field(default_factory=VoiceInput)
    stt: Stt = Field(default_factory=Stt)
    wakeword: Wakeword = Field(default_factory=Wakeword)
    route: Route = Field(default_factory=Route)
    home_assistant: HomeAssistant = Field(default_factory=HomeAssistant)
    wyoming: Wyoming = Field(default_factory=Wyoming)
    brain: Brain = Field(default_factory=Brain)
    leds: Leds = Field(default_factory=Leds)

    def palette(self) -> dict[str, dict[str, str]]:
        """The colour of each state and each mood, as "#rrggbb"."""
        return {
            "states": {state.value: look.color for state, look in self.leds.states.items()},
            "moods": {mood.value: look.color for mood, look in self.leds.moods.items()},
        }
