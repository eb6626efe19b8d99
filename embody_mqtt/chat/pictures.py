"""Pictures in a format and a size that a message can carry."""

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
    try:
        with Image.open(BytesIO(content), formats=("PNG", "JPEG", "GIF", "WEBP")) as image:
            image.load()
            suffix = f".{image.format}".lower()
            if suffix in IMAGES and len(content) <= ATTACHED_BYTES:
                return File(stem + suffix, IMAGES[suffix], content)
            return as_jpeg(stem, ImageOps.exif_transpose(image), _LONGEST_SIDE)
    except Image.DecompressionBombError:
        raise PayloadError(f"{name}: the picture has too many pixels") from None
    except (OSError, SyntaxError, ValueError):
        raise PayloadError(f"{name}: it is not a whole PNG, JPEG, GIF or WebP picture") from None


def as_jpeg(stem: str, image: Image.Image, longest_side: int) -> File:
    image.thumbnail((longest_side, longest_side))
    # JPEG has no transparency, and black would hide dark lines.
    on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    on_white.convert("RGB").save(content := BytesIO(), "JPEG", quality=85)
    return File(f"{stem}.jpg", "image/jpeg", content.getvalue())
