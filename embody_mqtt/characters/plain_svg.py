"""Copies the plain shapes out of a drawing. The copy can run nothing and fetch nothing."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, fromstring, tostring

from embody_mqtt.characters.files import KIB, CharacterError, quoted, read_bytes
from embody_mqtt.characters.rules import rules

_NAMESPACE = "http://www.w3.org/2000/svg"
_SVG = f"{{{_NAMESPACE}}}"
_XLINK_HREF = "{http://www.w3.org/1999/xlink}href"
_OWN_ADDRESS = re.compile(r"""url\(\s*["']?#[\w.:-]+["']?\s*\)""", re.IGNORECASE | re.ASCII)
# A backslash can spell `url(` in disguise.
_ANY_ADDRESS = re.compile(r"\\|url\(", re.IGNORECASE)


def read_drawing(file: Path) -> str:
    """Styles are spread into attributes, and what an editor keeps for itself is left out."""
    limits = rules().limits
    try:
        root = _parse(read_bytes(file, limits.bytes))
        copy = _copy(root, 0)
        copy.attrib |= {"xmlns": _NAMESPACE, "viewBox": _view_box(root)}
    except ValueError as error:
        raise CharacterError(file, str(error)) from None
    if len(list(copy.iter())) - 1 > limits.elements:
        raise CharacterError(file, f"it has more than {limits.elements} elements")
    text = tostring(copy, encoding="unicode")
    if len(text.encode()) > limits.bytes:
        raise CharacterError(file, f"as plain SVG it is larger than {limits.bytes // KIB} KiB")
    return text


def _parse(content: bytes) -> Element:
    try:
        text = content.decode("utf-8-sig")
        # With either, a small file can grow without bounds.
        if "<!ENTITY" in text or "<!ATTLIST" in text:
            raise ValueError("it declares entities or attributes; save it as plain SVG")
        root = fromstring(text.lstrip())
    except UnicodeDecodeError:
        raise ValueError("it is not UTF-8 text; save it as plain SVG") from None
    except ParseError as error:
        raise ValueError(f"it is not valid XML ({error})") from None
    if root.tag != f"{_SVG}svg":
        raise ValueError(f'it is not an SVG drawing, which starts with <svg xmlns="{_NAMESPACE}"')
    return root


def _view_box(root: Element) -> str:
    words = root.get("viewBox", "").replace(",", " ").split()
    try:
        x, y, width, height = map(float, words)
        if width > 0 and height > 0 and math.isfinite(x + y + width + height):
            return " ".join(words)
    except ValueError:
        pass
    raise ValueError('it needs a viewBox, such as "-285 -216 570 412"')


def _copy(element: Element, depth: int) -> Element:
    tag = element.tag.removeprefix(_SVG)
    if depth and tag not in rules().elements:
        raise ValueError(f"<{tag[:60]}> is not allowed; use plain shapes")
    if depth > rules().limits.depth:
        raise ValueError(f"its groups are more than {rules().limits.depth} deep")
    copy = Element(tag)
    for name, value in _settings(element):
        if name.lower().startswith("on"):
            raise ValueError(f"{name[:60]} is not allowed; a character runs no script")
        if name in rules().attributes:
            if _points_outside(name, value):
                raise ValueError(f"{name}={quoted(value)} points outside the drawing")
            copy.set(name, value)
    for child in element:
        if child.tag.startswith(_SVG) and child.tag.removeprefix(_SVG) not in rules().ignored:
            copy.append(_copy(child, depth + 1))
    return copy


def _settings(element: Element) -> Iterator[tuple[str, str]]:
    """The attributes, and then the style's declarations, which win."""
    for name, value in element.items():
        yield "href" if name == _XLINK_HREF else name, value.strip()
    for declaration in element.get("style", "").split(";"):
        name, _, value = declaration.partition(":")
        yield name.strip(), value.strip()


def _points_outside(name: str, value: str) -> bool:
    if name == "href":
        return not value.startswith("#")
    return _ANY_ADDRESS.search(_OWN_ADDRESS.sub("", value)) is not None
