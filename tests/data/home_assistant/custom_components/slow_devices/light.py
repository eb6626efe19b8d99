from homeassistant.components.light import ColorMode, LightEntity

from . import SlowDevice


def setup_platform(hass, config, add_entities, discovery_info=None):
    add_entities([Lamp(hass, name, is_on=False) for name in ("Desk lamp", "Floor lamp")])


class Lamp(SlowDevice, LightEntity):
    _attr_color_mode = ColorMode.RGB
    _attr_supported_color_modes = frozenset({ColorMode.RGB})

    @property
    def unique_id(self):
        """Only an entity that has one can be put in an area."""
        return self._attr_name

    def turn_on(self, **changes):
        self.obey(is_on=True, **changes)

    def turn_off(self, **_):
        self.obey(is_on=False)
