"""Stand-ins for lamps, speakers and a switch. Like real ones, they report late and outlive Home Assistant."""

import json
from pathlib import Path

LAG = 0.1


class SlowDevice:
    _attr_should_poll = False

    def __init__(self, hass, name, **values):
        self._attr_name = name
        self.file = Path(hass.config.path(f"{name}.json"))
        self.values = json.loads(self.file.read_text()) if self.file.exists() else values
        self.show(self.values)

    def show(self, values):
        for key, value in values.items():
            setattr(self, f"_attr_{key}", value)

    def report(self, values):
        self.show(values)
        self.async_write_ha_state()

    def obey(self, **changes):
        self.values = self.values | changes
        self.file.write_text(json.dumps(self.values))
        self.hass.loop.call_soon_threadsafe(self.hass.loop.call_later, LAG, self.report, self.values)
