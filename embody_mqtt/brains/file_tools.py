"""The tools with which a chat model writes files, inside one folder."""

import os
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple

from embody_mqtt.agent.approvals import Display, display
from embody_mqtt.brains import file_tools_text as edits
from embody_mqtt.brains.brain import Request
from embody_mqtt.brains.file_tools_text import EditError
from embody_mqtt.config import Config
from embody_mqtt.errors import BrainError, ConfigError
from embody_mqtt.safe_write import back_up, write_atomically

_FILE_BYTES = 1 << 20
_POLL_SECONDS = 0.05
# Programs load these by themselves, as `embody chat` does its extensions.
_PYTHON = (".py", ".pth")
_UNSHOWN = (
    "the user must see all of a change to approve it, and this text cannot be shown. Write at most 3,500 "
    "characters in a call, with no secret, invisible character, right-to-left script or long blank gap"
)
_MEANINGS = {
    "path": "The file's path inside the user's folder, such as notes/shopping.md.",
    "heading": "The section's heading. Where several are alike, write `Parent > Heading`.",
    "content": "The text to write.",
}


class Tool(NamedTuple):
    description: str
    arguments: tuple[str, ...] = ("path", "content")

    @property
    def schema(self) -> dict[str, object]:
        properties = {name: {"type": "string", "description": _MEANINGS[name]} for name in self.arguments}
        return {"type": "object", "properties": properties, "required": list(self.arguments)}


TOOLS = {
    "create_file": Tool("Create a text file. If it exists, all that it holds is replaced."),
    "append_to_file": Tool("Add lines at the end of a text file, which is created if it is missing."),
    "prepend_to_file": Tool("Add lines at the start of a text file, which is created if it is missing."),
    "update_markdown_section": Tool(
        "Replace the text under a Markdown heading. Its subsections stay. A missing section is added.",
        ("path", "heading", "content"),
    ),
    "append_to_markdown_section": Tool(
        "Add lines to the text under a Markdown heading. A missing section is added.",
        ("path", "heading", "content"),
    ),
}


class _Change(NamedTuple):
    path: Path
    is_new: bool
    text: str
    # What a person must approve. None where nobody need be asked.
    question: Display | None


