"""The `face` section: the relay and the page that it serves."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from embody_mqtt.config.fields import File, Secret, Section, Several, beside_the_file
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.wire import Seconds, Word

ACTIVE_PET = "pet"
PET_PREFIX = "pet:"


def _checked_site(site: str) -> str:
    """It goes into a header, where a space or a semicolon would start another rule."""
    if not re.fullmatch(r"\*|(https?://)?[a-z0-9*.-]+(:[0-9*]+)?/?", site):
        raise ValueError("write each as a site, such as http://homeassistant.local:8123")
    return site.rstrip("/")


class Kiosk(Section):
    enabled: bool = False
    user_data_dir: Path = Path("~/.embody-kiosk")
    # Another browser's command line. `{url}` stands for the face's link, which otherwise comes last.
    command: str | None = None


class Face(Section):
    enabled: bool = True
    host: str = "127.0.0.1"
    port: int = Field(default=8830, ge=0, le=65535)
    # A character's name, `pet`, `pet:SLUG`, or the path of a folder or of a theme file.
    theme: str = "default"
    # The folder of the user's own characters, if it is not `characters` beside the configuration.
    characters: File | None = None
    mood_hold: Seconds = 8.0
    captions: bool = False
    # How many turns of the conversation are kept.
    history: int = Field(default=200, ge=0, le=10_000)
    view_only: bool = False
    token: Secret | None = None
    # False keeps the other users and programs of this machine from using our broker login.
    trust_loopback: bool = True
    allowed_hosts: Several[Word[str]] = ()
    frame_ancestors: Several[Word[Annotated[str, AfterValidator(_checked_site)]]] = ()
    # Serve HTTPS with a certificate of our own making, unless `cert_file` names one.
    https: bool = False
    cert_file: File | None = None
    key_file: File | None = None
    kiosk: Kiosk = Field(default_factory=Kiosk)

    @field_validator("theme")
    @classmethod
    def _name_or_path(cls, theme: str, info: ValidationInfo) -> str:
        theme = theme.strip()
        if pet := re.fullmatch(rf"{PET_PREFIX}\s*(.*)", theme, re.IGNORECASE):
            if not re.fullmatch(r"\w[\w .-]{0,127}", pet[1]):
                raise ValueError("write the name of the pet's folder after pet:, as in pet:boba")
            return PET_PREFIX + pet[1].lower()
        if re.fullmatch(limits.ID_PATTERN, theme):
            return theme.lower()
        if not theme.isprintable() or not ("/" in theme or theme.lower().endswith(".json")):
            raise ValueError("write a character's name, pet, pet:SLUG, or a path such as ./my-character")
        return str(beside_the_file(Path(theme), info).absolute())

    @property
    def serves_https(self) -> bool:
        return self.https or self.cert_file is not None

    @property
    def theme_path(self) -> Path | None:
        return Path(self.theme) if Path(self.theme).is_absolute() else None

    @property
    def theme_file(self) -> Path | None:
        return self.theme_path if self.theme.lower().endswith(".json") else None

    @property
    def theme_name(self) -> str:
        return self.theme_file.stem if self.theme_file else Path(self.theme).name
