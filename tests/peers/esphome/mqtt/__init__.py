"""ESPHome's `mqtt` component does not build for a PC. This one takes its place there, over libmosquitto."""

import esphome.codegen as cg
import esphome.config_validation as cv

_NAMESPACE = cg.esphome_ns.namespace("mqtt")
_LOGIN = ("broker", "username", "password")
CONFIG_SCHEMA = cv.Schema(
    {cv.GenerateID(): cv.declare_id(_NAMESPACE.class_("HostClient", cg.Component))}, extra=cv.ALLOW_EXTRA
)


async def to_code(config):
    await cg.register_component(cg.new_Pvariable(config["id"], *(config[key] for key in _LOGIN)), config)
    cg.add_build_flag("-lmosquitto")


async def register_mqtt_component(_entity, _config):
    """The stick publishes no entity."""


def __getattr__(name):
    """Each kind of entity names its MQTT class when it is imported."""
    if not name.startswith("MQTT"):
        raise AttributeError(name)
    return _NAMESPACE.class_("Unpublished")
