from homeassistant.components.media_player import MediaPlayerEntity, MediaPlayerEntityFeature

from . import SlowDevice

PLAYERS = {"Radio": "playing", "Television": "playing", "Turntable": "paused"}


def setup_platform(hass, config, add_entities, discovery_info=None):
    add_entities([Player(hass, name, state=state, volume_level=0.5) for name, state in PLAYERS.items()])


class Player(SlowDevice, MediaPlayerEntity):
    _attr_supported_features = MediaPlayerEntityFeature.VOLUME_SET

    def set_volume_level(self, volume):
        self.obey(volume_level=volume)
