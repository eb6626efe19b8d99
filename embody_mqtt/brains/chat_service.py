"""A language model behind an OpenAI-compatible chat API."""

import json
import os
import re
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from embody_mqtt.agent.wording import SPOKEN_HINT, VOICE_BLOCK_LESSON
from embody_mqtt.brains.brain import Brain, Request
from embody_mqtt.config import Config
from embody_mqtt.errors import BrainError


class Preset(NamedTuple):
    base_url: str
    # The environment variable that holds the key.
    key: str | None
    model: str


PRESETS = {
    "openai": Preset("https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-4o-mini"),
    "openrouter": Preset("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openai/gpt-4o-mini"),
    "groq": Preset("https://api.groq.com/openai/v1", "GROQ_API_KEY", "openai/gpt-oss-20b"),
    "anthropic": Preset("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "claude-haiku-4-5"),
    "gemini-api": Preset(
        "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", "gemini-flash-latest"
    ),
    "deepseek": Preset("https://api.deepseek.com/v1", "DEEPSEEK_API_KEY", "deepseek-chat"),
    "xai": Preset("https://api.x.ai/v1", "XAI_API_KEY", "grok-4"),
    "sambanova": Preset("https://api.sambanova.ai/v1", "SAMBANOVA_API_KEY", "Meta-Llama-3.3-70B-Instruct"),
    "ollama": Preset("http://127.0.0.1:11434/v1", None, "llama3.2"),
}
# In place of the service's own words, which may quote the key.
_MEANINGS = {
    401: "the key was refused",
    403: "the key was refused",
    404: "check the model's name, and brain.base_url",
    429: "too many requests, or no credit left",
}
_POLL_SECONDS = 0.05


def _lines(pieces: Iterable[str]) -> Iterator[str]:
    """httpx would also end a line at U+2028 and its kin, which JSON allows inside a string."""
    rest = ""
    for piece in pieces:
        *whole, rest = re.split(r"[\r\n]", rest + piece)
        yield from whole
    yield rest


@contextmanager
def _hanging_up(stopped: threading.Event) -> Iterator[Callable[[str, dict[str, Any]], None]]:
    """Yields a `trace` for httpx. Only shutting the socket down wakes a thread that waits on it."""
    sockets: list[socket.socket] = []
    done = threading.Event()

    def trace(event: str, details: dict[str, Any]) -> None:
        if event.endswith(".connect_tcp.complete"):
            # A copy, since TLS takes the original over.
            sockets.append(details["return_value"].get_extra_info("socket").dup())

    def watch() -> None:
        while not done.wait(_POLL_SECONDS):
            for each in sockets if stopped.is_set() else ():
                with suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)
        for each in sockets:
            each.close()

    threading.Thread(target=watch, name="embody-hang-up", daemon=True).start()
    try:
        yield trace
    finally:
        done.set()


class ChatService(Brain):
    takes_images = True

    def __init__(self, name: str, config: Config) -> None:
        settings, preset = config.brain, PRESETS[name]
        self._name, self._model = name, settings.model or preset.model
        self._url = f"{(settings.base_url or preset.base_url).rstrip('/')}/chat/completions"
        self._timeout = settings.timeout
        # A service's key is never sent to another address.
        self._variable = None if settings.base_url else preset.key
        self._key = (
            settings.api_key.get_secret_value()
            if settings.api_key
            else os.environ.get(self._variable or "", "").strip()
        )
        prompt = settings.prompt or f"You are {config.persona.name}. {SPOKEN_HINT}"
        self._prompt = f"{prompt} {VOICE_BLOCK_LESSON}" if config.voice.block else prompt

    def check(self) -> None:
        if self._variable and not self._key:
            raise BrainError(f"{self._name} has no key; set {self._variable} or brain.api_key")

    def answer(self, request: Request) -> Iterator[str]:
        import httpx

        body = {"model": self._model, "stream": True, "messages": self._messages(request)}
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        try:
            with (
                _hanging_up(request.stopped) as trace,
                httpx.Client(headers=headers, timeout=self._timeout) as client,
                client.stream("POST", self._url, json=body, extensions={"trace": trace}) as response,
            ):
                if not response.is_success:
                    meaning = _MEANINGS.get(response.status_code, response.reason_phrase.lower())
                    raise BrainError(f"{self._name} answered {response.status_code}: {meaning}")
                yield from self._words(_lines(response.iter_text()))
        except json.JSONDecodeError:
            raise BrainError(f"{self._name} sent a broken piece of its answer") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise BrainError(f"cannot reach {self._name} ({type(error).__name__})") from None

    def _messages(self, request: Request) -> list[dict[str, object]]:
        pictures = [
            {"type": "image_url", "image_url": {"url": f"data:{each.media_type};base64,{each.data}"}}
            for each in request.images
        ]
        content = [{"type": "text", "text": request.text}, *pictures] if pictures else request.text
        return [
            {"role": "system", "content": self._prompt},
            *map(dict, request.history),
            {"role": "user", "content": content},
        ]

    def _words(self, lines: Iterator[str]) -> Iterator[str]:
        has_ended = False
        for data in (line[5:].strip() for line in lines if line.startswith("data:")):
            if data == "[DONE]":
                return
            chunk = json.loads(data)
            if chunk.get("error"):
                raise BrainError(f"{self._name} failed in the middle of its answer")
            for choice in chunk.get("choices") or ():
                has_ended |= bool(choice.get("finish_reason"))
                yield (choice.get("delta") or {}).get("content") or ""
        if not has_ended:
            raise BrainError(f"{self._name} broke its answer off")
