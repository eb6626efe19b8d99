"""What the port says that it offers."""

from typing import Any

from wyoming.info import (
    AsrModel,
    AsrProgram,
    Attribution,
    HandleModel,
    HandleProgram,
    Info,
    TtsProgram,
    TtsVoice,
)

from embody_mqtt import __version__
from embody_mqtt.config import Config

MAKER = "embody-mqtt"
# Pipelines store the name of the voice, so it stays the same whichever engine speaks.
MODEL = "embody"


def describe(config: Config, *, hears: bool, speaks: bool) -> Info:
    def named(name: str) -> dict[str, Any]:
        return {
            "name": name,
            "description": config.persona.name,
            "attribution": Attribution(MAKER, ""),
            "installed": True,
            "version": __version__,
        }

    program, model = named(config.persona.name), named(MODEL)
    languages = [_tag(config.voice.language)]
    recogniser = AsrProgram(
        **program, models=[AsrModel(**model, languages=languages)], requires_external_vad=False
    )
    voice = TtsProgram(
        **program, voices=[TtsVoice(**model, languages=languages)], supports_synthesize_streaming=True
    )
    # To name no language is to take them all, as an agent does.
    agent = HandleProgram(**program, models=[HandleModel(**model, languages=[])])
    return Info(asr=[recogniser] * hears, tts=[voice] * speaks, handle=[agent])


def _tag(language: str) -> str:
    """As Home Assistant writes it: pt-BR, zh-Hant."""
    first, *rest = language.replace("_", "-").split("-")
    return "-".join([first, *(each.upper() if len(each) == 2 else each.title() for each in rest)])
