"""The engines that speak through a web service. Each imports its client only when it is chosen."""

import asyncio
import os
from base64 import b64decode
from collections.abc import Iterator
from http import HTTPStatus
from itertools import chain
from pathlib import Path
from typing import cast

import numpy as np

from embody_mqtt.errors import EngineError
from embody_mqtt.node.voice.tts.engine import Audio, Choice, from_pcm
from embody_mqtt.node.voice.tts.visemes import Timeline, spelt_visemes, with_visemes

_RATE = 24_000
_EDGE_TICKS_A_SECOND = 10_000_000
_EDGE_VOICES = {"en": "en-US-AriaNeural", "ko": "ko-KR-SunHiNeural"}
_MEANINGS = {401: "the key is wrong, or its quota is used up", 404: "check the voice and the model"}


def _key(choice: Choice, *variables: str) -> str | None:
    """A key that was not written beside a custom address is never sent there."""
    from dotenv import dotenv_values

    if choice.settings.api_key:
        return choice.settings.api_key.get_secret_value()
    if choice.settings.base_url:
        return None
    hermes = dotenv_values(Path(os.environ.get("HERMES_HOME") or "~/.hermes").expanduser() / ".env")
    key = next((found for name in variables if (found := os.environ.get(name) or hermes.get(name))), None)
    if not key:
        raise EngineError(f"there is no key; set voice.api_key or {variables[0]}")
    return key


def _refusal(status: int) -> EngineError:
    """Without the service's own words, which may quote the key."""
    meaning = _MEANINGS.get(status) or next(
        (each.phrase.lower() for each in HTTPStatus if each == status), ""
    )
    return EngineError(f"the service answered {status}: {meaning}")


class ElevenLabs:
    def __init__(self, choice: Choice) -> None:
        key = _key(choice, "ELEVENLABS_API_KEY")
        import httpx
        from elevenlabs.client import ElevenLabs as Client

        # One of the voices that every account has.
        self.voice, self._model = choice.voice or "pNInz6obpgDQGcFmaJgB", choice.model
        settings = choice.settings
        self._client = Client(
            api_key=key or "",
            base_url=settings.base_url,
            httpx_client=httpx.Client(timeout=settings.timeout),
            timeout=settings.timeout,
        )

    def speak(self, text: str) -> Iterator[Audio]:
        timeline: Timeline = []
        return with_visemes(from_pcm(self._pcm(text, timeline), _RATE), timeline)

    def _pcm(self, text: str, timeline: Timeline) -> Iterator[bytes]:
        from elevenlabs.core import ApiError

        chunks = self._client.text_to_speech.stream_with_timestamps(
            self.voice, text=text, model_id=self._model, output_format="pcm_24000"
        )
        try:
            for chunk in chunks:
                if timed := chunk.alignment:
                    starts, ends = timed.character_start_times_seconds, timed.character_end_times_seconds
                    for letter in zip(timed.characters, starts, ends, strict=False):
                        timeline += spelt_visemes(*letter)
                yield b64decode(chunk.audio_base_64 or "")
        except ApiError as error:
            raise _refusal(error.status_code or 0) from None


class OpenAi:
    def __init__(self, choice: Choice) -> None:
        key = _key(choice, "OPENAI_API_KEY", "VOICE_TOOLS_OPENAI_KEY")
        import httpx

        self.voice, self._model = choice.voice or "alloy", choice.model or "gpt-4o-mini-tts"
        self._client = httpx.Client(
            base_url=choice.settings.base_url or "https://api.openai.com/v1",
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=choice.settings.timeout,
        )

    def speak(self, text: str) -> Iterator[Audio]:
        request = {"model": self._model, "voice": self.voice, "input": text, "response_format": "pcm"}
        with self._client.stream("POST", "audio/speech", json=request) as response:
            if not response.is_success:
                raise _refusal(response.status_code)
            yield from from_pcm(response.iter_bytes(), _RATE)


class Edge:
    def __init__(self, choice: Choice) -> None:
        from edge_tts import Communicate

        self.voice = choice.voice_or_default(_EDGE_VOICES)
        self._communicate = Communicate

    def speak(self, text: str) -> Iterator[Audio]:
        timeline: Timeline = []
        return with_visemes(self._decoded(self._mp3(text, timeline)), timeline)

    def _decoded(self, mp3: Iterator[bytes]) -> Iterator[Audio]:
        import av

        decoder = cast(av.AudioCodecContext, av.CodecContext.create("mp3float", "r"))
        # The empty chunk at the end flushes the last frame.
        for chunk in chain(mp3, [b""]):
            for packet in decoder.parse(chunk):
                for frame in decoder.decode(packet):
                    yield Audio(frame.to_ndarray()[0].astype(np.float32), frame.sample_rate)

    def _mp3(self, text: str, timeline: Timeline) -> Iterator[bytes]:
        """The library's own blocking stream hangs for ever on an error."""
        stream = self._communicate(text, self.voice, boundary="WordBoundary").stream()

        async def next_chunk() -> bytes | None:
            async for message in stream:
                if message["type"] == "audio":
                    return message["data"]
                start, seconds = (
                    each / _EDGE_TICKS_A_SECOND for each in (message["offset"], message["duration"])
                )
                timeline.extend(spelt_visemes(message["text"], start, start + seconds))
            return None

        with asyncio.Runner() as runner:
            while (chunk := runner.run(next_chunk())) is not None:
                yield chunk
