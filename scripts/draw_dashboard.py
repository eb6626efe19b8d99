"""Takes the manual's screenshots of real Home Assistant: python -m scripts.draw_dashboard"""

import tempfile
import time
from pathlib import Path

import yaml

from embody_mqtt.node.node import Node
from embody_mqtt.protocol.report import Rank
from embody_mqtt.protocol.vocabulary import Ability
from tests.peers.brokers import free_port
from tests.peers.dashboard import open_page
from tests.peers.embody import embody
from tests.peers.home_assistant import ROOT, open_house
from tests.peers.members import member

IMAGES = ROOT / "docs" / "images"
ANSWER = "Not today. It stays dry until Thursday evening, so the washing can go out."


def install(house, folder: Path) -> None:
    config = folder / "config.yaml"
    config.write_text(yaml.safe_dump(house.sections | {"wyoming": {"port": free_port()}}))
    own = {"HASS_TOKEN": house.ha.token, "XDG_STATE_HOME": str(folder), "HERMES_HOME": str(folder / "hermes")}
    command = ("install", "home-assistant", "--url", house.ha.url, "--config", config)
    embody(*command, url=house.url("embody"), env=own).check_returncode()


def kitchen(house) -> Node:
    sections = house.sections | {"node": {"id": "kitchen", "name": "the kitchen"}}
    node = Node(member(house.url("node"), Rank.NEVER, config=sections))
    node.set(volume=70, mute=False, listening=False, speaking=False)
    for ability in (Ability.SPEAK, Ability.VOLUME, Ability.MUTE, Ability.LISTEN):
        node.offer(ability)
    return node


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, open_house(Path(folder)) as house, kitchen(house).member:
        house.ha.wait("number.minnie_kitchen_volume", "70")
        install(house, Path(folder))
        house.ha.call("text.set_value", entity_id="text.minnie_ask_box", value="Will it rain?")
        _, reply = house.agent.started.get(timeout=30)
        house.agent.call(lambda: reply.finish(ANSWER))
        house.ha.wait("sensor.minnie_answer", "answered")
        house.spy.send("cmd/state", {"state": "working", "tool": "web_search", "label": "searching the web…"})
        with open_page(house.ha, "embody-minnie") as page:
            page.get_by_text("Night mode").wait_for()
            time.sleep(3)
            page.screenshot(path=IMAGES / "home-assistant.png")
            device = next(
                each for each in house.ha.ws("config/device_registry/list") if each["name"] == "Minnie"
            )
            page.set_viewport_size({"width": 1400, "height": 800})
            page.goto(f"{house.ha.url}/config/devices/device/{device['id']}")
            page.get_by_text("Night mode").first.wait_for()
            time.sleep(3)
            page.screenshot(path=IMAGES / "home-assistant-device.png")


if __name__ == "__main__":
    main()
