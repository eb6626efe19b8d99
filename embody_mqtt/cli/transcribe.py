import sys
from pathlib import Path
from typing import Annotated

import typer

from embody_mqtt.cli.options import ConfigPath, load
from embody_mqtt.errors import EmbodyError


def transcribe(
    files: Annotated[list[Path], typer.Argument(help="WAV, MP3, Ogg, FLAC, M4A…", readable=False)],
    stt: Annotated[str | None, typer.Option(metavar="ENGINE", help="Default: stt.engine.")] = None,
    config_path: ConfigPath = None,
) -> None:
    """Print the words in each audio file, one line a file."""
    from embody_mqtt.engines.stt import open_recogniser, with_engine
    from embody_mqtt.engines.stt.audio_file import read_audio

    recogniser = open_recogniser(with_engine(load(config_path), stt))
    recogniser.load()
    has_failed = False
    for file in files:
        try:
            text = recogniser.transcribe(read_audio(file))
        except EmbodyError as error:
            print(f"embody: {file}: {error}", file=sys.stderr)
            # An empty line keeps the later ones beside their files.
            text, has_failed = "", True
        print(text, flush=True)
    raise typer.Exit(int(has_failed))
