"""The `home_assistant` section, read by whichever member directs."""

from embody_mqtt.config.fields import Section, TopicId


class HomeAssistant(Section):
    enabled: bool = True
    discovery_prefix: TopicId = "homeassistant"
    # Off by default, because Home Assistant's history would keep every reply.
    last_reply: bool = False
