"""Takes the manual's screenshots of the stick's PC build: python -m scripts.draw_companion"""

import json
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from types import SimpleNamespace

from PIL import Image

from embody_mqtt.protocol.vocabulary import Expression
from tests.peers.home_assistant import PASSWORD, guarded_broker
from tests.peers.members import QUICK, agent
from tests.peers.spy import Spy
from tests.peers.stick import ROOT, Stick, build

COLUMNS, CELL = 6, (248, 143)
MOODS = {"happy": "happy", "sad": "sad", "loving": "loving", "shocked": "surprised", "silly": "playful"}


def pictures(screen: str, expressions: list[Expression]) -> Iterator[Image.Image]:
    def shot() -> Image.Image:
        time.sleep(0.3)
        # Of two, the one with more light in it, so that no blink is caught.
        return max(
            (time.sleep(0.1) or stick.picture() for _ in range(3)), key=lambda each: sum(each.tobytes())
        )

    with (
        tempfile.TemporaryDirectory() as folder,
        guarded_broker(Path(folder)) as broker,
        Spy(broker.port, login=("embody", PASSWORD)) as spy,
        Stick(build(screen), broker.port) as stick,
    ):
        with agent(SimpleNamespace(url=broker.url_of("agent")), timing=QUICK) as ours:
            stick.wait_colour("5f9dff")
            for name in expressions:
                spy.send("cmd/state", {"state": "idle", "label": name})
                spy.send("cmd/mood", MOODS.get(name, "neutral"))
                spy.send("cmd/expression", name)
                yield shot()
            spy.send("cmd/expression", "idle")
            spy.send("cmd/mood", "neutral")
            spy.send("cmd/state", {"state": "idle"})
            now = int(time.time())
            stick.set_clock(now)
            for state, left in (("running", 272), ("ringing", 0)):
                ends = datetime.fromtimestamp(now + left, UTC).isoformat(timespec="milliseconds")
                timer = {"id": "t", "kind": "timer", "name": "pasta", "state": state, "ends": ends}
                spy.send("timers", json.dumps([timer]))
                yield shot()
            spy.send("timers", "[]")
            for state, label in (
                ("working", "searching the web…"),
                ("error", "검색 café and a very long line of text"),
            ):
                spy.send("cmd/state", {"state": state, "label": label})
                yield shot()
            for command in ("rm -r ~/site/build && npm run deploy", "rm " + "long/path/" * 16):
                ours.call(partial(ours.questions.approval, command, print, 60))
                yield shot()
                spy.send("cmd/deny", "deny")
        yield shot()


def main() -> None:
    shots = [
        *pictures("plus", list(Expression)),
        *pictures("stickc", [*Expression][:1] + [*Expression][6:11]),
    ]
    sheet = Image.new("RGB", (COLUMNS * CELL[0], -(-len(shots) // COLUMNS) * CELL[1]), "#30343f")
    for place, shot in enumerate(shots):
        column, row = place % COLUMNS, place // COLUMNS
        sheet.paste(
            shot,
            (column * CELL[0] + (CELL[0] - shot.width) // 2, row * CELL[1] + (CELL[1] - shot.height) // 2),
        )
    sheet.save(ROOT / "docs" / "images" / "companion.png", optimize=True)


if __name__ == "__main__":
    main()
