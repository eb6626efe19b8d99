"""No word of an answer is lost on its way to the terminal."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.console import Console

from embody_mqtt.chat.markdown import draw, split_finished

# Each @ becomes a word.
SHAPES = [
    *("@ @", "", "# @", "@\n===", "---", "- @", "7. @", "3) @", "64.", "    @", "\t@", "> @"),
    *("**@** _@_ ~~@~~ `@`", "<@>", "<!-- @ -->", "<http://x/@>", "@\\", "&@;", "[@]: @", "[@][@]"),
    *("[@](@)", '[@](x "@")', "![@](@)", "[![@](x)](y)", "```@ @", "```\n@\n```"),
    *("| @ | @ |\n|---|--:|\n| @ | @ @ |", "| @ | @ | @ |", "|" + "@|" * 12 + "\n|" + "-|" * 12),
    "\n".join("  " * depth + "- @" for depth in range(14)),
]
NESTS = st.lists(st.sampled_from(["- ", "> ", "1. ", "  "]), max_size=3) | st.integers(8, 30).map(
    lambda depth: ["> "] * depth
)


def shown(text, width=80):
    return "".join(segment.text for line in draw(Console(width=width), text) for segment in line)


@st.composite
def answers(draw):
    """Each word repeats a letter of its own, so that it can be found however it is folded."""
    lines = draw(st.lists(st.tuples(NESTS, st.sampled_from(SHAPES)), min_size=1, max_size=5))
    text, *rest = "\n".join("".join(nest) + shape for nest, shape in lines).split("@")
    first = draw(st.sampled_from([0x100, 0xAC00]))
    words = [chr(first + index) * draw(st.sampled_from([1, 5, 90])) for index in range(len(rest))]
    return text + "".join(word + after for word, after in zip(words, rest, strict=True)), words


@settings(max_examples=200)
@given(answers(), st.sampled_from([12, 40, 80]), st.sampled_from([50, 10_000]))
def test_no_word_is_lost(answer, width, piece):
    text, words = answer
    screen = rest = ""
    for start in range(0, len(text), piece):
        finished, rest = split_finished(rest + text[start : start + piece])
        screen += shown(finished, width)
    screen += shown(rest, width)
    assert [word[0] * screen.count(word[0]) for word in words] == words


@pytest.mark.parametrize("answer", ["64.", "1984)", "007.", "+", ">", "#", "List<String>"])
def test_a_short_answer_is_shown_as_it_is(answer):
    assert shown(answer).strip() == answer


def test_a_list_keeps_its_own_numbers():
    assert shown("1. **one**\n5. five\n10.").split() == ["1.", "one", "5.", "five", "10."]


def test_a_long_cell_is_folded_within_its_table():
    screen = shown(f"| name | path |\n|---|---|\n| **a** | {'x' * 200} |", 40)
    assert screen.count("x") == 200 and not {"|", "*", "…"} & set(screen)


def test_only_the_block_that_cannot_be_formatted_is_shown_as_written():
    deep = "\n".join("  " * depth + f"- level{depth}" for depth in range(14))
    screen = shown(f"**Before**\n\n```py\nx = 1\n```\n\n{deep}")
    assert screen.split()[:5] == ["Before", "py", "x", "=", "1"] and deep in screen


ONE_LARGE_REFERENCE = """
import resource
from rich.console import Console
from embody_mqtt.chat.markdown import draw
resource.setrlimit(resource.RLIMIT_AS, (150_000_000, 150_000_000))
text = "[r]: http://x/" + "Q" * 50_000 + "\\n\\n" + "![a][r] [r] " * 5_000
lines = draw(Console(width=80), text)
assert sum(segment.text.count("Q") for line in lines for segment in line) == 50_000
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_a_repeated_reference_is_drawn_once_under_a_memory_cap():
    done = subprocess.run([sys.executable, "-c", ONE_LARGE_REFERENCE], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
