"""The `stt` section: how speech becomes text."""

from pydantic import Field, HttpUrl, field_validator

from embody_mqtt.config.fields import Secret, Section
from embody_mqtt.protocol.wire import Word


class Stt(Section):
    engine: Word[str] = "whisper"
    # None is the engine's own default.
    model: str | None = None
    threads: int | None = Field(default=None, ge=1, le=64)
    base_url: HttpUrl | None = None
    api_key: Secret | None = None
    timeout: float = Field(default=20, gt=0, le=600)

    @field_validator("base_url")
    @classmethod
    def _check_no_login(cls, url: HttpUrl) -> HttpUrl:
        # The address is shown in errors and by `embody config show`.
        if url.username or url.password or url.query:
            raise ValueError("leave out the login and the query; a key goes in stt.api_key")
        return url
