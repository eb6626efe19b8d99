"""The engines that speak through a web service. Each imports its client only when it is chosen."""

import asyncio
import logging
import os
from base64 import b64decode
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np
from pydantic import BaseModel

from embody_mqtt.agent.refusals import cause_in, parsed, safe_to_show, text_at
from embody_mqtt.audio.samples import Audio
from embody_mqtt.config.defaults import COMPATIBLE, default_voices, required_default
from embody_mqtt.engines.openai_names import OPENAI_URL, is_openai, lasting
from embody_mqtt.engines.tts.engine import Choice, from_pcm
from embody_mqtt.engines.tts.visemes import Timeline, spelt_visemes, with_visemes
from embody_mqtt.errors import EngineError

if TYPE_CHECKING:
    from elevenlabs.core import ApiError

log = logging.getLogger(__name__)

_RATE = 24_000
_EDGE_TICKS_A_SECOND = 10_000_000
# The account's own voices come first: default ones end, and those from the library need a paid plan.
_ELEVENLABS_RANKS = {"cloned": 0, "generated": 0, "premade": 2}
_ELEVENLABS_VOICE_FAULTS = {"voice_not_found", "voice_access_denied", "paid_plan_required"}
_MOST_VOICES_TRIED = 4


def _key(choice: Choice, *variables: str) -> str | None:
    """A key that was not written beside a custom address is never sent there."""
    from dotenv import dotenv_values

    if choice.settings.api_key:
        return _sendable(choice.settings.api_key.get_secret_value())
    if choice.settings.base_url:
        return None
    hermes = dotenv_values(Path(os.environ.get("HERMES_HOME") or "~/.hermes").expanduser() / ".env")
    key = next((found for name in variables if (found := os.environ.get(name) or hermes.get(name))), None)
    if not key:
        raise EngineError(f"there is no key; set voice.api_key or {variables[0]}")
    return _sendable(key)


def _sendable(key: str) -> str:
    """The clients' own complaints about a header would quote the key."""
    key = key.strip()
    if not (key.isascii() and key.isprintable()):
        raise EngineError("the key holds a character that no key has; copy it again")
    return key


def _refusal(status: int, body: object, key: str | None) -> EngineError:
    return EngineError(f"the service answered {status}: {safe_to_show(cause_in(body, status), key)}")


class _VoiceRefusedError(EngineError):
    """The account cannot use this voice, though it may use another."""


