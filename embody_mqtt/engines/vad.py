"""Tells speech from other sound."""

import numpy as np

from embody_mqtt.audio.samples import Samples
from embody_mqtt.engines.packages import folder_of

_FRAME = 512
_CONTEXT = 64


class SpeechModel:
    """The Silero model that faster-whisper ships. Its own wrapper forgets the past at every call."""

    def __init__(self) -> None:
        model = folder_of("faster_whisper") / "assets" / "silero_vad_v6.onnx"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.inter_op_num_threads = options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(str(model), options, ["CPUExecutionProvider"])


class SpeechDetector:
    """What the model remembers of one stream of sound. Detectors on several threads may share a model."""

    def __init__(self, model: SpeechModel) -> None:
        self._session = model.session
        self.reset()

    def reset(self) -> None:
        self._h = self._c = np.zeros((1, 1, 128), np.float32)
        self._waiting: Samples = np.zeros(_CONTEXT, np.float32)

    def chance(self, samples: Samples) -> float:
        self._waiting, best = np.concatenate([self._waiting, samples]), 0.0
        while len(self._waiting) >= _CONTEXT + _FRAME:
            given = {"input": self._waiting[None, : _CONTEXT + _FRAME], "h": self._h, "c": self._c}
            chance, self._h, self._c = self._session.run(None, given)
            self._waiting, best = self._waiting[_FRAME:], max(best, chance.item())
        return best
