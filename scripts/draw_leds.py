"""Draws each look of the LEDs over time: python -m scripts.draw_leds"""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from embody_mqtt.config import Config
from embody_mqtt.node.leds.frames import GAMMA, Scene
from embody_mqtt.node.leds.looks import pick
from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.protocol.node import Level, LightState
from embody_mqtt.protocol.vocabulary import Mood, State

SECONDS, WIDTH, PIXEL, GAP = 4, 400, 4, 30
LEDS = Config().leds
# Syllables, with a pause.
TALK = [abs(np.sin(step / 4)) * (step % 90 < 70) for step in range(SECONDS * 50)]


def scene_of(snapshot: Snapshot | None, *, is_muted: bool = False) -> Scene:
    pattern = pick(
        LEDS, snapshot, LightState(), is_muted=is_muted, is_night=bool(snapshot and snapshot.sleep)
    )
    is_speaking = bool(snapshot and snapshot.state is State.SPEAKING)
    return (
        Scene(LEDS.count).showing(pattern, -1, is_speaking=is_speaking).hearing(Level(mouth=tuple(TALK)), 0)
    )


def picture_of(scene: Scene) -> Image.Image:
    columns = []
    for now in np.linspace(0, SECONDS, WIDTH, endpoint=False).tolist():
        heard = scene.hearing(Level(rms=0.2 * TALK[int(now * 50)] ** 3), now)
        columns.append(np.frombuffer(heard.frame(now), np.uint8).reshape(-1, 3))
    shown = (np.stack(columns, axis=1) / 255) ** (1 / GAMMA) * 255
    return Image.fromarray(shown.astype(np.uint8).repeat(PIXEL, axis=0))


def main() -> None:
    scenes = {state.value: scene_of(Snapshot(state=state, sleep=state is State.SLEEPING)) for state in State}
    scenes |= {
        "lost": scene_of(None),
        "muted": scene_of(Snapshot(state=State.IDLE), is_muted=True),
        "a mood at rest, and a touch": replace(
            scene_of(Snapshot(state=State.IDLE, mood=Mood.LOVING)), touched_at=0
        ),
    }
    row = LEDS.count * PIXEL + GAP
    sheet = Image.new("RGB", (3 * (WIDTH + GAP) + GAP, len(scenes) // 3 * row + GAP), "#11141c")
    for place, (name, scene) in enumerate(scenes.items()):
        left, top = GAP + place % 3 * (WIDTH + GAP), GAP + place // 3 * row
        sheet.paste(picture_of(scene), (left, top))
        ImageDraw.Draw(sheet).text((left, top - 20), name, "#e6e9f2", ImageFont.load_default(15))
    sheet.save(Path(__file__).parents[1] / "docs" / "images" / "leds.png", optimize=True)


if __name__ == "__main__":
    main()
