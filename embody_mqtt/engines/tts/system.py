"""The system's own voice: `say` on macOS, espeak-ng elsewhere."""

import shutil
import subprocess
import sys
import tempfile
import wave
from collections.abc import Iterator

from embody_mqtt.audio.samples import Audio
from embody_mqtt.engines.tts.engine import Choice, from_pcm
from embody_mqtt.errors import EngineError


class SystemVoice:
    def __init__(self, choice: Choice) -> None:
        if sys.platform == "darwin":
            self.voice = choice.voice or "default"
            named = ["-v", choice.voice] if choice.voice else []
            self._argv = ["say", *named, "--data-format=LEI16@22050", "-o"]
        else:
            self.voice = choice.voice or choice.settings.language
            self._argv = ["espeak-ng", "-v", self.voice, "--stdin", "-w"]
        if not shutil.which(self._argv[0]):
            raise EngineError("espeak-ng is missing; on Debian, sudo apt install espeak-ng")
        self._timeout = choice.settings.timeout
        list(self.speak("1"))

    def speak(self, text: str) -> Iterator[Audio]:
        with tempfile.NamedTemporaryFile(suffix=".wav") as file:
            # Through stdin, so that no text can be taken for an option.
            done = subprocess.run(
                [*self._argv, file.name], input=text.encode(), capture_output=True, timeout=self._timeout
            )
            if done.returncode:
                raise EngineError(done.stderr.decode(errors="replace"))
            with wave.open(file.name) as sound:
                yield from from_pcm([sound.readframes(sound.getnframes())], sound.getframerate())
