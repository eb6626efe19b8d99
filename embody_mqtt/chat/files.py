"""Files that go with a message: read, converted, and fitted into an ask."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path, PurePath
from typing import BinaryIO, NamedTuple

from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.commands import Ask, Attachment

TEXT = "text/plain"
PDF = "application/pdf"
IMAGES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
}
_CONVERTERS = {
    ".pdf": "PdfConverter",
    ".docx": "DocxConverter",
    ".pptx": "PptxConverter",
    ".xlsx": "XlsxConverter",
}
_FILE_BYTES = 50_000_000
# Base64 spends four bytes on three.
ATTACHED_BYTES = limits.MEDIA_BYTES // 4 * 3


class File(NamedTuple):
    name: str
    media_type: str
    content: bytes


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """Raises PayloadError, as does everything here."""
    try:
        # Reading a pipe or a device might never end.
        if path.exists() and not path.is_file():
            raise PayloadError(f"{path}: it is not a file")
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise PayloadError(f"{path}: cannot read it ({error.strerror})") from None


def read_bytes(path: Path) -> bytes:
    with opened(path) as file:
        if path.stat().st_size > _FILE_BYTES:
            raise PayloadError(f"{path}: it is larger than {_FILE_BYTES // 10**6} MB")
        return file.read()


def read_any(path: Path) -> File:
    return read_image(path) if path.suffix.lower() in IMAGES else read_text(path)


def read_image(path: Path) -> File:
    if path.suffix.lower() not in IMAGES:
        raise PayloadError(f"{path}: an image's name must end in one of {', '.join(IMAGES)}")
    return File(name_of(path), IMAGES[path.suffix.lower()], read_bytes(path))


def read_text(path: Path) -> File:
    content, suffix = read_bytes(path), path.suffix.lower()
    text = converted(str(path), suffix, content) if suffix in _CONVERTERS else _decoded(path, content)
    return of_text(name_of(path), text)


def of_text(name: str, text: str) -> File:
    if not text.strip():
        raise PayloadError(f"{name}: there is no text in it")
    return File(name, TEXT, text.encode(errors="replace"))


def check_room(files: list[File]) -> None:
    if len(files) > limits.ATTACHMENTS:
        raise PayloadError(f"{files[-1].name}: a message takes {limits.ATTACHMENTS} files at most")
    if sum(len(each.content) for each in files) > ATTACHED_BYTES:
        raise PayloadError(f"{files[-1].name}: a message takes {ATTACHED_BYTES / 10**6} MB of files at most")


def compose(text: str, files: list[File], *, speak: bool) -> Ask:
    """Text goes into the prompt where it fits, because not every brain takes attachments."""
    attachments = []
    for file in files:
        if file.media_type == TEXT:
            longer = f'{text}\n\n<file name="{file.name}">\n{file.content.decode().rstrip()}\n</file>'
            if len(longer.encode()) <= limits.TEXT_BYTES:
                text = longer
                continue
        # An agent may go by the name, and the text of a PDF is no longer a PDF.
        name = PurePath(file.name.replace("/", "-"))
        stem, suffix = (
            (name.name.removesuffix(".txt"), ".txt") if file.media_type == TEXT else (name.stem, name.suffix)
        )
        short = stem[: limits.LABEL_CHARACTERS - len(suffix)] + suffix
        data = b64encode(file.content).decode()
        attachments.append(Attachment(name=short, media_type=file.media_type, data=data))
    return Ask.of({"text": text, "speak": speak, "attachments": attachments})


def name_of(path: Path) -> str:
    return path.name.encode(errors="replace").decode()


def _decoded(path: Path, content: bytes) -> str:
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise PayloadError(f"{path}: it is neither UTF-8 text nor one of {', '.join(_CONVERTERS)}")
    return text


def converted(name: str, suffix: str, content: bytes) -> str:
    """A document or a web page, as Markdown."""
    try:
        from markitdown import StreamInfo, converters
    except ImportError:
        raise PayloadError(f"{name}: to read PDF, Office and HTML, install the extra `documents`") from None
    # Left to choose, markitdown would pass a damaged document off as plain text.
    converter = getattr(converters, {**_CONVERTERS, ".html": "HtmlConverter"}[suffix])()
    try:
        return str(converter.convert(BytesIO(content), StreamInfo(extension=suffix)).markdown)
    except Exception as error:  # Each format's library has errors of its own.
        raise PayloadError(f"{name}: cannot convert it ({' '.join(str(error).split())})") from None
