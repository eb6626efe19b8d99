"""Keep comments where they were typed when entries come and go.

ruamel ties a comment to the entry above it, though it usually speaks of the one below. So removing an
entry loses the next section's heading, and a new last entry lands under that heading.
"""

from collections import Counter
from difflib import SequenceMatcher

import yaml


def keep_comments(before: str, after: str) -> str:
    """`after`, with the comment lines and blank lines of `before` in their places."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    lost = Counter(filter(_is_comment, old)) - Counter(new)
    lines: list[str] = []
    for kind, old_start, old_end, start, end in SequenceMatcher(None, old, new, False).get_opcodes():
        place = len(lines)
        while kind == "insert" and place and _heads_what_follows(lines[place - 1], new[start]):
            place -= 1
        lines[place:place] = new[start:end]
        for line in old[old_start:old_end] if kind != "equal" else ():
            if lost[line]:
                lost[line] -= 1
                lines.append(line)
    tidied = "".join(lines)
    # Inside a block of text, a line that starts with # is no comment.
    return tidied if _meaning(tidied) == _meaning(after) else after


def _is_comment(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


def _heads_what_follows(line: str, entry: str) -> bool:
    return _is_comment(line) and _indent(line) < _indent(entry)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _meaning(text: str) -> object:
    try:
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError:
        return None
