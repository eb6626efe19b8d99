from homeassistant.components.switch import SwitchEntity

from . import SlowDevice


def setup_platform(hass, config, add_entities, discovery_info=None):
    add_entities([Switch(hass, "Hall mute", is_on=False)])


class Switch(SlowDevice, SwitchEntity):
    def turn_on(self, **_):
        self.obey(is_on=True)

    def turn_off(self, **_):
        self.obey(is_on=False)
