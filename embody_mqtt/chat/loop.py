"""Reads a line and acts on it, until the user leaves."""

import sys
from contextlib import suppress
from pathlib import Path

from embody_mqtt.bus.client import Client
from embody_mqtt.chat.commands import all_commands, obey
from embody_mqtt.chat.files import read_any
from embody_mqtt.chat.plain import Plain
from embody_mqtt.chat.screen import Screen
from embody_mqtt.chat.session import Chat
from embody_mqtt.config import Config
from embody_mqtt.errors import EmbodyError


def converse(config: Config, paths: list[Path], *, speak: bool, listen: bool) -> None:
    files = [read_any(path) for path in paths]
    view = Screen(all_commands()) if sys.stdin.isatty() and sys.stdout.isatty() else Plain()
    with Client(config) as client:
        client.require_members()
        chat = Chat(client, view, speak=speak)
        if isinstance(view, Screen):
            view.tell(f"Talking with {config.persona.name}. /help lists the commands.")
        for file in files:
            chat.attach(file)
        dictation = None
        if listen:
            from embody_mqtt.chat.dictation import Dictation

            view.tell("Loading speech recognition…")
            dictation = Dictation(config)
            view.tell("Press Enter on an empty line, and speak.")

        def take_line() -> None:
            if line := view.read().strip():
                obey(chat, line)
            elif dictation and (heard := dictation.listen(view.tell)):
                chat.ask(heard)

        with suppress(EOFError):
            # A script ends at its first failure, since its later lines count on the earlier ones.
            while isinstance(view, Plain):
                take_line()
            while True:
                with suppress(KeyboardInterrupt):
                    try:
                        take_line()
                    except EmbodyError as error:
                        view.complain(str(error))
