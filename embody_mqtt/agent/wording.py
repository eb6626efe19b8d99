"""What any model is told about its body."""

from collections.abc import Iterable

from embody_mqtt.protocol.commands import Utterance

# Agents take `/yolo`, `--help` or a bare "yes" as orders to themselves. Behind this they are prose.
PROMPT_PREFIX = "[home] "
SPOKEN_HINT = (
    "You are talking through your body in the user's home, and your words are spoken aloud. Answer in a few "
    "short, plain sentences, with no Markdown, lists, code or URLs."
)
VOICE_BLOCK_LESSON = (
    "Only a voice block is spoken. End every reply with exactly one: a line with <<<VOICE, then at most five "
    "plain spoken sentences with at most one question, then a line with VOICE>>>. Write nothing after it."
)


def with_past(text: str, past: Iterable[Utterance], characters: int) -> str:
    """For an agent that does not remember it. Only so many characters of its end are kept."""
    told = "\n".join(f"{each.role}: {each.content}" for each in past)[-characters:]
    return f"Our conversation so far:\n{told}\n\nNow: {text}" if told else text
