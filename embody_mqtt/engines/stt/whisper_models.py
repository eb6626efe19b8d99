"""Getting a Whisper model onto this machine, once."""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from faster_whisper.utils import _MODELS as READY_MADE
from filelock import FileLock
from huggingface_hub import snapshot_download

from embody_mqtt.config import cache_folder
from embody_mqtt.engines.stt.whisper_conversion import convert
from embody_mqtt.errors import EngineError

_SHARED_FILES = ["config.json", "preprocessor_config.json", "tokenizer.json"]
_READY_FILES = [*_SHARED_FILES, "model.bin", "vocabulary.*"]
_ORIGINAL_FILES = [*_SHARED_FILES, "model.safetensors", "generation_config.json"]
_ORIGINAL_NAMES = {"large": "large-v3", "turbo": "large-v3-turbo"}


def model_folder(name: str) -> Path:
    """`name` is a size, a Hugging Face repository, or a folder. Only the first call needs the network."""
    if name not in READY_MADE:
        given = Path(name).expanduser()
        if (given / "model.bin").is_file():
            return given
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
            raise EngineError(
                f"the Whisper model {name!r} is not a folder with a model.bin, a repository, "
                f"or one of {', '.join(READY_MADE)}"
            )
    folder = cache_folder() / "whisper" / name.replace("/", "--")
    if not folder.is_dir():
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{folder}.lock"):
                if not folder.is_dir():
                    _install(name, folder)
        except OSError as error:
            raise EngineError(f"cannot save the Whisper model in {folder}: {error.strerror}") from error
    return folder


def _install(name: str, folder: Path) -> None:
    """The folder appears whole or not at all."""
    print(f"Downloading the Whisper model {name} to {folder}", file=sys.stderr)
    failures = []
    for repository, files in _sources(name):
        with TemporaryDirectory(dir=folder.parent, prefix=".partial-") as scratch:
            try:
                made = _fetch(repository, files, Path(scratch))
            except Exception as error:  # The hub's client lets the errors of its transports through.
                cause = str(error).strip().partition("\n")[0]
                failures.append(f"{repository}: {cause or type(error).__name__}")
            else:
                made.rename(folder)
                return
    raise EngineError(f"cannot download the Whisper model {name}: {'; '.join(failures)}")


def _sources(name: str) -> list[tuple[str, list[str]]]:
    if name not in READY_MADE:
        return [(name, _READY_FILES + _ORIGINAL_FILES)]
    sources = [(READY_MADE[name], _READY_FILES)]
    if not name.startswith("distil"):
        # Some mirrors carry only OpenAI's own weights.
        sources.append((f"openai/whisper-{_ORIGINAL_NAMES.get(name, name)}", _ORIGINAL_FILES))
    return sources


def _fetch(repository: str, files: list[str], scratch: Path) -> Path:
    downloaded, converted = scratch / "downloaded", scratch / "converted"
    snapshot_download(repository, allow_patterns=files, local_dir=downloaded)
    if (downloaded / "model.bin").is_file():
        return downloaded
    convert(downloaded, converted)
    return converted
