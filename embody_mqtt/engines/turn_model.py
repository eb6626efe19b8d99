"""Smart Turn, which hears from the sound of speech whether it has come to its end."""

import logging
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np

from embody_mqtt.audio.samples import RATE, Samples
from embody_mqtt.bus.loop import Loop
from embody_mqtt.config import Config, cache_folder
from embody_mqtt.config.defaults import required_default
from embody_mqtt.engines.stt.spectrogram import log_mel
from embody_mqtt.engines.turn import Pause
from embody_mqtt.errors import EngineError

FILE_ON_THE_HUB = "smart-turn-v3.2-cpu.onnx"
_WINDOW_SECONDS = 8
_log = logging.getLogger(__name__)


def locate(config: Config) -> tuple[Path, str | None]:
    """The model's file, which may be missing, and the name on the hub that it comes from, if any."""
    name = config.voice_input.turn_model or required_default("turn", "smart-turn")
    if name.endswith(".onnx"):
        return Path(name), None
    return cache_folder() / "turn" / f"{name.replace('/', '--')}.onnx", name


def download(repository: str, file: Path) -> None:
    """The file appears whole or not at all."""
    from huggingface_hub import hf_hub_download

    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=file.parent, prefix=".partial-") as scratch:
            Path(hf_hub_download(repository, FILE_ON_THE_HUB, local_dir=scratch)).replace(file)
    except Exception as error:  # The hub's client lets the errors of its transports through.
        cause = str(error).strip().partition("\n")[0]
        raise EngineError(f"cannot download the turn model {repository}: {cause}") from error


class TurnModel:
    def __init__(self, file: Path) -> None:
        """Raises EngineError."""
        import onnxruntime
        from faster_whisper.feature_extractor import FeatureExtractor

        self._filters = FeatureExtractor().mel_filters
        options = onnxruntime.SessionOptions()
        options.inter_op_num_threads = options.intra_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(str(file), options, ["CPUExecutionProvider"])
            # This refuses a model of another kind, and makes the slow first run.
            self.finished_chance(np.zeros(RATE, np.float32))
        except Exception as error:  # The runtime's errors have no base of their own.
            raise EngineError(f"cannot load the turn model {file}: {error}") from error

    def finished_chance(self, samples: Samples) -> float:
        size = _WINDOW_SECONDS * RATE
        window = np.pad(samples[-size:], (max(0, size - len(samples)), 0))
        window = (window - window.mean()) / np.sqrt(window.var() + 1e-7)
        features = log_mel(window, self._filters, _WINDOW_SECONDS)
        return float(self._session.run(None, {"input_features": features[None]})[0].item())


class SharedTurnModel:
    """One model for all rooms. It has a thread of its own, so that it runs beside the transcription."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._model: TurnModel | None = None
        self._download: threading.Thread | None = None
        self._loop = Loop("embody-turn")

    def __enter__(self) -> Self:
        self._loop.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._loop.stop()

    def load(self) -> None:
        """It never waits for a download, and never fails: a room can listen without the model."""
        is_downloading = self._download and self._download.is_alive()
        if self._model or is_downloading or self._config.voice_input.closing_silence:
            return
        file, repository = locate(self._config)
        if repository and not file.exists():
            self._download = threading.Thread(
                target=self._open, args=(file, repository), name="embody-turn-download", daemon=True
            )
            self._download.start()
        else:
            self._open(file)

    def judge(self, pause: Pause, when_done: Callable[[], object] = lambda: None) -> None:
        """From any thread. With no model, it leaves the pause as it is, and does not call back."""
        if self._model:
            pause.awaits_model = True
            self._loop.call(partial(self._judge, self._model, pause, when_done))

    def _open(self, file: Path, repository: str | None = None) -> None:
        try:
            if repository:
                download(repository, file)
            self._model = TurnModel(file)
        except EngineError as error:
            _log.warning("the words and silence decide when a request ends: %s", error)

    @staticmethod
    def _judge(model: TurnModel, pause: Pause, when_done: Callable[[], object]) -> None:
        try:
            if pause.is_wanted:
                pause.finished_chance = model.finished_chance(pause.samples)
        finally:
            pause.awaits_model = False
            when_done()
