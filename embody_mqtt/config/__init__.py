"""Configuration: the schema, its defaults, and loading."""

from embody_mqtt.config.folders import cache_folder, chosen_config_path, default_config_path, state_folder
from embody_mqtt.config.loading import load_config
from embody_mqtt.config.mqtt import Endpoint
from embody_mqtt.config.schema import Config

__all__ = [
    "Config",
    "Endpoint",
    "cache_folder",
    "chosen_config_path",
    "default_config_path",
    "load_config",
    "state_folder",
]
