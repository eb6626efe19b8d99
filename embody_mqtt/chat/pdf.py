"""Some pages of a PDF, as a document or as text."""

import re
from io import BytesIO
from pathlib import Path

from embody_mqtt.chat import files
from embody_mqtt.chat.files import File
from embody_mqtt.errors import PayloadError


def page_numbers(written: str, count: int) -> list[int]:
    """Reads "1,3:5", where a range includes both ends. No pages means all. Raises PayloadError."""
    numbers: dict[int, None] = {}
    for part in (written.strip() or ":").split(","):
        match = re.fullmatch(r"([0-9]{0,9})\s*([:-]?)\s*([0-9]{0,9})", part.strip())
        if not match or not match[0] or (match[3] and not match[2]):
            raise PayloadError(f"cannot read the pages {written!r}; write them as in 1,3:5")
        first = int(match[1] or 1)
        last = int(match[3] or count) if match[2] else first
        for number in (first, last):
            if not 1 <= number <= count:
                raise PayloadError(f"there is no page {number}; the pages are 1 to {count}")
        if first > last:
            raise PayloadError(f"the pages {match[0]} run backwards")
        numbers |= dict.fromkeys(range(first, last + 1))
    return list(numbers)


def read_pages(path: Path, pages: str, *, document_bytes: int) -> File:
    """A document if that fits in `document_bytes`, and otherwise its text. Raises PayloadError."""
    content, name = files.read_bytes(path), files.name_of(path)
    try:
        from pypdfium2 import PdfDocument, PdfiumError
    except ImportError:
        raise PayloadError(f"{path}: to read PDF files, install the extra `documents`") from None
    try:
        with PdfDocument(content) as whole, PdfDocument.new() as cut:
            numbers = page_numbers(pages, len(whole))
            if document_bytes:
                cut.import_pages(whole, [number - 1 for number in numbers])
                cut.save(document := BytesIO())
                if len(document.getvalue()) <= document_bytes:
                    return File(name, files.PDF, document.getvalue())
            texts = {number: whole[number - 1].get_textpage().get_text_bounded() for number in numbers}
    except PdfiumError as error:
        raise PayloadError(f"{path}: cannot open it as a PDF ({error})") from None
    except PayloadError as error:
        raise PayloadError(f"{path}: {error}") from None
    if not any(text.strip() for text in texts.values()):
        cause = "are too large to go as a document" if document_bytes else "the agent reads no documents"
        raise PayloadError(f"{path}: these pages have no text, and {cause}")
    text = "\n\n".join(f"Page {number}:\n{text.strip()}" for number, text in texts.items())
    return files.of_text(name, text.replace("\r\n", "\n"))