class FileTools:
    def __init__(self, config: Config) -> None:
        self._named_folder, self._may_ask = config.brain.folder, config.agent.allow_approve

    def check(self) -> None:
        self._folder()

    def run(self, name: str, arguments: object, request: Request) -> str:
        """Returns what happened, in words for the model. They never quote a file."""
        # Not the model's id for the call, which some services repeat.
        call_id = secrets.token_hex(6)
        request.progress.start_tool(call_id, "edit")
        try:
            given = _checked(name, arguments)
            change = self._plan(name, given)
            if change.question:
                self._ask(call_id, change.question, request)
                # The file, or a link on the way to it, may have changed during the wait.
                approved, change = change, self._plan(name, given)
                if (change.path, change.question) != (approved.path, approved.question):
                    raise EditError("the file changed while the user was being asked")
            if request.stopped.is_set():
                raise EditError("the user stopped it")
            return self._write(change)
        except (EditError, ConfigError) as error:
            # The service need not learn where the folder is.
            return f"Nothing was written: {str(error).replace(f'{self._folder()}/', '')}."
        except OSError as error:
            return f"Nothing was written: {error.strerror}."
        finally:
            request.progress.end_tool(call_id)

    def _folder(self) -> Path:
        # The present folder would be no safe default: a service starts in its user's home.
        if self._named_folder is None:
            raise BrainError("brain.file_tools needs brain.folder, the folder in which the model may write")
        if not self._named_folder.is_dir():
            raise BrainError(f"brain.folder: {self._named_folder} is not a folder")
        return self._named_folder.resolve()

    def _locate(self, named: str) -> Path:
        folder = self._folder()
        if not named or not named.isprintable():
            raise EditError("the path is empty, or has a control character")
        path = Path(os.path.realpath(folder / os.path.expanduser(named)))  # noqa: PTH111
        # At a loop of links, `realpath` gives up and leaves the links after it as they are.
        has_link = any(each.is_symlink() for each in (path, *path.parents))
        if has_link or not path.is_relative_to(folder):
            raise EditError("the path does not lead to a place inside the user's folder")
        if any(part.startswith(".") for part in path.relative_to(folder).parts):
            raise EditError("hidden files and folders may not be written")
        if re.search(r"\.bak(\.\d+)?$", path.name, re.IGNORECASE):
            raise EditError("backups may not be written")
        return path

    def _plan(self, name: str, given: Mapping[str, str]) -> _Change:
        path = self._locate(given["path"].strip())
        is_new = not path.exists()
        deed, text = _edit(name, "" if is_new else _read(path), given)
        if len(text.encode()) > _FILE_BYTES:
            raise EditError("the file would be larger than 1 MiB")
        if is_new and path.suffix.lower() not in _PYTHON:
            return _Change(path, is_new, text, None)
        title = f"{'Create' if is_new else deed} {path.relative_to(self._folder())}"
        content = given["content"].replace("\r\n", "\n").rstrip()
        question = display(f"{title}:\n{content}", is_verbatim=True)
        if not question.is_approvable:
            raise EditError(_UNSHOWN)
        return _Change(path, is_new, text, question)

    def _ask(self, call_id: str, question: Display, request: Request) -> None:
        if not self._may_ask:
            raise EditError("this needs the user's approval, and the setting agent.allow_approve is off")
        decisions: SimpleQueue[bool] = SimpleQueue()
        request.progress.ask_approval(call_id, question, decisions.put)
        while not request.stopped.is_set():
            with suppress(Empty):
                if decisions.get(timeout=_POLL_SECONDS):
                    return
                break
        raise EditError("the user did not approve it; do not try another way")

    def _write(self, change: _Change) -> str:
        path, name = change.path, change.path.relative_to(self._folder())
        if not change.is_new:
            backup = back_up(path)
            write_atomically(path, change.text)
            return f"Changed {name}. The old version is in {backup.name}."
        path.parent.mkdir(parents=True, exist_ok=True)
        # This fails if the name has just been taken, and gives the file the user's usual mode.
        path.touch(exist_ok=False)
        try:
            write_atomically(path, change.text)
        except ConfigError:
            path.unlink()
            raise
        return f"Created {name}."


def _checked(name: str, arguments: object) -> dict[str, str]:
    if name not in TOOLS:
        raise EditError(f"there is no such tool; there are: {', '.join(TOOLS)}")
    if not isinstance(arguments, dict):
        raise EditError("the arguments are not a whole JSON object")
    for key in TOOLS[name].arguments:
        if not isinstance(arguments.get(key), str) or re.search(r"[\0\ud800-\udfff]", arguments[key]):
            raise EditError(f"`{key}` must be text")
    return arguments


def _read(path: Path) -> str:
    if not path.is_file():
        raise EditError("that is not a plain file")
    # Replacing a file needs only the right to write to its folder.
    if not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise EditError("the file is read-only")
    if path.stat().st_size > _FILE_BYTES:
        raise EditError("the file is larger than 1 MiB")
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := path.read_bytes().decode()):
            return text
    raise EditError("the file is not UTF-8 text")


def _edit(name: str, old: str, given: Mapping[str, str]) -> tuple[str, str]:
    """The deed, in words that the file's name follows, and the new text."""
    content = given["content"]
    if name == "create_file":
        return "Replace all of", content
    if name == "append_to_file":
        return "Add to the end of", edits.appended(old, content)
    if name == "prepend_to_file":
        return "Add to the start of", edits.prepended(old, content)
    heading, keeps_old = " ".join(given["heading"].split()), name == "append_to_markdown_section"
    if not heading.strip("# "):
        raise EditError("the heading is empty")
    text = edits.with_section(old, heading, content, keeps_old=keeps_old)
    if not edits.has_section(old, heading):
        return f'Add the section "{heading}" to', text
    return f'{"Add to" if keeps_old else "Replace"} the section "{heading}" of', text
