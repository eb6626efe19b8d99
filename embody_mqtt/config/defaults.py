"""Every default model and voice, with the day on which it was checked and what it was checked against.

A check means that the source has the name and gives no end for it. No paid service was called.
A service with no row has no lasting default: ElevenLabs's voice comes from the account's own list.
"""

from typing import NamedTuple


class Default(NamedTuple):
    # "chat", "stt", "tts" and "turn" are models; "voice" is a voice.
    kind: str
    service: str
    name: str
    checked: str
    source: str
    # None serves every language.
    language: str | None = None


# Another server with OpenAI's older API. It takes OpenAI's names for its own models, whatever OpenAI ends.
COMPATIBLE = "openai-compatible"

DEFAULTS = (
    Default("chat", "openai", "gpt-6-luna", "2026-12-27", "openai 3.76.1, litellm 1.115.1"),
    Default("chat", "openrouter", "openai/gpt-6-luna", "2026-12-27", "other projects' links to OpenRouter"),
    Default("chat", "groq", "openai/gpt-oss-20b", "2026-12-27", "groq 1.7.0, litellm 1.115.1"),
    Default("chat", "anthropic", "claude-haiku-5-5", "2026-12-27", "anthropic 2.25.0, litellm 1.115.1"),
    Default("chat", "gemini-api", "gemini-flash-latest", "2026-12-27", "litellm 1.115.1"),
    Default("chat", "deepseek", "deepseek-flash", "2026-12-27", "litellm 1.115.1"),
    Default("chat", "xai", "grok-4.7", "2026-12-27", "litellm 1.115.1"),
    Default("chat", "sambanova", "Meta-Llama-3.3-70B-Instruct", "2026-12-27", "litellm 1.115.1"),
    Default("chat", "ollama", "llama3.2", "2026-12-27", "other projects' links to Ollama's library"),
    Default("stt", "whisper", "base", "2026-12-27", "faster-whisper's list of sizes"),
    Default("stt", "voicebox", "base", "2026-12-27", "Voicebox's source"),
    Default("stt", "openai", "gpt-transcribe", "2026-12-27", "openai 3.76.1, litellm 1.115.1"),
    Default("stt", COMPATIBLE, "whisper-1", "2026-12-27", "the aliases of compatible servers"),
    Default("stt", "groq", "whisper-large-v3-turbo", "2026-12-27", "groq 1.7.0, litellm 1.115.1"),
    Default("stt", "elevenlabs", "scribe_v2", "2026-12-27", "elevenlabs 2.85.0, litellm 1.115.1"),
    Default("stt", "deepgram", "nova-3", "2026-12-27", "deepgram-sdk 7.17.0, litellm 1.115.1"),
    Default("tts", "elevenlabs", "eleven_flash_v2_5", "2026-12-27", "elevenlabs 2.85.0, litellm 1.115.1"),
    Default("tts", "openai", "gpt-realtime-2.1-mini", "2026-12-27", "openai 3.76.1, litellm 1.115.1"),
    Default("tts", COMPATIBLE, "gpt-4o-mini-tts", "2026-12-27", "the aliases of compatible servers"),
    Default("tts", "kokoro", "onnx-community/Kokoro-82M-v1.0-ONNX", "2026-12-29", "kokoro-js 1.2.1"),
    Default("turn", "smart-turn", "pipecat-ai/smart-turn-v3", "2026-12-27", "pipecat-ai 1.19.0's file name"),
    Default("voice", "openai", "alloy", "2026-12-27", "openai 3.76.1"),
    Default("voice", "edge", "en-US-AriaNeural", "2026-12-27", "Hermes 0.19.0's default", "en"),
    Default("voice", "edge", "ko-KR-SunHiNeural", "2026-12-27", "other projects' lists of voices", "ko"),
    Default("voice", "kokoro", "af_heart", "2026-12-29", "kokoro-js 1.2.1", "en"),
    Default("voice", "kokoro", "ef_dora", "2026-12-29", "kokoro-js 1.2.1", "es"),
    Default("voice", "kokoro", "ff_siwis", "2026-12-29", "kokoro-js 1.2.1", "fr"),
    Default("voice", "kokoro", "hf_alpha", "2026-12-29", "kokoro-js 1.2.1", "hi"),
    Default("voice", "kokoro", "if_sara", "2026-12-29", "kokoro-js 1.2.1", "it"),
    Default("voice", "kokoro", "pf_dora", "2026-12-29", "kokoro-js 1.2.1", "pt"),
    Default("voice", "piper", "en_US-ljspeech-medium", "2026-12-27", "Piper's VOICES.md", "en"),
    Default("voice", "piper", "de_DE-thorsten-medium", "2026-12-27", "Piper's VOICES.md", "de"),
    Default("voice", "piper", "es_ES-davefx-medium", "2026-12-27", "other projects' links to it", "es"),
    Default("voice", "piper", "fr_FR-siwis-medium", "2026-12-27", "other projects' links to it", "fr"),
)

# What OpenAI has ended or will end, by the starts of the names (openai 3.76.1).
_ENDING_AT_OPENAI = (
    "tts-1",
    "whisper-1",
    "gpt-4o",
    "gpt-realtime-mini",
    "gpt-realtime-2025",
)
# The last three are voices that only the Speech API has.
_ENDING_NAMES_AT_OPENAI = ("gpt-realtime", "gpt-realtime-2", "fable", "nova", "onyx")


def default_model(kind: str, service: str) -> str | None:
    """None where no lasting default exists, so that the user has to name a model."""
    return next((each.name for each in DEFAULTS if (each.kind, each.service) == (kind, service)), None)


def required_default(kind: str, service: str) -> str:
    """For a service that is known to have a row."""
    return {(each.kind, each.service): each.name for each in DEFAULTS}[kind, service]


def default_voices(service: str) -> dict[str, str]:
    """By language."""
    return {each.language: each.name for each in DEFAULTS if each.service == service and each.language}


def ends_at_openai(name: str) -> bool:
    """Of a voice, or a model that speaks or listens."""
    return name in _ENDING_NAMES_AT_OPENAI or name.startswith(_ENDING_AT_OPENAI)


def takes_language_list(model: str) -> bool:
    """Such a model takes `languages`, and must not get `language` too."""
    return "gpt-transcribe" in model
