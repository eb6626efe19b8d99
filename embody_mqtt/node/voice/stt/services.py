"""Recognition over HTTP: one row a service."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from embody_mqtt.config import Config
from embody_mqtt.errors import EngineError
from embody_mqtt.node.voice.stt.recogniser import Recogniser, Samples, wav_bytes

if TYPE_CHECKING:
    import httpx

Route = tuple[str | int, ...]

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
# A new TLS connection for each turn of a conversation would cost several round trips.
_KEEP_ALIVE_SECONDS = 120
_LONGEST_CAUSE = 200
_CAUSE_ROUTES: list[Route] = [
    ("error", "message"),
    ("detail", "message"),
    ("detail", 0, "msg"),
    ("detail",),
    ("err_msg",),
    ("message",),
]


@dataclass(frozen=True)
class Service:
    base_url: str
    model: str
    key_variable: str | None
    path: str = "/audio/transcriptions"
    key_header: str = "Authorization"
    key_prefix: str = "Bearer "
    model_field: str = "model"
    language_field: str = "language"
    other_fields: dict[str, str] = field(default_factory=dict)
    # Otherwise the WAV is the whole body, and the fields are the query.
    takes_form: bool = True
    text_route: Route = ("text",)


SERVICES = {
    "openai": Service("https://api.openai.com/v1", "whisper-1", "OPENAI_API_KEY"),
    "groq": Service("https://api.groq.com/openai/v1", "whisper-large-v3-turbo", "GROQ_API_KEY"),
    "elevenlabs": Service(
        "https://api.elevenlabs.io/v1",
        "scribe_v2",
        "ELEVENLABS_API_KEY",
        path="/speech-to-text",
        key_header="xi-api-key",
        key_prefix="",
        model_field="model_id",
        language_field="language_code",
        other_fields={"tag_audio_events": "false"},
    ),
    "deepgram": Service(
        "https://api.deepgram.com/v1",
        "nova-3",
        "DEEPGRAM_API_KEY",
        path="/listen",
        key_prefix="Token ",
        other_fields={"smart_format": "true"},
        takes_form=False,
        text_route=("results", "channels", 0, "alternatives", 0, "transcript"),
    ),
    "voicebox": Service("http://127.0.0.1:17493", "base", None, path="/transcribe"),
}


class WebRecogniser(Recogniser):
    _client: "httpx.Client"

    def __init__(self, config: Config) -> None:
        engine, base_url = config.stt.engine, config.stt.base_url
        self._service = SERVICES[engine]
        self._model = config.stt.model or self._service.model
        self._url = str(base_url or self._service.base_url).rstrip("/") + self._service.path
        self._key = _key(config, self._service)
        is_local = base_url.host in _LOOPBACK if base_url else self._service.key_variable is None
        super().__init__(f"{engine} {self._model}", config, is_local=is_local)

    def _prepare(self) -> None:
        import httpx

        service = self._service
        self._client = httpx.Client(
            headers={service.key_header: service.key_prefix + self._key} if self._key else {},
            timeout=self._settings.timeout,
            limits=httpx.Limits(keepalive_expiry=_KEEP_ALIVE_SECONDS),
            # Speech for this machine must not go round by a proxy.
            trust_env=not self.is_local,
        )

    def _recognise(self, samples: Samples) -> str:
        response = self._post(wav_bytes(samples))
        # Not `is_success`: Voicebox answers 202 while it downloads its model.
        if response.status_code != 200:
            causes = (_text_at(response, route) for route in _CAUSE_ROUTES)
            raise self._failure(
                f"answered {response.status_code}", next(filter(None, causes), response.reason_phrase)
            )
        text = _text_at(response, self._service.text_route)
        if text is None:
            raise self._failure("sent no transcript", f"check that {self._url} is the right address")
        return text

    def _post(self, wav: bytes) -> "httpx.Response":
        import httpx

        service = self._service
        fields = {service.model_field: self._model, service.language_field: self._language}
        fields |= service.other_fields
        try:
            if service.takes_form:
                return self._client.post(
                    self._url, data=fields, files={"file": ("speech.wav", wav, "audio/wav")}
                )
            return self._client.post(
                self._url, params=fields, content=wav, headers={"Content-Type": "audio/wav"}
            )
        except httpx.TimeoutException:
            raise self._failure("timed out", f"no answer in {self._settings.timeout:g} s") from None
        except httpx.HTTPError as error:
            raise self._failure(f"cannot be reached at {self._url}", str(error)) from None

    def _failure(self, what: str, cause: str) -> EngineError:
        # Some services quote the key that they refuse.
        cause = cause.replace(self._key, "***") if self._key else cause
        return EngineError(f"{self.name} {what}: {' '.join(cause.split())[:_LONGEST_CAUSE]}")


def _key(config: Config, service: Service) -> str:
    if config.stt.api_key:
        key = config.stt.api_key.get_secret_value().strip()
    elif config.stt.base_url or not service.key_variable:
        # The key in the environment is for the service itself, and goes to no other server.
        return ""
    else:
        key = os.environ.get(service.key_variable, "").strip()
    if not key:
        raise EngineError(f"{config.stt.engine} needs a key; set {service.key_variable} or stt.api_key")
    if not (key.isascii() and key.isprintable()):
        raise EngineError(f"the key for {config.stt.engine} holds a character that no key has; copy it again")
    return key


def _text_at(response: "httpx.Response", route: Route) -> str | None:
    try:
        found: Any = response.json()
        for step in route:
            found = found[step]
    except (ValueError, LookupError, TypeError):
        return None
    return found if isinstance(found, str) else None
