"""The `mqtt` section: which broker, and how to log in."""

import re
from dataclasses import dataclass, replace
from typing import Self
from urllib.parse import unquote

from pydantic import SecretStr, field_serializer, field_validator, model_validator

from embody_mqtt.config.fields import File, Secret, Section

EMBEDDED_PORT = 18830
PLAIN_PORT = 1883
TLS_PORT = 8883

# Not urlsplit: it cuts a password at `#`, `/` or `?`. Here the login runs to the last `@`.
_URL = re.compile(
    r"(?:(?P<scheme>\w+)://)?"
    r"(?:(?P<username>[^:]*)(?::(?P<password>.*))?@)?"
    r"(?:\[(?P<ipv6>[0-9A-Fa-f:.]+)\]|(?P<host>[\w-]{1,63}(?:\.[\w-]{1,63})*\.?))"
    r"(?::(?P<port>[0-9]{1,9}))?/?"
)


@dataclass(frozen=True, repr=False)
class Endpoint:
    """A broker and a login. As text it is the address alone, so it is safe to log."""

    host: str
    port: int
    tls: bool = False
    username: str | None = None
    password: str | None = None

    @classmethod
    def parse(cls, url: str) -> Self:
        """Raises ValueError, whose message holds no part of the URL."""
        parts = _URL.fullmatch(url.strip())
        if not parts:
            raise ValueError("write it as mqtt://host, or in full as mqtt://user:password@host:1883")
        scheme = (parts["scheme"] or "mqtt").lower()
        if scheme not in ("mqtt", "mqtts"):
            raise ValueError("start it with mqtt://, or with mqtts:// for TLS")
        tls = scheme == "mqtts"
        port = int(parts["port"] or (TLS_PORT if tls else PLAIN_PORT))
        if not 0 < port < 65536:
            raise ValueError("use a port from 1 to 65535")
        username, password = (unquote(parts[name] or "") or None for name in ("username", "password"))
        return cls(parts["host"] or parts["ipv6"], port, tls, username, password)

    def __repr__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"


class Mqtt(Section):
    url: Secret | None = None
    root: str = "embody"
    username: str | None = None
    password: Secret | None = None
    ca_file: File | None = None
    cert_file: File | None = None
    key_file: File | None = None

    @property
    def embedded(self) -> bool:
        return self.url is None

    @property
    def endpoint(self) -> Endpoint:
        named = (
            Endpoint.parse(self.url.get_secret_value()) if self.url else Endpoint("127.0.0.1", EMBEDDED_PORT)
        )
        password = self.password.get_secret_value() if self.password else None
        return replace(named, username=named.username or self.username, password=named.password or password)

    @field_validator("url")
    @classmethod
    def _check_url(cls, url: SecretStr) -> SecretStr:
        Endpoint.parse(url.get_secret_value())
        return url

    @field_validator("root")
    @classmethod
    def _check_root(cls, root: str) -> str:
        root = root.strip("/")
        if not re.fullmatch(r"[\w.-]+(/[\w.-]+)*", root):
            raise ValueError("use letters, digits, _, - and dots, with / between levels, as in home/embody")
        return root

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        endpoint = self.endpoint
        if endpoint.password and not endpoint.username:
            raise ValueError("there is a password but no user; set mqtt.username")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs its certificate; set mqtt.cert_file")
        if (self.ca_file or self.cert_file) and not endpoint.tls:
            raise ValueError("a certificate is set but TLS is off; start mqtt.url with mqtts://")
        return self

    @field_serializer("url", when_used="json-unless-none")
    def _url_without_password(self, url: SecretStr) -> str:
        named = Endpoint.parse(url.get_secret_value())
        login = (named.username or "") + (f":{url}" if named.password else "")
        return str(named).replace("://", f"://{login}@") if login else str(named)
