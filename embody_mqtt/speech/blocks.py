"""Tables and blocks of code, which are announced and shown, and never read out."""

from enum import StrEnum, auto
from functools import cache
from importlib.resources import files

import yaml

from embody_mqtt.protocol import limits


class Block(StrEnum):
    TABLE = auto()
    CODE = auto()


@cache
def announcement(block: Block, language: str) -> str:
    """In English where the language is missing."""
    words = yaml.safe_load(files(__package__).joinpath("announcements.yaml").read_text(encoding="utf-8"))
    return str(words.get(language, words["en"])[block.value])


class Blocks:
    """Gathers the blocks of one text as Markdown, up to the length of one message's text."""

    def __init__(self) -> None:
        self.markdown = ""
        self.open: Block | None = None

    def add(self, block: Block, line: str) -> list[Block]:
        """Returns the block if this line begins it."""
        begun = [] if block is self.open else [block]
        self.open = block
        if len(self.markdown) < limits.TEXT_BYTES:
            self.markdown += "\n" * bool(begun and self.markdown) + line.rstrip() + "\n"
            if len(self.markdown) >= limits.TEXT_BYTES:
                self.markdown += "…\n"
        return begun
