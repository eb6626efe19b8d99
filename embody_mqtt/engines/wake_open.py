"""Runs an openWakeWord model, which judges the last second or so of a shared speech embedding."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pyopen_wakeword import OpenWakeWord, OpenWakeWordFeatures

from embody_mqtt.audio.samples import RATE, Samples
from embody_mqtt.errors import EngineError

# Its makers tune every model for this.
_CUTOFF = 0.5
_EMBEDDING_SIZE = 96
# The library takes at most 10 s in one call.
_MOST_BYTES = 2 * RATE


class _Judge(NamedTuple):
    """How many embeddings a model reads, and how likely it finds its phrase in them."""

    steps: int
    probability: Callable[[Samples], float]


class OpenModel:
    def __init__(self, path: Path, cutoff: float | None) -> None:
        """Raises EngineError."""
        self._cutoff = cutoff or _CUTOFF
        self._features = OpenWakeWordFeatures.from_builtin()
        # The library starts on 8 s of silence, after each reset too, which would hold up the microphone.
        self._features.new_audio_samples = 0
        *_, self._quiet = self._features.process_streaming(bytes(2 * RATE))
        self._quiet_mels = self._features.mels[-1].copy()
        try:
            is_onnx = path.suffix.lower() == ".onnx"
            self._judge = _onnx_judge(path) if is_onnx else _tflite_judge(path, self._features.lib)
            self.reset()
            self._judge.probability(self._window)
        except Exception as error:  # ONNX Runtime's errors share no base.
            raise EngineError(f"{path} is not an openWakeWord model for one phrase: {error}") from None

    def reset(self) -> None:
        self._features.audio[:] = 0
        self._features.mels[:] = self._quiet_mels
        self._window = np.tile(self._quiet[0], (1, self._judge.steps, 1))

    def hears(self, pcm: bytes) -> bool:
        is_heard = False
        for start in range(0, len(pcm), _MOST_BYTES):
            for embedding in self._features.process_streaming(pcm[start : start + _MOST_BYTES]):
                self._window = np.concatenate((self._window[:, 1:], embedding[0]), axis=1)
                is_heard |= self._judge.probability(self._window) >= self._cutoff
        return is_heard


def _steps(shape: list[Any], advice: str = "") -> int:
    if len(shape) != 3 or shape[2] != _EMBEDDING_SIZE or not isinstance(shape[1], int):
        raise ValueError(f"it takes another kind of input, of the shape {shape}{advice}")
    return shape[1]


def _onnx_judge(path: Path) -> _Judge:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # The model is tiny, and a pool of threads would spin between its runs.
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    taken = session.get_inputs()[0]
    return _Judge(_steps(taken.shape), lambda window: session.run(None, {taken.name: window})[0].item())


def _tflite_judge(path: Path, library: Any) -> _Judge:
    shape = _tflite_shape(path, library)
    steps = _steps(shape, "; for a microWakeWord model, name its .json file")
    model = OpenWakeWord.from_model(path)

    def probability(window: Samples) -> float:
        model.reset()
        return max(model.process_streaming(window[np.newaxis]))

    return _Judge(steps, probability)


def _tflite_shape(path: Path, library: Any) -> list[int]:
    """The wrapper checks no result, so a damaged file would crash the process."""
    if path.read_bytes()[4:8] != b"TFL3":
        raise ValueError("it is not a TensorFlow Lite file")
    with ExitStack() as made:
        if not (model := library.TfLiteModelCreateFromFile(bytes(path))):
            raise ValueError("it is damaged; download it again")
        made.callback(library.TfLiteModelDelete, model)
        if not (interpreter := library.TfLiteInterpreterCreate(model, None)):
            raise ValueError("TensorFlow Lite cannot run it; try its .onnx file")
        made.callback(library.TfLiteInterpreterDelete, interpreter)
        if library.TfLiteInterpreterAllocateTensors(interpreter):
            raise ValueError("TensorFlow Lite cannot run it; try its .onnx file")
        tensor = library.TfLiteInterpreterGetInputTensor(interpreter, 0)
        return [library.TfLiteTensorDim(tensor, axis) for axis in range(library.TfLiteTensorNumDims(tensor))]
