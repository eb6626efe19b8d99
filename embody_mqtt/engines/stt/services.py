"""Recognition over HTTP: one row a service."""

import os
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from embody_mqtt.agent.refusals import Route, cause_in, parsed, safe_to_show, text_at
from embody_mqtt.audio.samples import Samples
from embody_mqtt.config import Config
from embody_mqtt.config.defaults import COMPATIBLE, required_default, takes_language_list
from embody_mqtt.engines.openai_names import OPENAI_URL, is_openai, lasting
from embody_mqtt.engines.stt.recogniser import Recogniser, wav_bytes
from embody_mqtt.errors import EngineError

if TYPE_CHECKING:
    import httpx

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
# A new TLS connection for each turn of a conversation would cost several round trips.
_KEEP_ALIVE_SECONDS = 120


@dataclass(frozen=True)
class Service:
    base_url: str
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
    "openai": Service(OPENAI_URL, "OPENAI_API_KEY"),
    "groq": Service("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "elevenlabs": Service(
        "https://api.elevenlabs.io/v1",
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
        "DEEPGRAM_API_KEY",
        path="/listen",
        key_prefix="Token ",
        other_fields={"smart_format": "true"},
        takes_form=False,
        text_route=("results", "channels", 0, "alternatives", 0, "transcript"),
    ),
    "voicebox": Service("http://127.0.0.1:17493", None, path="/transcribe"),
}


class WebRecogniser(Recogniser):
    _client: "httpx.Client"

    def __init__(self, config: Config) -> None:
        engine, base_url = config.stt.engine, config.stt.base_url
        self._service = SERVICES[engine]
        self._model = _model(config)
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
        body, status = parsed(response.content), response.status_code
        # Not `is_success`: Voicebox answers 202 while it downloads its model.
        if status != 200:
            raise self._failure(f"answered {status}", cause_in(body, status))
        text = text_at(body, self._service.text_route)
        if text is None:
            raise self._failure("sent no transcript", f"check that {self._url} is the right address")
        return text

    def _post(self, wav: bytes) -> "httpx.Response":
        import httpx

        service = self._service
        language_field = "languages[]" if takes_language_list(self._model) else service.language_field
        fields = {service.model_field: self._model, language_field: self._language}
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
        return EngineError(f"{self.name} {what}: {safe_to_show(cause, self._key)}")


def _model(config: Config) -> str:
    stt = config.stt
    if stt.engine != "openai":
        return stt.model or required_default("stt", stt.engine)
    if is_openai(str(stt.base_url or "")):
        return lasting("stt", stt.model)
    return stt.model or required_default("stt", COMPATIBLE)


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
