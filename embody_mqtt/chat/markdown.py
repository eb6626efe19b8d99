"""An agent's Markdown, drawn while it is still being written."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import ClassVar, Self

from markdown_it import MarkdownIt
from markdown_it.common.utils import unescapeAll
from markdown_it.token import Token
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.markdown import CodeBlock, ListElement, ListItem, Markdown, MarkdownElement, TableElement
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

from embody_mqtt.printable import printable

Lines = list[list[Segment]]

# Rich would leave out what looks like HTML, as in List<String>, and the addresses of images and references.
# A reference would also be copied for each use, so that a small answer could fill the memory.
_PARSER = (
    MarkdownIt(options_update={"html": False})
    .enable(["strikethrough", "table"])
    .disable(["reference", "image", "autolink"])
)
# White space and ASCII punctuation, of which Markdown's signs are made.
_SIGNS = re.compile(r"[\s!-/:-@\[-`{-~]")
_NARROWEST_COLUMN = 6


class _Item(ListItem):
    """It keeps the number that was written, even with no text after it, as in the answer "64."."""

    marker = "•"

    @classmethod
    def create(cls, markdown: Markdown, token: Token) -> Self:
        item = cls()
        if token.info:
            item.marker = token.info + token.markup
        return item

    def render(self, console: Console, options: ConsoleOptions, marker_width: int) -> Iterator[Segment]:
        marker = f" {self.marker:>{marker_width}} "
        style = console.get_style("markdown.item." + ("bullet" if self.marker == "•" else "number"))
        room = options.update(width=options.max_width - len(marker))
        for line in console.render_lines(self.elements, room, style=self.style) or [[]]:
            yield from (Segment(marker, style), *line, Segment.line())
            marker = " " * len(marker)


class _List(ListElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        items = [item for item in self.items if isinstance(item, _Item)]
        marker_width = max((len(item.marker) for item in items), default=0)
        for item in items:
            yield from item.render(console, options, marker_width)


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class _Code(CodeBlock):
    caption = ""

    @classmethod
    def create(cls, markdown: Markdown, token: Token) -> Self:
        code = cls(token.info.partition(" ")[0] or "text", markdown.code_theme)
        code.caption = token.info.strip()
        return code

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if self.caption:
            yield Text(self.caption, "dim")
        yield from super().__rich_console__(console, options)


class _Markdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "bullet_list_open": _List,
        "ordered_list_open": _List,
        "list_item_open": _Item,
        "table_open": _Table,
        "fence": _Code,
    }


def split_finished(text: str) -> tuple[str, str]:
    """The blocks that more text cannot change, and the rest."""
    lines = text.split("\n")
    # Not the last line: until it is whole, it may yet turn out to belong to the block before.
    tokens = _PARSER.parse("\n".join(lines[:-1]))
    last = max((token.map[0] for token in tokens if token.level == 0 and token.map), default=0)
    return "\n".join(lines[:last]), "\n".join(lines[last:])


def draw(console: Console, text: str) -> Lines:
    """Its lines. A link shows its address, so that it cannot pass for another."""
    lines: Lines = []
    for source, tokens in _blocks(printable(text)):
        if lines:
            lines.append([Segment.line()])
        lines += _formatted(console, source, tokens) or _lines(console, Text(source, overflow="fold"))
    return lines


def _blocks(text: str) -> Iterator[tuple[str, list[Token]]]:
    """Each runs up to the next, so that lines which the parser gave up on belong to one too."""
    lines, tokens = text.split("\n"), _PARSER.parse(text)
    starts = [(index, token.map[0]) for index, token in enumerate(tokens) if token.level == 0 and token.map]
    for (first, top), (after, bottom) in pairwise([*starts, (len(tokens), len(lines))]):
        yield "\n".join(lines[top:bottom]).rstrip(), tokens[first:after]


def _formatted(console: Console, source: str, tokens: list[Token]) -> Lines | None:
    """None where formatting would lose some of the block, as when it is nested too deeply."""
    written = _characters(unescapeAll(source))
    # A lone "+" or ">" is an answer, not an empty list or quotation.
    is_only_signs = not written and tokens[0].type not in ("hr", "paragraph_open")
    if is_only_signs or _most_columns(tokens) * _NARROWEST_COLUMN > console.width:
        return None
    markdown = _Markdown("", hyperlinks=False)
    markdown.parsed = tokens
    lines = _lines(console, markdown)
    shown = _characters("".join(segment.text for line in lines for segment in line))
    return lines if written <= shown else None


def _characters(text: str) -> Counter[str]:
    """Counted singly, because a table may fold a word around its neighbours."""
    return Counter(_SIGNS.sub("", printable(text)))


def _most_columns(tokens: list[Token]) -> int:
    most = columns = 0
    for token in tokens:
        columns = 0 if token.type == "table_open" else columns + (token.type == "th_open")
        most = max(most, columns)
    return most


def _lines(console: Console, block: RenderableType) -> Lines:
    # Cleaned after parsing too, which can make a control character out of an escape such as %1B.
    lines = [
        [Segment(printable(segment.text), segment.style) for segment in line]
        for line in console.render_lines(block, pad=False, new_lines=True)
    ]
    # Rich puts an empty line before or after some kinds of block.
    filled = [index for index, line in enumerate(lines) if Segment.get_line_length(line[:-1])]
    return lines[filled[0] : filled[-1] + 1] if filled else []
