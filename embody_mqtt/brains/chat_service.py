"""A language model behind an OpenAI-compatible chat API."""

import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from embody_mqtt.agent.refusals import safe_to_show
from embody_mqtt.brains import chat_replies
from embody_mqtt.brains.brain import Brain, Request
from embody_mqtt.brains.chat_replies import ServiceError
from embody_mqtt.config import Config
from embody_mqtt.config.defaults import default_model
from embody_mqtt.errors import BrainError
from embody_mqtt.speech.reasoning import without_reasoning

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
# The seconds before each further try, unless the service asks for more.
_PAUSES = (0.5, 1, 2)
# Someone is waiting for the answer, and would rather be told.
_LONGEST_PAUSE = 30
_POLL_SECONDS = 0.05
_REFUSAL_CHARACTERS = 64_000
_MODELS_SHOWN = 6
_NAME_A_MODEL = "name a model with brain.model or --model"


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


class ChatService(Brain):
    takes_images = True

    def __init__(self, name: str, config: Config) -> None:
        settings, preset = config.brain, PRESETS[name]
        self._name, self._model = name, settings.model or default_model("chat", name)
        self._url = (settings.base_url or preset.base_url).rstrip("/")
        self._timeout = settings.timeout
        # A service's key is never sent to another address.
        self._variable = None if settings.base_url else preset.key
        self._key = (
            settings.api_key.get_secret_value()
            if settings.api_key
            else os.environ.get(self._variable or "", "").strip()
        )
        self._prompt = settings.prompt or f"You are {config.persona.name}."

    def check(self) -> None:
        if self._variable and not self._key:
            raise BrainError(f"{self._name} has no key; set {self._variable} or brain.api_key")

    def answer(self, request: Request) -> Iterator[str]:
        pauses, has_spoken = list(_PAUSES), False
        while not request.stopped.is_set():
            try:
                # Filtered here as well as in the runner, since a try that has only reasoned can be repeated.
                for text in without_reasoning(self._try(request)):
                    has_spoken |= bool(text.strip())
                    yield text if has_spoken else ""
                if not has_spoken:
                    raise ServiceError("gave an empty answer")
                return
            except ServiceError as error:
                is_too_late = error.wait > min(_LONGEST_PAUSE, self._timeout)
                if has_spoken or is_too_late or not (error.may_pass and pauses):
                    raise BrainError(self._describe(error)) from None
                request.stopped.wait(max(pauses.pop(0), error.wait))

    def _try(self, request: Request) -> Iterator[str]:
        model = self._model or self._only_model(request)
        body = {"model": model, "stream": True, "messages": self._messages(request)}
        with self._call(request, "POST", "chat/completions", body) as response:
            yield from chat_replies.words(_events(response))

    def _only_model(self, request: Request) -> str:
        """Asked each time, since the owner of a local server may load another."""
        try:
            with self._call(request, "GET", "models") as response:
                names = chat_replies.model_names(response.read().decode(errors="replace"))
        except ServiceError as error:
            error.args = (f"did not list its models, so {_NAME_A_MODEL}; it {error}",)
            raise
        if len(names) == 1:
            return names[0]
        if not names:
            raise ServiceError(f"lists no models; {_NAME_A_MODEL}")
        some = ", ".join(names[:_MODELS_SHOWN])
        raise ServiceError(f"has {len(names)} models; {_NAME_A_MODEL}", f"for example {some}")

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

    def _describe(self, error: ServiceError) -> str:
        quote = safe_to_show(error.quote, self._key)
        wait = f"; try again in {error.wait:.0f} s" if error.wait >= 1 else ""
        return f"{self._name} {error}{wait}" + (f" ({quote})" if quote else "")

    def _messages(self, request: Request) -> list[dict[str, object]]:
        pictures = [
            {"type": "image_url", "image_url": {"url": f"data:{each.media_type};base64,{each.data}"}}
            for each in request.images
        ]
        content = [{"type": "text", "text": request.text}, *pictures] if pictures else request.text
        return [
            {"role": "system", "content": f"{self._prompt}\n\n{request.whereabouts}".strip()},
            # Some services refuse a conversation that holds an empty message.
            *(dict(each) for each in request.history if each.content.strip()),
            {"role": "user", "content": content},
        ]
