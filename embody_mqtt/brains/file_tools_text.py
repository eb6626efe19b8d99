"""Changes to the text of a file. Each keeps its byte order mark, its line ends and all its other lines."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# The line ends that Markdown knows. `str.splitlines` knows more.
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_FRONT_MATTER = re.compile(r"---[ \t]*\r?\n(?=\S).*?^(?:---|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.S | re.M)
_BOM = "\ufeff"


class EditError(Exception):
    """Its text is for the model, which may try again or tell the user."""


class _Section(NamedTuple):
    # Of the headings above it, and last its own.
    titles: tuple[str, ...]
    level: int
    # Its own lines, which end at the next heading of any level.
    start: int
    end: int


def appended(text: str, content: str) -> str:
    return _ended(text, text) + _as_lines(content, text)


def prepended(text: str, content: str) -> str:
    head, body = _split_head(text)
    return _ended(head, text) + _as_lines(content, text) + body


def has_section(text: str, heading: str) -> bool:
    return _find(_LINE.findall(_split_head(text)[1]), heading) is not None


def with_section(text: str, heading: str, content: str, *, keeps_old: bool) -> str:
    """Subsections stay, since the model has not seen them. A missing section is added at the end."""
    head, body = _split_head(text)
    lines, blank = _LINE.findall(body), _line_end(text)
    new = _as_lines(_without_heading(content, heading), text)
    section = _find(lines, heading)
    if section is None:
        if " > " in heading:
            raise EditError(f"there is no section {heading!r}")
        title = heading if re.match(r"#{1,6} ", heading) else f"## {heading}"
        gap = blank if lines and lines[-1].strip() else ""
        return _ended(text, text) + gap + title + blank + blank + new
    filled = [number for number in range(section.start, section.end) if lines[number].strip()]
    if filled:
        start, end = filled[-1] + 1 if keeps_old else filled[0], filled[-1] + 1
    else:
        start = end = section.start
        new = new and blank + new
    before, after = "".join(lines[:start]), "".join(lines[end:])
    # Text that touches an underlined heading would become a part of it.
    gap = blank if new and after and lines[end].strip() else ""
    return head + _ended(before, text) + new + gap + after


def _find(lines: list[str], heading: str) -> _Section | None:
    """`heading` is a title, with or without its # signs, or a trail such as `Monday > Lunch`."""
    whole, trail = (_plain(heading),), tuple(map(_plain, heading.split(" > ")))
    found = [each for each in _sections(lines) if each.titles[-1:] == whole or _follows(each.titles, trail)]
    level = len(heading) - len(heading.lstrip("#"))
    found = [each for each in found if each.level == level] or found
    if len(found) > 1:
        raise EditError(f"{len(found)} sections are named {heading!r}; name one as `Parent > Heading`")
    return found[0] if found else None


def _follows(titles: tuple[str, ...], trail: tuple[str, ...]) -> bool:
    above = iter(titles[:-1])
    return titles[-1] == trail[-1] and all(title in above for title in trail[:-1])


def _sections(lines: list[str]) -> Iterator[_Section]:
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().parse("".join(lines))
    headings = [
        (token.map, int(token.tag[1]), _plain(tokens[number + 1].content))
        for number, token in enumerate(tokens)
        # One in a quote or a list begins no section.
        if token.type == "heading_open" and token.level == 0 and token.map
    ]
    ends = [place[0] for place, *_ in headings[1:]] + [len(lines)]
    above: dict[int, str] = {}
    for (place, level, title), end in zip(headings, ends, strict=False):
        above = {key: value for key, value in above.items() if key < level} | {level: title}
        yield _Section(tuple(above.values()), level, place[1], end)


def _plain(title: str) -> str:
    return " ".join(re.sub(r"^\s*#+\s|[*_`]", "", title).split()).casefold()


def _without_heading(content: str, heading: str) -> str:
    """Models often begin a section's text with its heading."""
    first, _, rest = content.lstrip("\r\n").partition("\n")
    return rest if first.startswith("#") and _plain(first) == _plain(heading.split(" > ")[-1]) else content


def _split_head(text: str) -> tuple[str, str]:
    """The head is what only works at the very top: a byte order mark, and front matter."""
    start = 1 if text.startswith(_BOM) else 0
    front_matter = _FRONT_MATTER.match(text, start)
    end = front_matter.end() if front_matter else start
    return text[:end], text[end:]


def _line_end(text: str) -> str:
    first = re.search(r"\r\n?|\n", text)
    return first[0] if first else "\n"


def _ended(part: str, text: str) -> str:
    return part if part in ("", _BOM) or part.endswith(("\r", "\n")) else part + _line_end(text)


def _as_lines(content: str, text: str) -> str:
    return "".join(line.rstrip("\r\n") + _line_end(text) for line in _LINE.findall(content))
