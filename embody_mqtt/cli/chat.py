import signal
import sys
from contextlib import suppress
from os.path import lexists
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from embody_mqtt.cli.options import ConfigPath, load
from embody_mqtt.errors import EmbodyError
from embody_mqtt.printable import printable


class _WithBareStt(TyperCommand):
    """Typer has no option whose value may be left out."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        filled = [
            "--stt=" if word == "--stt" and (after.startswith("-") or lexists(after)) else word
            for word, after in zip(args, [*args[1:], "-"], strict=False)
        ]
        return super().parse_args(ctx, filled)


COMMAND_CLASS = _WithBareStt


def chat(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Files to send with the first message.", readable=False)
    ] = None,
    speak: Annotated[bool, typer.Option("--speak", help="A node also says the answers aloud.")] = False,
    stt: Annotated[
        str | None, typer.Option(metavar="[ENGINE]", help="Speak instead of type. Default: stt.engine.")
    ] = None,
    config_path: ConfigPath = None,
) -> None:
    """Talk with the persona in this terminal."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with suppress(KeyboardInterrupt):
        from embody_mqtt.app.options import with_stt
        from embody_mqtt.chat.loop import converse

        config = with_stt(load(config_path), stt)
        try:
            converse(config, files or [], speak=speak, listen=stt is not None)
        except EmbodyError as error:
            # It may be in an agent's words.
            raise EmbodyError(printable(str(error))) from None
