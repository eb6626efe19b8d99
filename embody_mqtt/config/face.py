"""The `face` section: the relay and the page that it serves."""

from pydantic import Field

from embody_mqtt.config.fields import Secret, Section, Several, TopicId
from embody_mqtt.protocol.wire import Seconds, Word


class Face(Section):
    enabled: bool = True
    host: str = "127.0.0.1"
    port: int = Field(default=8830, ge=0, le=65535)
    theme: Word[TopicId] = "default"
    mood_hold: Seconds = 8.0
    token: Secret | None = None
    allowed_hosts: Several[Word[str]] = ()
