"""Takes the manual's screenshots of real Home Assistant: python -m scripts.draw_dashboard"""

import tempfile
import time
from pathlib import Path

from tests.peers.dashboard import open_dashboard
from tests.peers.home_assistant import ROOT, open_house

IMAGES = ROOT / "docs" / "images"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, open_house(Path(folder)) as house:
        house.spy.send("cmd/state", {"state": "working", "tool": "web_search", "label": "searching the web…"})
        with open_dashboard(house.ha, "minnie") as page:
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
