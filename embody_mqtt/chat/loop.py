"""Reads a line and acts on it, until the user leaves."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from embody_mqtt.bus.client import Client
from embody_mqtt.chat.commands import all_commands, obey
from embody_mqtt.chat.extensions import load_extensions
from embody_mqtt.chat.files import read_any
from embody_mqtt.chat.plain import Plain
from embody_mqtt.chat.screen import Screen
from embody_mqtt.chat.session import Chat
from embody_mqtt.config import Config
from embody_mqtt.errors import EmbodyError


def converse(
    config: Config,
    paths: list[Path],
    *,
    speak: bool,
    listen: bool,
    agent: str | None = None,
    additions: Sequence[tuple[str, str]] = (),
    texts: Sequence[str] = (),
    extensions_folder: Path | None = None,
) -> None:
    """`additions` are commands with their arguments. With `texts`, the first message goes at once."""
    files = [read_any(path) for path in paths]
    extensions = load_extensions(extensions_folder, all_commands(), Plain().tell) if extensions_folder else {}
    commands = all_commands(extensions)
    view = Screen(commands) if sys.stdin.isatty() and sys.stdout.isatty() else Plain()
    with Client(config) as client:
        client.require_members()
        chat = Chat(client, view, speak=speak)
        chat.extensions = extensions
        if agent:
            chat.turn_to(agent)
        if isinstance(view, Screen):
            view.tell(f"Talking with {chat.agent or config.persona.name}. /help lists the commands.")
        for text in texts:
            chat.add_text(text)
        for file in files:
            chat.attach(file)
        for name, argument in additions:
            commands[name](chat, argument)
        dictation = None
        if listen:
            from embody_mqtt.chat.dictation import Dictation

            view.tell("Loading speech recognition…")
            dictation = Dictation(config, chat.recogniser)
            view.tell("Press Enter on an empty line, and speak.")

        def take_line() -> None:
            if line := view.read().strip():
                obey(chat, line)
            elif dictation and (heard := dictation.listen(view.tell)):
                chat.ask(heard)
            elif chat.has_text and not dictation:
                chat.ask("")

        if isinstance(view, Plain):
            _run_script(chat, take_line)
            return
        with suppress(EOFError):
            if chat.has_text:
                with _carrying_on(view):
                    chat.ask("")
            while True:
                with _carrying_on(view):
                    take_line()


def _run_script(chat: Chat, take_line: Callable[[], None]) -> None:
    """It ends at its first failure, since its later lines count on the earlier ones."""
    if chat.has_text:
        chat.ask("")
    with suppress(EOFError):
        while True:
            take_line()
    if chat.has_text:
        chat.ask("")
    elif chat.has_files:
        chat.tell("No message followed, so the files were not sent.")


@contextmanager
def _carrying_on(screen: Screen) -> Iterator[None]:
    with suppress(KeyboardInterrupt):
        try:
            yield
        except EmbodyError as error:
            screen.complain(str(error))
