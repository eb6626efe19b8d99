"""Any audio file, as the samples that a recogniser takes."""

from pathlib import Path

from embody_mqtt.audio.samples import RATE, Samples
from embody_mqtt.errors import AudioError


def read_audio(path: Path) -> Samples:
    from av import FFmpegError
    from faster_whisper import decode_audio

    try:
        # Opened here, because FFmpeg would take a name with a colon for an address.
        with path.open("rb") as file:
            try:
                samples: Samples = decode_audio(file, RATE)
            except (FFmpegError, IndexError, OSError, ValueError):
                raise AudioError("it holds no audio in a known format") from None
    except OSError as error:
        raise AudioError(f"cannot read it: {error.strerror}") from error
    return samples
