"""The `wyoming` section: the port on which Home Assistant's Assist finds the persona."""

from typing import Annotated

from pydantic import Field

from embody_mqtt.config.fields import Section, Several


class Wyoming(Section):
    enabled: bool = False
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 10830
    allow: Several[str] = ()
