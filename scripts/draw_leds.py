"""Draws each look of the LEDs over time: python -m scripts.draw_leds"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from embody_mqtt.config import Config
from embody_mqtt.node.leds.frames import GAMMA, Scene
from embody_mqtt.node.leds.looks import pick
from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.protocol.node import FOLLOW_PERSONA, Level, LightState
from embody_mqtt.protocol.vocabulary import Mood, State

SECONDS, WIDTH, PIXEL, GAP = 4, 400, 4, 30
LEDS = Config().leds
# Syllables, with a pause.
TALK = [abs(np.sin(step / 4)) * (step % 90 < 70) for step in range(SECONDS * 50)]


def scene_of(
    snapshot: Snapshot | None,
    *,
    effect: str = FOLLOW_PERSONA,
    is_muted: bool = False,
    is_ringing: bool = False,
    time_left: float | None = None,
) -> Scene:
    pattern = pick(
        LEDS,
        snapshot,
        LightState(effect=effect),
        is_muted=is_muted,
        is_night=bool(snapshot and snapshot.sleep),
        is_ringing=is_ringing,
        time_left=time_left,
    )
    is_speaking = bool(snapshot and snapshot.state is State.SPEAKING)
    return (
        Scene(LEDS.count).showing(pattern, -1, is_speaking=is_speaking).hearing(Level(mouth=tuple(TALK)), 0)
    )


def steady(scene: Scene) -> Callable[[float], Scene]:
    return lambda _: scene


def picture_of(scene_at: Callable[[float], Scene]) -> Image.Image:
    columns = []
    for now in np.linspace(0, SECONDS, WIDTH, endpoint=False).tolist():
        heard = scene_at(now).hearing(Level(rms=0.2 * TALK[int(now * 50)] ** 3), now)
        columns.append(np.frombuffer(heard.frame(now), np.uint8).reshape(-1, 3))
    shown = (np.stack(columns, axis=1) / 255) ** (1 / GAMMA) * 255
    return Image.fromarray(shown.astype(np.uint8).repeat(PIXEL, axis=0))


def main() -> None:
    idle = Snapshot(state=State.IDLE)
    scenes = {state.value: scene_of(Snapshot(state=state, sleep=state is State.SLEEPING)) for state in State}
    scenes |= {
        "lost": scene_of(None),
        "muted": scene_of(idle, is_muted=True),
        "a mood at rest, and a touch": replace(
            scene_of(Snapshot(state=State.IDLE, mood=Mood.LOVING)), touched_at=0
        ),
        "the rainbow effect, set by hand": scene_of(idle, effect="rainbow"),
        "a timer rings": scene_of(idle, is_ringing=True),
    }
    pictures = {name: picture_of(steady(scene)) for name, scene in scenes.items()}
    pictures["a timer runs down"] = picture_of(lambda now: scene_of(idle, time_left=1 - now / SECONDS))
    row = LEDS.count * PIXEL + GAP
    sheet = Image.new("RGB", (3 * (WIDTH + GAP) + GAP, len(pictures) // 3 * row + GAP), "#11141c")
    for place, (name, picture) in enumerate(pictures.items()):
        left, top = GAP + place % 3 * (WIDTH + GAP), GAP + place // 3 * row
        sheet.paste(picture, (left, top))
        ImageDraw.Draw(sheet).text((left, top - 20), name, "#e6e9f2", ImageFont.load_default(15))
    sheet.save(Path(__file__).parents[1] / "docs" / "images" / "leds.png", optimize=True)


if __name__ == "__main__":
    main()
