import re
import signal
import sys
from contextlib import suppress
from os.path import lexists
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from embody_mqtt.cli import options
from embody_mqtt.cli.options import ConfigPath, load
from embody_mqtt.errors import EmbodyError
from embody_mqtt.printable import printable


class _WithOptionalValues(TyperCommand):
    """Typer has no option whose value may be left out, as may the engine of --stt and the pages of --pdf."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        filled: list[str] = []
        for word, after in zip(args, [*args[1:], "-"], strict=False):
            follows_pdf = filled[-2:-1] == ["--pdf"] or (filled and filled[-1].startswith("--pdf="))
            if follows_pdf and re.fullmatch(r"[\d:][\d\s,:-]*", word):
                filled[-1] += f" {word}"
            else:
                is_bare = word == "--stt" and (after.startswith("-") or lexists(after))
                filled.append("--stt=" if is_bare else word)
        return super().parse_args(ctx, filled)


COMMAND_CLASS = _WithOptionalValues


def _addition(name: str, metavar: str, about: str) -> Any:
    """It is spelt as its command is, or with a hyphen as other flags are."""
    spellings = dict.fromkeys((f"--{name.replace('_', '-')}", f"--{name}"))
    return typer.Option(*spellings, metavar=metavar, help=about, rich_help_panel="The first message")


def chat(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Files to send with the first message.", readable=False)
    ] = None,
    speak: Annotated[bool, typer.Option("--speak", help="A node also says the answers aloud.")] = False,
    stt: Annotated[
        str | None, typer.Option(metavar="[ENGINE]", help="Speak instead of type. Default: stt.engine.")
    ] = None,
    config_path: ConfigPath = None,
    *,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Which of several agents to ask.")] = None,
    text: Annotated[
        list[str] | None, _addition("text", "TEXT", "Its words. It is then sent at once.")
    ] = None,
    url: Annotated[list[str] | None, _addition("url", "ADDRESS", "A web page's text.")] = None,
    image_url: Annotated[list[str] | None, _addition("image_url", "ADDRESS", "A picture on the web.")] = None,
    pdf: Annotated[
        list[str] | None, _addition("pdf", "FILE [PAGES]", "A PDF, or pages such as 1,3:5.")
    ] = None,
    audio: Annotated[list[str] | None, _addition("audio", "FILE", "A sound, or its transcript.")] = None,
    video: Annotated[list[str] | None, _addition("video", "FILE", "A transcript and a few frames.")] = None,
    image: Annotated[list[str] | None, _addition("image", "FILE", "A picture.")] = None,
    textual_file: Annotated[list[str] | None, _addition("textual_file", "FILE", "A file's text.")] = None,
) -> None:
    """Talk with the persona in this terminal."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with suppress(KeyboardInterrupt):
        from embody_mqtt.app.options import with_stt
        from embody_mqtt.chat.loop import converse
        from embody_mqtt.config import chosen_config_path

        config = with_stt(load(config_path), stt)
        given = {
            "textual_file": textual_file,
            "image": image,
            "url": url,
            "image_url": image_url,
            "pdf": pdf,
            "audio": audio,
            "video": video,
        }
        try:
            converse(
                config,
                files or [],
                speak=speak,
                listen=stt is not None,
                agent=agent,
                additions=[(name, each) for name, values in given.items() for each in values or ()],
                texts=text or (),
                extensions_folder=chosen_config_path(options.config_path(config_path)).parent / "extensions",
            )
        except EmbodyError as error:
            # It may be in an agent's words.
            raise EmbodyError(printable(str(error))) from None