class ElevenLabs:
    def __init__(self, choice: Choice) -> None:
        self._key = _key(choice, "ELEVENLABS_API_KEY")
        import httpx
        from elevenlabs.client import ElevenLabs as Client

        self._model = choice.model or required_default("tts", "elevenlabs")
        settings = choice.settings
        self._client = Client(
            api_key=self._key or "",
            base_url=settings.base_url,
            httpx_client=httpx.Client(timeout=settings.timeout),
            timeout=settings.timeout,
        )
        self._is_users_choice = bool(choice.voice) and choice.voice == settings.voice_id
        self.voice = choice.voice or self._voice_of_account(set())

    def _voice_of_account(self, refused: set[str]) -> str:
        from elevenlabs.core import ApiError

        try:
            # The oldest first, so that a new voice in the account does not change the persona's.
            voices = self._client.voices.search(
                page_size=100,
                sort="created_at_unix",
                sort_direction="asc",
                request_options={"max_retries": 0},
            ).voices
        except ApiError as error:
            cause = self._refusal(error)
            raise EngineError(
                f"name a voice in voice.voice_id, since none could be listed: {cause}"
            ) from None
        usable = [each for each in voices if each.voice_id not in refused]
        if not usable:
            raise EngineError(
                "the account has no voice that it can use; add one under My Voices at ElevenLabs, "
                "or change voice.provider"
            )
        return str(min(usable, key=lambda each: _ELEVENLABS_RANKS.get(each.category or "", 1)).voice_id)

    def _refusal(self, error: "ApiError") -> EngineError:
        # For a 422 the SDK gives a model in place of the JSON.
        body = error.body.model_dump() if isinstance(error.body, BaseModel) else error.body
        refusal = _refusal(error.status_code or 0, body, self._key)
        codes = {text_at(body, ("detail", field)) for field in ("status", "code")}
        return _VoiceRefusedError(str(refusal)) if codes & _ELEVENLABS_VOICE_FAULTS else refusal

    def speak(self, text: str) -> Iterator[Audio]:
        timeline: Timeline = []
        return with_visemes(from_pcm(self._pcm(text, timeline), _RATE), timeline)

    def _pcm(self, text: str, timeline: Timeline) -> Iterator[bytes]:
        """Hermes's default voice is one that many accounts lack, so only the user's own is never changed."""
        refused: set[str] = set()
        while True:
            # Another room may change it meanwhile.
            voice = self.voice
            try:
                yield from self._stream(voice, text, timeline)
                return
            except _VoiceRefusedError as error:
                refused.add(voice)
                if self._is_users_choice or len(refused) == _MOST_VOICES_TRIED:
                    raise EngineError(f"name another voice in voice.voice_id; {error}") from None
                log.warning("ElevenLabs refuses the voice %s: %s", voice, error)
                self.voice = self._voice_of_account(refused)

    def _stream(self, voice: str, text: str, timeline: Timeline) -> Iterator[bytes]:
        from elevenlabs.core import ApiError

        chunks = self._client.text_to_speech.stream_with_timestamps(
            voice, text=text, model_id=self._model, output_format="pcm_24000"
        )
        try:
            for chunk in chunks:
                if timed := chunk.alignment:
                    starts, ends = timed.character_start_times_seconds, timed.character_end_times_seconds
                    for letter in zip(timed.characters, starts, ends, strict=False):
                        timeline += spelt_visemes(*letter)
                yield b64decode(chunk.audio_base_64 or "")
        except ApiError as error:
            raise self._refusal(error) from None


class OpenAi:
    """OpenAI itself speaks through the Realtime API, and other servers through the Speech API."""

    def __init__(self, choice: Choice) -> None:
        key = self._key = _key(choice, "OPENAI_API_KEY", "VOICE_TOOLS_OPENAI_KEY")
        url, timeout = choice.settings.base_url or OPENAI_URL, choice.settings.timeout
        is_realtime = "realtime" in (choice.model or "")
        if is_openai(choice.settings.base_url):
            # Hermes may bring the model of a server that it uses in OpenAI's place.
            is_usable = is_realtime or choice.model == choice.settings.model
            self._model = lasting("tts", choice.model if is_usable else None)
            self.voice, is_realtime = lasting("voice", choice.voice), True
        else:
            self._model = choice.model or required_default("tts", COMPATIBLE)
            self.voice = choice.voice or required_default("voice", "openai")
        self._pcm: Callable[[str], Iterator[bytes]]
        if is_realtime:
            from embody_mqtt.engines.tts.realtime import Realtime

            self._pcm = Realtime(url, key, self._model, self.voice, timeout).pcm
        else:
            import httpx

            headers = {"Authorization": f"Bearer {key}"} if key else {}
            self._client = httpx.Client(base_url=url, headers=headers, timeout=timeout)
            self._pcm = self._speech

    def speak(self, text: str) -> Iterator[Audio]:
        return from_pcm(self._pcm(text), _RATE)

    def _speech(self, text: str) -> Iterator[bytes]:
        request = {"model": self._model, "voice": self.voice, "input": text, "response_format": "pcm"}
        with self._client.stream("POST", "audio/speech", json=request) as response:
            if not response.is_success:
                raise _refusal(response.status_code, parsed(response.read()), self._key)
            yield from response.iter_bytes()


class Edge:
    def __init__(self, choice: Choice) -> None:
        from edge_tts import Communicate

        self.voice = choice.voice_or_default(default_voices("edge"))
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
