"""How a command is shown for approval. A body may approve only a command whose meaning it shows."""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from embody_mqtt.agent.redaction import redacted
from embody_mqtt.protocol import limits

_COMMAND_CHARACTERS = limits.TEXT_BYTES // 8
_UNSHOWN = "An approval is needed, for a command that cannot be shown here."
_PARTLY_SHOWN = "An approval is needed, for a command that is partly hidden here: "

# Python calls these printable, but they draw nothing. Or so much blank space that the rest is out of sight.
_UNSEEN = re.compile(
    r"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\uffa0\U000e0100-\U000e01ef]"
    r"|(?<![^\x00-\x7f])[\ufe00-\ufe0f]|[ \t]{64}|\t{8}|(?:\n[ \t]*){5}"
)
# What a redactor or a cut leaves in place of text.
_MASK = re.compile(r"\*\*\*|\S{6}\.\.\.\S{4}|[\[«<]redacted|…\s*$|\w\.\.\.\s*$", re.IGNORECASE)

# A credential cannot be a path, a pattern or a second word.
_VALUE = r"(?![\w.+=%-]*\.\.)[\w.+=%-]+"
_ASSIGNMENTS = re.compile(rf"(?:\w+=(['\"]?){_VALUE}\1 +)*", re.ASCII)
_SECRET_VARIABLE = re.compile(rf"\b(\w*(?:KEY|TOKEN|SECRET|PASSWORD))=(['\"]?){_VALUE}", re.I | re.ASCII)
_SENT_CREDENTIAL = re.compile(
    rf"(Authorization: Bearer ){_VALUE}(?=['\"])|(://[\w.-]{{1,64}}:){_VALUE}(?=@)", re.I | re.ASCII
)
# With any of these, a hidden value can be put to another use.
_NOT_SIMPLE = re.compile(r"[$`|;<>(\\\n]")


class Display(NamedTuple):
    text: str
    is_approvable: bool


def display(command: str, redact: Callable[[str], str] = redacted, *, is_verbatim: bool = False) -> Display:
    """Unless it is known to be verbatim, the agent may have masked or cut the command already."""
    if not _is_legible(command):
        return Display(_UNSHOWN, is_approvable=False)
    shown = _without_credentials(command)
    if redact(shown) == shown and (is_verbatim or not _MASK.search(command)):
        return Display(shown, is_approvable=True)
    return Display(_PARTLY_SHOWN + redact(shown), is_approvable=False)


def _is_legible(command: str) -> bool:
    return (
        bool(command.strip())
        and len(command) <= _COMMAND_CHARACTERS
        and command.replace("\t", "").replace("\n", "").isprintable()
        and not _UNSEEN.search(command)
        # Right-to-left words swap places on a screen, and with them a source and its target.
        and not {"R", "AL", "AN"} & set(map(unicodedata.bidirectional, command))
    )


def _without_credentials(command: str) -> str:
    """Masks only the secrets whose place shows that they are no more than that."""
    assignments = _ASSIGNMENTS.match(command)
    if not assignments or _NOT_SIMPLE.search(command):
        return command

    def mask(variable: re.Match[str]) -> str:
        return f"{variable[1]}={variable[2]}***" if command.count(variable[1]) == 1 else variable[0]

    rest = command[assignments.end() :]
    return _SECRET_VARIABLE.sub(mask, assignments[0]) + _SENT_CREDENTIAL.sub(r"\1\2***", rest)
