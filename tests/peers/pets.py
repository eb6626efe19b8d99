"""A pet in Hermes's format, drawn here because each real one belongs to its maker."""

import json
from math import pi, sin
from pathlib import Path

from PIL import Image, ImageDraw

CELL = (192, 208)
# Each row's name, and how many of its cells are drawn. The rest are empty.
NINE_ROWS = {
    "idle": 6,
    "running-right": 8,
    "running-left": 8,
    "waving": 4,
    "jumping": 5,
    "failed": 8,
    "waiting": 3,
    "running": 6,
    "review": 6,
}
EIGHT_ROWS = {"idle": 6, "waving": 4, "running": 6, "failed": 8, "review": 6, "jumping": 5}
FUR, BELLY, INK, CHEEK, TEAR = "#f59a42", "#fff0d9", "#40251c", "#f9776f", "#7fc4ff"


def _draw_eye(pen, x, y, row, cell):
    if row == "failed":
        pen.line((x - 6, y - 6, x + 6, y + 6), INK, 4)
        pen.line((x - 6, y + 6, x + 6, y - 6), INK, 4)
    elif row in ("jumping", "waving"):
        pen.arc((x - 8, y - 5, x + 8, y + 11), 180, 360, INK, 4)
    elif (row, cell) == ("idle", 5):
        pen.line((x - 7, y, x + 7, y), INK, 4)
    else:
        pen.ellipse((x - 6, y - 8, x + 6, y + 8), INK)
        pen.ellipse((x - 3, y - 5, x + 1, y - 1), "white")
    if row == "review":
        pen.ellipse((x - 16, y - 16, x + 16, y + 16), outline=INK, width=3)


def _draw_cell(row, cell, cells, fur):
    """A fox."""
    picture = Image.new("RGBA", CELL)
    pen = ImageDraw.Draw(picture)
    swing = sin(2 * pi * cell / cells)
    gaze = {"running-right": 10, "running-left": -10, "waiting": 6 * swing}.get(row, 0)
    y = {"jumping": -22 * sin(pi * cell / cells), "failed": 12}.get(row, 2 * swing)
    stride = 9 * swing if row.startswith("running-") else 0

    def blob(x, top, half_width, half_height, colour):
        box = (96 + x - half_width, y + top - half_height, 96 + x + half_width, y + top + half_height)
        pen.ellipse(box, colour, INK, 3)

    blob(46 + 3 * swing, 156, 24, 16, fur)
    blob(0, 154, 38, 34, fur)
    pen.ellipse((76, y + 142, 116, y + 182), BELLY)
    for side in (-1, 1):
        blob(side * 21 + side * stride, 184, 15, 9, BELLY)
        tip = (96 + side * 78, y + 66) if row == "failed" else (96 + side * 52, y + 26)
        pen.polygon([(96 + side * 12, y + 60), tip, (96 + side * 56, y + 90)], fur, INK, 3)
    blob(0, 97, 60, 46, fur)
    pen.ellipse((72 + gaze, y + 103, 120 + gaze, y + 136), BELLY)
    pen.ellipse((91 + gaze, y + 106, 101 + gaze, y + 113), INK)
    mouth = (y + 122, 200, 340) if row == "failed" else (y + 112, 20, 160)
    pen.arc((86 + gaze, mouth[0], 106 + gaze, mouth[0] + 14), *mouth[1:], INK, 3)
    for side in (-1, 1):
        pen.ellipse((88 + side * 42, y + 108, 104 + side * 42, y + 117), CHEEK)
        _draw_eye(pen, 96 + side * 25 + gaze, y + 93, row, cell)
        if row == "jumping" or (row, side) == ("waving", 1):
            blob(side * (68 + 5 * swing), 120, 11, 12, BELLY)
        else:
            blob(side * (9 if row == "waiting" else 33), 154, 10, 11, BELLY)
    if row == "failed":
        pen.ellipse((62, y + 102 + 3 * cell, 71, y + 114 + 3 * cell), TEAR)
    if row == "running":
        pen.rounded_rectangle((58, 146, 134, 194), 6, "#8fa3bf", INK, 3)
        pen.ellipse((90, 164, 102, 176), BELLY)
    return picture


def draw_pet(folder, rows=9, format="webp", name="Fennel", fur=FUR):
    """Writes `pet.json` and a sheet into `folder`, whose name is the pet's slug, and returns the folder."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    layout, columns = (NINE_ROWS, 8) if rows >= 9 else (EIGHT_ROWS, 9)
    sheet = Image.new("RGBA", (columns * CELL[0], rows * CELL[1]))
    for index, (row, cells) in enumerate(layout.items()):
        for cell in range(cells):
            sheet.paste(_draw_cell(row, cell, cells, fur), (cell * CELL[0], index * CELL[1]))
    file = f"spritesheet.{format.lower()}"
    sheet.save(folder / file, lossless=True, method=0, quality=0, compress_level=1)
    about = {"id": folder.name, "displayName": name, "description": "A small fox.", "spritesheetPath": file}
    (folder / "pet.json").write_text(json.dumps(about))
    return folder
