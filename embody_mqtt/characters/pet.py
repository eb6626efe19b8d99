"""A pet, as Hermes and Codex keep one: a folder with `pet.json` and a sheet of cells."""

import io
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from embody_mqtt.characters.files import KIB, CharacterError, inside, read_bytes, read_object, shown_name
from embody_mqtt.characters.pet_rows import OF_MOOD, OF_STATE, Strip, strips

if TYPE_CHECKING:
    from PIL.Image import Image

CELL = (192, 208)
MOST_CELLS_A_SIDE = 16
SHEET_BYTES = 16 * KIB * KIB
PET_FILE = "pet.json"
_USUAL_SHEETS = ("spritesheet.webp", "spritesheet.png", "sprite.webp", "sprite.png")
# Hermes too takes a cell with no stronger alpha for empty.
_FAINT = 8
_SHAPE = f"a sheet is a grid of {CELL[0]}x{CELL[1]} cells, at most {MOST_CELLS_A_SIDE} each way"
# A picker asks for every preview at once, and a decoded sheet takes up to 40 MB.
_decoding = threading.Lock()


class _Survey(NamedTuple):
    cells: tuple[int, ...]
    preview: bytes


@dataclass(frozen=True)
class Pet:
    """Its pixels are decoded only when they are needed, which may raise CharacterError."""

    id: str
    name: str
    sheet: Path
    media_type: str
    columns: int
    rows: int
    # Tells a sheet from the one that it replaced.
    stamp: tuple[int, int] = field(repr=False)

    @property
    def states(self) -> dict[str, Strip]:
        return strips(OF_STATE, self._survey().cells)

    @property
    def moods(self) -> dict[str, Strip]:
        return strips(OF_MOOD, self._survey().cells)

    def preview(self) -> bytes:
        """The first idle cell, as a PNG."""
        return self._survey().preview

    def check(self) -> None:
        self._survey()

    def image(self) -> "Image":
        with _opened(self.sheet) as image:
            return image.convert("RGBA")

    def for_the_face(self, sheet_address: str) -> dict[str, Any]:
        return {
            "kind": "pet",
            "name": self.name,
            "sheet": sheet_address,
            "cell": CELL,
            "columns": self.columns,
            "rows": self.rows,
            "states": {state: strip._asdict() for state, strip in self.states.items()},
            "moods": {mood: strip._asdict() for mood, strip in self.moods.items()},
        }

    def _survey(self) -> _Survey:
        with _decoding:
            return _survey(self)


def cell_box(row: int, column: int) -> tuple[int, int, int, int]:
    width, height = CELL
    return column * width, row * height, (column + 1) * width, (row + 1) * height


def is_pet(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in (PET_FILE, *_USUAL_SHEETS))


def read_pet(character_id: str, folder: Path) -> Pet:
    described_in = folder / PET_FILE
    about = read_object(inside(folder, PET_FILE, folder)) if os.path.lexists(described_in) else {}
    sheet = _find_sheet(folder, str(about.get("spritesheetPath") or "").strip())
    with _opened(sheet) as image:
        found = sheet.stat()
        return Pet(
            id=character_id,
            name=shown_name(about.get("displayName"), folder.name),
            sheet=sheet,
            media_type=f"image/{image.format}".lower(),
            columns=image.width // CELL[0],
            rows=image.height // CELL[1],
            stamp=(found.st_mtime_ns, found.st_size),
        )


def _find_sheet(folder: Path, declared: str) -> Path:
    """Hermes saves a download under a usual name, whatever `pet.json` declares."""
    names = list(dict.fromkeys(filter(None, (declared, *_USUAL_SHEETS))))
    for name in names:
        if os.path.lexists(sheet := inside(folder, name, folder / PET_FILE)):
            return sheet
    raise CharacterError(folder / names[0][:255], "the pet's sheet is missing")


@contextmanager
def _opened(sheet: Path) -> Iterator["Image"]:
    """The size is checked before a pixel is decoded."""
    from PIL import Image, UnidentifiedImageError

    content = io.BytesIO(read_bytes(sheet, SHEET_BYTES))
    try:
        with Image.open(content, formats=("PNG", "WEBP")) as image:
            sides = zip(image.size, CELL, strict=True)
            if any(side % cell or side > cell * MOST_CELLS_A_SIDE for side, cell in sides):
                raise CharacterError(sheet, f"it is {image.width}x{image.height} pixels, but {_SHAPE}")
            if getattr(image, "is_animated", False):
                raise CharacterError(sheet, f"it is an animation, but {_SHAPE}")
            yield image
    except UnidentifiedImageError:
        raise CharacterError(sheet, "it is not a PNG or WebP picture") from None
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise CharacterError(sheet, f"it has too many pixels; {_SHAPE}") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise CharacterError(sheet, f"the picture is damaged ({error})") from None


@lru_cache(maxsize=256)
def _survey(pet: Pet) -> _Survey:
    image = pet.image()
    ink = image.getchannel("A").point(lambda alpha: 255 * (alpha > _FAINT))

    def drawn_cells(row: int) -> int:
        boxes = (cell_box(row, column) for column in range(pet.columns))
        return len(list(takewhile(lambda box: ink.crop(box).getbbox(), boxes)))

    cells = tuple(map(drawn_cells, range(pet.rows)))
    if not cells[0]:
        raise CharacterError(pet.sheet, "its first cell is empty, but the top row must show the idle pet")
    image.crop(cell_box(0, 0)).save(preview := io.BytesIO(), "PNG")
    return _Survey(cells, preview.getvalue())
