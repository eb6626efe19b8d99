"""Draws the README's pictures from the real rig: python -m scripts.draw_face"""

import io
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page

from benchmarks.face import open_rig, put_character

IMAGES = Path(__file__).parent.parent / "docs" / "images"
FRAMES_A_SECOND = 12
SECONDS_A_LOOK = 1
STORY = [
    {"state": "idle"},
    {"state": "listening"},
    {"state": "thinking"},
    {"state": "working"},
    {"state": "waiting"},
    {"state": "speaking"},
    {"state": "idle", "mood": "happy"},
    {"state": "idle", "mood": "loving"},
]


def draw_contact_sheet(page: Page) -> None:
    page.set_viewport_size({"width": 1760, "height": 900})
    page.goto("gallery.html")
    sheet = Image.open(io.BytesIO(page.locator("main[data-ready]").screenshot())).convert("RGB")
    palette = sheet.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3)
    sheet.quantize(palette=palette).save(IMAGES / "contact-sheet.png", optimize=True)


def draw_animation(page: Page) -> None:
    """Both themes side by side. The clock is stepped, so a slow machine gives the same film."""
    page.set_viewport_size({"width": 640, "height": 264})
    page.clock.install(time=0)
    page.clock.pause_at(1)
    put_character(page, "default", "minnie")
    page.evaluate("document.body.style.height = '116vh'")  # No wordmark, so no room for one.
    frames = []
    for look in STORY:
        page.evaluate("look => characters.forEach(each => each.show(look))", look)
        for _ in range(round(SECONDS_A_LOOK * FRAMES_A_SECOND)):
            page.clock.run_for(1000 // FRAMES_A_SECOND)
            frames.append(Image.open(io.BytesIO(page.screenshot())))
    frames[0].save(
        IMAGES / "face.webp",
        save_all=True,
        append_images=frames[1:],
        duration=1000 // FRAMES_A_SECOND,
        quality=60,
    )


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    for draw in (draw_contact_sheet, draw_animation):
        with open_rig() as opened:
            draw(opened)
