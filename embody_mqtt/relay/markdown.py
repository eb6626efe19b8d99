"""Markdown as HTML that loads nothing, at a bounded cost: a few bytes of it can stand for megabytes."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.parser_inline import ParserInline
from markdown_it.renderer import RendererHTML
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol import limits

# The parser makes a token of each character of such a run, in one go.
_EMPHASIS = re.compile(r"[*_~]*")
_CHARACTERS_A_STEP = 64


class _CountedTokens(list[Token]):
    """One call of the table rule can make any number of cells."""

    def __init__(self, count: Callable[[], object]) -> None:
        super().__init__()
        self._count = count

    def append(self, token: Token) -> None:
        self._count()
        super().append(token)


class _Inline(ParserInline):
    """The search for a closing bracket passes every later one, without calling a rule."""

    def __init__(self, count: Callable[[], object], configured: ParserInline) -> None:
        super().__init__()
        self._count, self.ruler, self.ruler2 = count, configured.ruler, configured.ruler2

    def skipToken(self, state: StateInline) -> None:  # noqa: N802
        self._count()
        super().skipToken(state)


class _Parser(MarkdownIt):
    """For one text. Its own rules match nothing: they come first, and count the work of the others."""

    def __init__(self) -> None:
        # Past its own limit the parser drops text without a word, so ours comes first.
        super().__init__("js-default", {"maxNesting": limits.MARKDOWN_DEPTH + 3})
        self._steps = self._image_bytes = 0
        # A kiosk that follows a link has no way back.
        self.disable("link")
        self.inline = _Inline(self._count, self.inline)
        ends = ["paragraph", "reference", "blockquote", "list"]
        self.block.ruler.before("table", "count", self._count_block, {"alt": ends})
        self.inline.ruler.before("text", "count", self._count_inline)
        self.add_render_rule("image", lambda *given: self._image(*given))

    def validateLink(self, url: str) -> bool:  # noqa: N802
        """An image must bring its own bytes."""
        return url.startswith("data:image/") and super().validateLink(url)

    def normalizeLink(self, url: str) -> str:  # noqa: N802
        self._count(len(url) // _CHARACTERS_A_STEP)
        return super().normalizeLink(url)

    def html(self, markdown: str) -> str:
        state = StateCore(markdown, self, {})
        state.tokens = _CountedTokens(self._count)
        self.core.process(state)
        for token in state.tokens:
            # The page's policy blocks the inline style that aligns a column.
            if style := token.attrs.pop("style", None):
                token.attrs["data-align"] = str(style).removeprefix("text-align:")
        return str(self.renderer.render(state.tokens, self.options, state.env))

    def _count(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > limits.MARKDOWN_STEPS:
            raise PayloadError(
                f"content: the Markdown takes more than {limits.MARKDOWN_STEPS:,} steps to read; "
                "use fewer lines, table cells and marks"
            )

    def _count_block(self, state: StateBlock, start: int, _end: int, silent: bool) -> bool:
        if state.level > limits.MARKDOWN_DEPTH and not silent:
            raise PayloadError(f"content: the Markdown is nested more than {limits.MARKDOWN_DEPTH} deep")
        # The rest of a line is read again for each list or quote that opens on it.
        rest = state.eMarks[start] - state.bMarks[start] if state.level else 0
        self._count(1 + rest // _CHARACTERS_A_STEP)
        return False

    def _count_inline(self, state: StateInline, _silent: bool) -> bool:
        run = _EMPHASIS.match(state.src, state.pos, state.posMax)
        # An image's description is copied and read again for each image around it.
        copied = 0 if state.pos else len(state.src) // _CHARACTERS_A_STEP
        self._count(max(1, len(run[0]) if run else 0) + copied)
        return False

    def _image(self, renderer: RendererHTML, tokens: Sequence[Token], *rest: Any) -> str:
        """Each use of a reference repeats the whole picture."""
        tag = RendererHTML.image(renderer, tokens, *rest)
        self._image_bytes += len(tag.encode())
        if self._image_bytes > limits.MEDIA_BYTES:
            raise PayloadError(
                f"content: the Markdown's images come to more than {limits.MEDIA_BYTES // 10**6} MB, "
                "counting each use"
            )
        return tag


def html_of(markdown: str) -> str:
    """Raises PayloadError past a limit."""
    return _Parser().html(markdown)
