"""The `voice` section: what is spoken, and by which engine."""

from pydantic import Field

from embody_mqtt.config.defaults import required_default
from embody_mqtt.config.fields import Address, Secret, Section, Several, TopicId
from embody_mqtt.protocol.wire import Word


class Stream(Section):
    model_id: str = required_default("tts", "elevenlabs")


class Voice(Section):
    enabled: bool = True
    # The persona's language, for speaking and for listening.
    language: Word[str] = "en"
    provider: Word[str] | None = None
    voice_id: str | None = None
    stream: Stream = Field(default_factory=Stream)
    # The model of an engine other than ElevenLabs.
    model: str | None = None
    # For the chosen engine alone, never for a fallback.
    base_url: Address | None = None
    api_key: Secret | None = None
    # Offline ones, so that words reach only a service that the user chose.
    fallback: Several[Word[str]] = ("piper", "system")
    # Seconds without sound after which an engine counts as stalled.
    timeout: float = Field(default=5, gt=0, le=120)
    # Read on the agent's machine: whose words may reach the house.
    speak_platforms: Several[Word[str]] = ("embody", "cli")
    # Speak only a reply's closing <<<VOICE … VOICE>>> block.
    block: bool = False
    # Say briefly what the agent is doing while it works.
    progress: bool = True
    # Where speech that names no node goes.
    default_node: TopicId | None = None
