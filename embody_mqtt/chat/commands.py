"""The slash commands. Each is a function of the chat and the rest of the line; its docstring is its help."""

import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from importlib.metadata import entry_points
from operator import getitem
from os.path import lexists
from pathlib import Path

from embody_mqtt.bus.addressees import addressee, agents_among
from embody_mqtt.chat import attaching, history
from embody_mqtt.chat.attaching import path_in
from embody_mqtt.chat.session import Chat, Command
from embody_mqtt.errors import AskError, EmbodyError

GROUP = "embody_mqtt.chat_commands"


def _clear(chat: Chat, _argument: str) -> None:
    """Start a new conversation."""
    chat.start_over([])
    chat.drop_files()
    chat.tell("This is a new conversation.")


def _save_history(chat: Chat, argument: str) -> None:
    """Save the conversation to a file."""
    default = chat.history_file or Path(time.strftime("chat-%Y%m%d-%H%M%S.json"))
    path = path_in(argument) if argument else default
    if lexists(path) and path.resolve() != chat.history_file:
        raise EmbodyError(f"{path} exists already; choose another name")
    history.save(path, chat.messages)
    chat.history_file = path.resolve()
    chat.tell(f"Saved {len(chat.messages)} messages to {path}.")


def _load_history(chat: Chat, argument: str) -> None:
    """Go on from the conversation in a file."""
    path = path_in(argument)
    chat.start_over(history.load(path))
    chat.history_file = path.resolve()
    chat.tell(f"Loaded {len(chat.messages)} messages from {path}.")


def _drop(chat: Chat, _argument: str) -> None:
    """Drop the files and text that wait for the next message."""
    chat.drop_files()
    chat.tell("Nothing waits for your next message now.")


def _agent(chat: Chat, argument: str) -> None:
    """Talk with the agent of this name, or list the agents."""
    if name := argument.strip().strip("'\""):
        chat.turn_to(name)
        chat.tell(f"Talking with {chat.agent}.")
        return
    members, current = chat.client.roll_call().members, None
    with suppress(AskError):
        current = addressee(members, chat.agent).name
    for each in (agents := agents_among(members)):
        note = ", in this chat" if each.name == current else "" if each.takes_asks else ", takes no asks"
        chat.tell(f"{each.name}: {each.state}{note}")
    if not agents:
        chat.tell("No agent is there.")


def _help(chat: Chat, _argument: str) -> None:
    """List the commands."""
    for name, command in all_commands(chat.extensions).items():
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
    **attaching.COMMANDS,
    "drop": _drop,
    "agent": _agent,
    "help": _help,
    "exit": _exit,
}


class _Added:
    """A package's or an extension's command. Its faults do not end the chat."""

    def __init__(self, name: str, load: Callable[[], Command]) -> None:
        self._name, self._load = name, load

    def __call__(self, chat: Chat, argument: str) -> None:
        try:
            self._load()(chat, argument)
        except (EmbodyError, EOFError):
            raise
        except Exception as error:
            raise EmbodyError(f"/{self._name} failed: {error!r}") from None

    def about(self) -> str:
        try:
            return str(self._load().__doc__ or "").strip().partition("\n")[0]
        except Exception as error:
            return f"It cannot be loaded: {error!r}"


def all_commands(extensions: Mapping[str, Command] | None = None) -> dict[str, Command]:
    loaders = {each.name: each.load for each in entry_points(group=GROUP)}
    loaders |= {name: partial(getitem, extensions, name) for name in extensions} if extensions else {}
    return _BUILT_IN | {name: _Added(name, load) for name, load in loaders.items() if name not in _BUILT_IN}


def obey(chat: Chat, line: str) -> None:
    """Run a command, or send a message. Raises EmbodyError, and EOFError to leave."""
    # A line that starts with a path, such as /etc/hosts, is a message.
    if not (match := re.fullmatch(r"/([\w-]+)(?:\s+(.*))?", line, re.DOTALL)):
        chat.ask(line)
    elif command := all_commands(chat.extensions).get(match[1]):
        command(chat, match[2] or "")
    else:
        raise EmbodyError(f"there is no command /{match[1]}; /help lists them")
