"""Pictures in a format and a size that a message can carry."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import PurePosixPath

from PIL import Image, ImageOps

from embody_mqtt.chat.files import ATTACHED_BYTES, IMAGES, File
from embody_mqtt.errors import PayloadError

# Models scale a larger picture down themselves.
_LONGEST_SIDE = 1568


def of_bytes(name: str, content: bytes) -> File:
    """Goes by the content, since servers mislabel pictures. Raises PayloadError."""
    # An agent may save it under its name, and go by the suffix.
    stem = PurePosixPath(name).stem if "/" in name else "picture"
    with _opened(name, content) as image:
        suffix = f".{image.format}".lower()
        if suffix in IMAGES:
            return File(stem + suffix, IMAGES[suffix], content)
        return as_jpeg(stem, ImageOps.exif_transpose(image), _LONGEST_SIDE)


def fitted(files: list[File]) -> list[File]:
    """Makes pictures smaller, the largest first, until one message can carry it all. Raises PayloadError."""
    files = list(files)
    for at, file in sorted(enumerate(files), key=lambda each: -len(each[1].content)):
        if file.media_type in IMAGES.values() and sum(len(each.content) for each in files) > ATTACHED_BYTES:
            with _opened(file.name, file.content) as image:
                small = as_jpeg(PurePosixPath(file.name).stem, ImageOps.exif_transpose(image), _LONGEST_SIDE)
            if len(small.content) < len(file.content):
                files[at] = small
    return files


def as_jpeg(stem: str, image: Image.Image, longest_side: int) -> File:
    image.thumbnail((longest_side, longest_side))
    # JPEG has no transparency, and black would hide dark lines.
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    on_white.convert("RGB").save(content := BytesIO(), "JPEG", quality=85)
    return File(f"{stem}.jpg", "image/jpeg", content.getvalue())


@contextmanager
def _opened(name: str, content: bytes) -> Iterator[Image.Image]:
    try:
        with Image.open(BytesIO(content), formats=("PNG", "JPEG", "GIF", "WEBP")) as image:
            image.load()
            yield image
    except Image.DecompressionBombError:
        raise PayloadError(f"{name}: the picture has too many pixels") from None
    except (OSError, SyntaxError, ValueError):
        raise PayloadError(f"{name}: it is not a whole PNG, JPEG, GIF or WebP picture") from None
