"""The `home_assistant` section: how the persona shows there, and where home commands go."""

import os

from pydantic import Field, SecretStr, field_validator

from embody_mqtt.config.fields import Address, Secret, Section, TopicId


def _whole_url(given: str) -> str:
    """Let `homeassistant.local:8123` stand for the address, as a browser does."""
    url = given.strip().rstrip("/")
    return url if "://" in url else f"http://{url}"


def _url_of_hermes() -> str | None:
    given = os.environ.get("HASS_URL", "").strip()
    return _whole_url(given) if given else None


def _token_of_hermes() -> SecretStr | None:
    given = os.environ.get("HASS_TOKEN", "").strip()
    return SecretStr(given) if given else None


class HomeAssistant(Section):
    enabled: bool = True
    discovery_prefix: TopicId = "homeassistant"
    # Off by default, because Home Assistant's history would keep every reply.
    last_reply: bool = False
    url: Address | None = Field(default_factory=_url_of_hermes)
    token: Secret | None = Field(default_factory=_token_of_hermes)

    @field_validator("url")
    @classmethod
    def _is_http(cls, given: str) -> str:
        url = _whole_url(given)
        if not url.lower().startswith(("http://", "https://")):
            raise ValueError("write an address such as http://homeassistant.local:8123")
        return url
