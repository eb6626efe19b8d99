from embody_mqtt.cli.options import ConfigPath, load
from embody_mqtt.cli.terminal import until_stopped, wait_for_ever


def kiosk(config_path: ConfigPath = None) -> None:
    """Show the face full screen in Chromium, as soon as `embody run` serves it."""
    with until_stopped():
        from embody_mqtt.relay.kiosk import Kiosk

        with Kiosk(load(config_path)):
            wait_for_ever()
