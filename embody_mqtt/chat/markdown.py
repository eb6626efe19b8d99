"""An agent's Markdown, drawn while it is still being written."""

from markdown_it import MarkdownIt
from rich.console import Console
from rich.markdown import Markdown
from rich.segment import Segment

from embody_mqtt.printable import printable

# Rich would leave out what looks like HTML, as in List<String>, and the addresses of reference links.
_PARSER = MarkdownIt(options_update={"html": False}).enable(["strikethrough", "table"]).disable("reference")


def split_finished(text: str) -> tuple[str, str]:
    """The blocks that more text cannot change, and the rest."""
    lines = text.split("\n")
    # Not the last line: until it is whole, it may yet turn out to belong to the block before.
    tokens = _PARSER.parse("\n".join(lines[:-1]))
    last = max((token.map[0] for token in tokens if token.level == 0 and token.map), default=0)
    return "\n".join(lines[:last]), "\n".join(lines[last:])


def draw(console: Console, text: str) -> list[list[Segment]]:
    """Its lines. A link shows its address, so that it cannot pass for another."""
    markdown = Markdown("", hyperlinks=False)
    markdown.parsed = _PARSER.parse(text)
    # Cleaned after parsing, which can make a control character out of an escape such as %1B.
    lines = [
        [Segment(printable(segment.text), segment.style) for segment in line]
        for line in console.render_lines(markdown, pad=False, new_lines=True)
    ]
    # Rich puts an empty line before some kinds of block.
    return lines[1:] if lines and not Segment.get_line_length(lines[0][:-1]) else lines
