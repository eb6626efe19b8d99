"""The `route` section: which steps a heard sentence passes through."""

from embody_mqtt.config.fields import Section


class Route(Section):
    question: bool = True
    everyday: bool = True
    home: bool = True
    agent: bool = True
