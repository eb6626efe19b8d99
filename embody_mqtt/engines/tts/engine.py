"""What every engine is given, and what it gives."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple, Protocol

import numpy as np

from embody_mqtt.audio.samples import Audio
from embody_mqtt.config.voice import Voice
from embody_mqtt.errors import EngineError


class Choice(NamedTuple):
    """An engine by name. Where `voice` or `model` is None, the engine picks."""

    provider: str
    voice: str | None
    model: str | None
    settings: Voice

    def voice_or_default(self, by_language: Mapping[str, str]) -> str:
        language = self.settings.language
        voice = self.voice or by_language.get(language.partition("-")[0])
        if not voice:
            raise EngineError(f"there is no default voice for {language}; name one in voice.voice_id")
        return voice


class Engine(Protocol):
    """Made from a `Choice`, which may take long. Both that and `speak` raise EngineError."""

    voice: str

    def speak(self, text: str) -> Iterator[Audio]:
        """One sentence, piece by piece, all at one rate. Each room calls it on a thread of its own."""


def from_pcm(chunks: Iterable[bytes], rate: int) -> Iterator[Audio]:
    """16-bit little-endian mono, which a network may cut in the middle of a sample."""
    odd = b""
    for chunk in chunks:
        data = odd + chunk
        count = len(data) // 2
        odd = data[2 * count :]
        yield Audio((np.frombuffer(data, "<i2", count) / 32768).astype(np.float32), rate)
