"""A language model behind an OpenAI-compatible chat API."""

import os
import socket
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from embody_mqtt.brains import chat_messages, chat_replies
from embody_mqtt.brains.brain import Request
from embody_mqtt.brains.chat_model import NAME_A_MODEL, ChatModel
from embody_mqtt.brains.chat_replies import Round, ServiceError
from embody_mqtt.config import Config
from embody_mqtt.config.defaults import default_model
from embody_mqtt.errors import BrainError

if TYPE_CHECKING:
    import httpx


class Preset(NamedTuple):
    base_url: str
    # The environment variable that holds the key.
    key: str | None


PRESETS = {
    "openai": Preset("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "openrouter": Preset("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "groq": Preset("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "anthropic": Preset("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    "gemini-api": Preset("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    "deepseek": Preset("https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
    "xai": Preset("https://api.x.ai/v1", "XAI_API_KEY"),
    "sambanova": Preset("https://api.sambanova.ai/v1", "SAMBANOVA_API_KEY"),
    "ollama": Preset("http://127.0.0.1:11434/v1", None),
}
_POLL_SECONDS = 0.05
_REFUSAL_CHARACTERS = 64_000
_MODELS_SHOWN = 6


def _events(response: "httpx.Response") -> Iterator[str]:
    import httpx
    from httpx_sse import EventSource

    if response.headers.get("Content-Type", "").startswith("application/json"):
        # A server that cannot stream sends its answer whole.
        return iter([response.read().decode(errors="replace")])
    # Some servers end without the blank line that completes their last event.
    completed = httpx.Response(
        200, headers={"Content-Type": "text/event-stream"}, content=chain(response.iter_bytes(), [b"\n\n"])
    )
    return (event.data for event in EventSource(completed).iter_sse())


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


def _usually_reads(name: str, model: str) -> tuple[str, ...]:
    """Only what is sure, since some services drop a part that they cannot read, and say nothing."""
    if name == "openai":
        return ("sound",) if "audio" in model else ("image", "document")
    if name == "openrouter":
        # It makes text of a PDF for a model that reads none.
        return ("image", "document", *(["sound"] if "gemini" in model or "audio" in model else []))
    return ("image", "sound") if name == "gemini-api" and "gemini" in model else ("image",)


class ChatService(ChatModel):
    def __init__(self, name: str, config: Config) -> None:
        settings, preset = config.brain, PRESETS[name]
        self._model = settings.model or default_model("chat", name)
        reads = ("image",) if settings.base_url else _usually_reads(name, self._model or "")
        super().__init__(name, config, reads)
        self._url = (settings.base_url or preset.base_url).rstrip("/")
        # A service's key is never sent to another address.
        self._variable = None if settings.base_url else preset.key
        self._key = (
            settings.api_key.get_secret_value()
            if settings.api_key
            else os.environ.get(self._variable or "", "").strip()
        )

    def check(self) -> None:
        if self._variable and not self._key:
            raise BrainError(f"{self._name} has no key; set {self._variable} or brain.api_key")
        super().check()

    def _try(self, request: Request, earlier: Sequence[Round], this: Round) -> Iterator[str]:
        body = {
            "model": self._model or self._only_model(request),
            "stream": True,
            "messages": chat_messages.messages(self._system(request), request, earlier),
            **chat_messages.offered(self._tools),
        }
        with self._call(request, "POST", "chat/completions", body) as response:
            yield from chat_replies.words(_events(response), this)

    def _only_model(self, request: Request) -> str:
        """Asked each time, since the owner of a local server may load another."""
        try:
            with self._call(request, "GET", "models") as response:
                names = chat_replies.model_names(response.read().decode(errors="replace"))
        except ServiceError as error:
            error.args = (f"did not list its models, so {NAME_A_MODEL}; it {error}",)
            raise
        if len(names) == 1:
            return names[0]
        if not names:
            raise ServiceError(f"lists no models; {NAME_A_MODEL}")
        some = ", ".join(names[:_MODELS_SHOWN])
        raise ServiceError(f"has {len(names)} models; {NAME_A_MODEL}", f"for example {some}")

    @contextmanager
    def _call(
        self, request: Request, method: str, path: str, body: object = None
    ) -> Iterator["httpx.Response"]:
        import httpx

        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        try:
            with (
                _hanging_up(request.stopped) as trace,
                httpx.Client(headers=headers, timeout=self._timeout) as client,
                client.stream(method, f"{self._url}/{path}", json=body, extensions={"trace": trace}) as reply,
            ):
                if not reply.is_success:
                    text = next(reply.iter_text(_REFUSAL_CHARACTERS), "")
                    retry_after = reply.headers.get("Retry-After", "")
                    raise chat_replies.refusal(reply.status_code, reply.reason_phrase, text, retry_after)
                yield reply
        except (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError):
            raise ServiceError("dropped the connection", may_pass=True) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise BrainError(f"cannot reach {self._name} ({type(error).__name__})") from None
