"""whisper.cpp's `whisper-cli`, started once an utterance."""

import re
import shutil
import subprocess
from pathlib import Path
from tempfile import NamedTemporaryFile

from embody_mqtt.audio.samples import Samples
from embody_mqtt.config import Config
from embody_mqtt.engines.stt.recogniser import Recogniser, wav_bytes
from embody_mqtt.errors import EngineError

PROGRAM = "whisper-cli"

# Such as [BLANK_AUDIO] and (wind blowing).
_SOUND_NOTE = re.compile(r"\[[^\]]*\]|\([^)]*\)")


class WhisperCli(Recogniser):
    def __init__(self, config: Config) -> None:
        if not shutil.which(PROGRAM):
            raise EngineError(f"{PROGRAM} is not on the PATH; install whisper.cpp")
        self._model = Path(config.stt.model or "").expanduser()
        if not self._model.is_file():
            raise EngineError(f"{PROGRAM} needs a model; set stt.model to the path of a ggml file")
        super().__init__(f"{PROGRAM} {self._model.name}", config, is_local=True)

    def _prepare(self) -> None:
        """The program loads its model on every run."""

    def _recognise(self, samples: Samples) -> str:
        options = [
            "--model",
            str(self._model),
            "--language",
            self._language,
            "--no-timestamps",
            "--no-prints",
        ]
        if self._settings.threads:
            options += ["--threads", str(self._settings.threads)]
        try:
            with NamedTemporaryFile(suffix=".wav") as wav:
                wav.write(wav_bytes(samples))
                wav.flush()
                done = subprocess.run(
                    [PROGRAM, *options, "--file", wav.name],
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    timeout=self._settings.timeout,
                )
        except subprocess.TimeoutExpired:
            raise EngineError(f"{self.name} timed out: no answer in {self._settings.timeout:g} s") from None
        except OSError as error:
            raise EngineError(f"{self.name} cannot be run: {error.strerror}") from error
        # It exits with 0 after some errors, such as an unknown language.
        complaint = re.search(r"^error: (.+)", done.stderr, re.MULTILINE)
        if done.returncode or complaint:
            cause = complaint[1] if complaint else f"exit status {done.returncode}"
            raise EngineError(f"{self.name} failed: {cause}")
        return _SOUND_NOTE.sub("", done.stdout)
