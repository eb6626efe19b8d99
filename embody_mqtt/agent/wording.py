"""What any model is told about its body."""

import json
import re
from collections.abc import Iterable

from embody_mqtt.protocol.commands import Utterance

# Agents take `/yolo`, `--help` or a bare "yes" as orders to themselves. Behind this they are prose.
PROMPT_PREFIX = "[home] "
SPOKEN_HINT = (
    "Your reply will be spoken aloud, so answer in a few short, plain sentences, with no Markdown, lists, "
    "code or URLs."
)
SHOWN_HINT = "Your reply will be shown as text. Keep it brief."
VOICE_BLOCK_LESSON = (
    "Only a voice block is spoken. End every reply with exactly one: a line with <<<VOICE, then at most five "
    "plain spoken sentences with at most one question, then a line with VOICE>>>. Write nothing after it."
)


def quoted(name: str) -> str:
    """A user's name for something, as a JSON string that it cannot break out of.

    Agents read the file behind an `@`, and take the other signs for markup, so those are escaped too.
    """
    return re.sub(r"[@<>`]", lambda sign: f"\\u{ord(sign[0]):04x}", json.dumps(name, ensure_ascii=False))


def with_past(text: str, past: Iterable[Utterance], characters: int) -> str:
    """For an agent that does not remember it. Only so many characters of its end are kept."""
    told = "\n".join(f"{each.role}: {each.content}" for each in past)[-characters:]
    return f"Our conversation so far:\n{told}\n\nNow: {text}" if told else text
