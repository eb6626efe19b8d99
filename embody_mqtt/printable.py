import re


def printable(text: str) -> str:
    """An agent's words must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)
