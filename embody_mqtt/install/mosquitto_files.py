"""The text of Mosquitto's configuration and ACL, made from the ones that the package ships."""

import re
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Self

from embody_mqtt.config.mqtt import PLAIN_PORT, TLS_PORT

SYSTEM_FOLDER = Path("/etc/mosquitto")
_LOOPBACK = "127.0.0.1"
_OWN_RULES = "# Rules of your own go below this line"


@dataclass(frozen=True)
class Listeners:
    """Where Mosquitto listens. With a certificate, the plain port serves this machine alone."""

    port: int = PLAIN_PORT
    bind: str | None = None
    tls_port: int = TLS_PORT
    cert: Path | None = None
    key: Path | None = None

    @classmethod
    def found_in(cls, conf: str) -> Self:
        """The reverse of `lines`."""
        listeners = re.findall(r"(?m)^listener (\d+) *(\S*)", conf)
        if not listeners:
            return cls()
        (port, _), (public_port, bind) = listeners[0], listeners[-1]
        tls = {name: Path(path) for name, path in re.findall(r"(?m)^(cert|key)file (.+)", conf)}
        return cls(int(port), bind or None, int(public_port) if tls else TLS_PORT, **tls)

    def lines(self) -> str:
        public = f"listener {self.public_port} {self.bind or ''}".rstrip()
        if not self.cert:
            return public
        return f"listener {self.port} {_LOOPBACK}\n\n{public}\ncertfile {self.cert}\nkeyfile {self.key}"

    @property
    def public_port(self) -> int:
        return self.tls_port if self.cert else self.port

    @property
    def address(self) -> str | None:
        """The one address that other devices can reach, or None for all of this machine's."""
        return None if self.bind in ("0.0.0.0", "::") else self.bind

    @property
    def local_host(self) -> str:
        return _LOOPBACK if self.cert else self.address or _LOOPBACK


def conf_text(folder: Path, listeners: Listeners) -> str:
    settings = _shipped("embody.conf").removesuffix(f"{Listeners().lines()}\n")
    return settings.replace(str(SYSTEM_FOLDER), str(folder)) + f"{listeners.lines()}\n"


def acl_text(root: str, discovery_prefix: str, earlier: str) -> str:
    own_rules = earlier.partition(_OWN_RULES)[2].partition("\n")[2]
    ours = {"embody": root, "homeassistant": discovery_prefix}
    return re.sub(r" (embody|homeassistant)/", lambda top: f" {ours[top[1]]}/", _shipped("acl")) + own_rules


def _shipped(name: str) -> str:
    return files("embody_mqtt_mosquitto").joinpath(name).read_text(encoding="utf-8")
