"""The `brain` section: an agent that `embody run` runs itself."""

from typing import Literal

from pydantic import Field

from embody_mqtt.config.fields import Address, File, Secret, Section, Several
from embody_mqtt.protocol.wire import Word


class Brain(Section):
    name: Word[str] | None = None
    model: str | None = None
    base_url: Address | None = None
    api_key: Secret | None = None
    # None is one that tells the model its name, and that it is heard.
    prompt: str | None = None
    history: int = Field(default=20, ge=0, le=1000)
    command: tuple[str, ...] = ()
    # Paseo's agent, or Orca's terminal.
    target: str | None = None
    folder: File | None = None
    # A chat service may write files inside `folder`.
    file_tools: bool = False
    # What a chat service's model takes beside text. None is what embody knows of the model.
    reads: Several[Word[Literal["image", "document", "sound"]]] | None = None
    timeout: float = Field(default=300, gt=0, le=86_400)
