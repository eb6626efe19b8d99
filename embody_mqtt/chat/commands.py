"""The slash commands. Each is a function of the chat and the rest of the line; its docstring is its help."""

import re
import shlex
import time
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import EntryPoint, entry_points
from os.path import expanduser, lexists
from pathlib import Path

from embody_mqtt.chat import files, history
from embody_mqtt.chat.session import Chat
from embody_mqtt.errors import EmbodyError

GROUP = "embody_mqtt.chat_commands"

Command = Callable[[Chat, str], object]


def _clear(chat: Chat, _argument: str) -> None:
    """Start a new conversation."""
    chat.start_over([])
    chat.drop_files()
    chat.tell("This is a new conversation.")


def _save_history(chat: Chat, argument: str) -> None:
    """Save the conversation to a file."""
    default = chat.history_file or Path(time.strftime("chat-%Y%m%d-%H%M%S.json"))
    path = _path(argument) if argument else default
    if lexists(path) and path.resolve() != chat.history_file:
        raise EmbodyError(f"{path} exists already; choose another name")
    history.save(path, chat.messages)
    chat.history_file = path.resolve()
    chat.tell(f"Saved {len(chat.messages)} messages to {path}.")


def _load_history(chat: Chat, argument: str) -> None:
    """Go on from the conversation in a file."""
    path = _path(argument)
    chat.start_over(history.load(path))
    chat.history_file = path.resolve()
    chat.tell(f"Loaded {len(chat.messages)} messages from {path}.")


def _textual_file(chat: Chat, argument: str) -> None:
    """Send a text, PDF or Office file with the next message."""
    chat.attach(files.read_text(_path(argument)))


def _image(chat: Chat, argument: str) -> None:
    """Send a picture with the next message."""
    chat.attach(files.read_image(_path(argument)))


def _help(chat: Chat, _argument: str) -> None:
    """List the commands."""
    for name, command in all_commands().items():
        about = command.about() if isinstance(command, _Added) else command.__doc__
        chat.tell(f"/{name:<14} {about}")
    chat.tell("Alt-Enter starts a new line. Ctrl-C interrupts an answer.")


def _exit(_chat: Chat, _argument: str) -> None:
    """Leave, as Ctrl-D does."""
    raise EOFError


_BUILT_IN: dict[str, Command] = {
    "clear": _clear,
    "save_history": _save_history,
    "load_history": _load_history,
    "textual_file": _textual_file,
    "image": _image,
    "help": _help,
    "exit": _exit,
}


class _Added:
    """Another package's command. It is loaded when it is used, and its faults do not end the chat."""

    def __init__(self, point: EntryPoint) -> None:
        self._point = point

    def __call__(self, chat: Chat, argument: str) -> None:
        try:
            self._point.load()(chat, argument)
        except (EmbodyError, EOFError):
            raise
        except Exception as error:
            raise EmbodyError(f"/{self._point.name} failed: {error!r}") from None

    def about(self) -> str:
        try:
            return str(self._point.load().__doc__ or "").strip().partition("\n")[0]
        except Exception as error:
            return f"It cannot be loaded: {error!r}"


def all_commands() -> dict[str, Command]:
    added = {each.name: _Added(each) for each in entry_points(group=GROUP) if each.name not in _BUILT_IN}
    return {**_BUILT_IN, **added}


def obey(chat: Chat, line: str) -> None:
    """Run a command, or send a message. Raises EmbodyError, and EOFError to leave."""
    # A line that starts with a path, such as /etc/hosts, is a message.
    if not (match := re.fullmatch(r"/([\w-]+)(?:\s+(.*))?", line, re.DOTALL)):
        chat.ask(line)
    elif command := all_commands().get(match[1]):
        command(chat, match[2] or "")
    else:
        raise EmbodyError(f"there is no command /{match[1]}; /help lists them")


def _path(argument: str) -> Path:
    if not argument or "\0" in argument:
        raise EmbodyError("write a file's name after the command")
    # A terminal quotes the name of a file that is dropped on it.
    with suppress(ValueError):
        if len(words := shlex.split(argument)) == 1 and not lexists(argument):
            argument = words[0]
    # Path.expanduser raises for an unknown user.
    return Path(expanduser(argument))  # noqa: PTH111
