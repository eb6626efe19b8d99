"""Whisper on this machine, through faster-whisper, tuned for short commands."""

import math
import os
import re
from typing import Any

from embody_mqtt.audio.samples import RATE, Samples
from embody_mqtt.config import Config
from embody_mqtt.config.defaults import required_default
from embody_mqtt.engines.stt.recogniser import Recogniser
from embody_mqtt.errors import EngineError

DEFAULT_MODEL = required_default("stt", "whisper")

_FULL_WINDOW = 30
# At 4 s the decoder begins to repeat itself.
_LEAST_WINDOW = 5
_WINDOW_MARGIN = 2
# A wider window makes the model surer of a longer request. On a command it is apt to repeat itself.
_WIDE_MARGIN = 5
_WIDE_FROM_SECONDS = 3
# Quick Korean takes about ten tokens a second. Output that reaches this cap is a loop.
_TOKENS_A_SECOND = 12
_SPARE_TOKENS = 16
_LOOPING_COMPRESSION = 2.4
# A beam search hears longer requests better. On a short command it is only slower, and apt to loop.
_BEAM = 5
_BEAM_FROM_SECONDS = 2.3
_NO_SPEECH_PROBABILITY = 0.6


def _starts_over(text: str) -> bool:
    """A command that comes out twice would be obeyed twice. A person who repeats it only costs time."""
    openings = [re.findall(r"\w+", sentence.lower())[:3] for sentence in re.split(r"[.?!。]\s", text)]
    return openings[0] in openings[1:]


def _repeats_opening(text: str) -> bool:
    """Stricter than `_starts_over`, since a beam search may repeat a sentence with no full stop between."""
    words = re.findall(r"\w+", text.lower())
    return any(words[at : at + 2] == words[:2] for at in range(1, len(words)))


class Whisper(Recogniser):
    def __init__(self, config: Config) -> None:
        self._model_name = config.stt.model or config.voice_input.stt_model or DEFAULT_MODEL
        super().__init__(f"whisper {self._model_name}", config, is_local=True)
        self._model: Any = None
        self._tokenizer: Any = None
        self._suppressed: list[int] = []

    def _prepare(self) -> None:
        import numpy as np
        from faster_whisper import WhisperModel
        from faster_whisper.tokenizer import Tokenizer
        from faster_whisper.transcribe import get_suppressed_tokens

        from embody_mqtt.engines.stt.whisper_models import model_folder

        folder = model_folder(self._model_name)
        threads = self._settings.threads or min(4, os.cpu_count() or 1)
        try:
            self._model = WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=threads)
        except Exception as error:  # The tokenizer's library raises plain Exception.
            raise EngineError(f"cannot load the Whisper model in {folder}: {error}") from error
        if self._language not in self._model.supported_languages:
            raise EngineError(
                f"{self.name} does not know the language {self._language!r}; see voice.language and stt.model"
            )
        self._tokenizer = Tokenizer(
            self._model.hf_tokenizer, self._model.model.is_multilingual, "transcribe", self._language
        )
        self._suppressed = list(get_suppressed_tokens(self._tokenizer, [-1]))
        # The first run allocates its buffers, and is slow.
        self._in_short_window(np.zeros(RATE // 10, np.float32))

    def _recognise(self, samples: Samples) -> str:
        try:
            text = self._in_short_window(samples)
            return self._in_full_windows(samples) if text is None else text
        except RuntimeError as error:
            raise EngineError(f"{self.name} failed: {error}") from error

    def _in_short_window(self, samples: Samples) -> str | None:
        """None if the speech does not fit, or the result cannot be trusted.

        Whisper pads everything to 30 s, and encoding that padding is most of the cost of a command.
        """
        from embody_mqtt.engines.stt.spectrogram import log_mel

        seconds = len(samples) / RATE
        if math.ceil(seconds) + _WINDOW_MARGIN > _FULL_WINDOW:
            return None
        margin = _WIDE_MARGIN if seconds >= _WIDE_FROM_SECONDS else _WINDOW_MARGIN
        window = min(_FULL_WINDOW, max(_LEAST_WINDOW, math.ceil(seconds) + margin))
        features = log_mel(samples, self._model.feature_extractor.mel_filters, window)
        encoded = self._model.encode(features)
        if seconds >= _BEAM_FROM_SECONDS:
            text = self._decode(encoded, seconds, _BEAM)
            if text is not None and not _repeats_opening(text):
                return text
        return self._decode(encoded, seconds, 1)

    def _decode(self, encoded: object, seconds: float, beam: int) -> str | None:
        """None if the result cannot be trusted."""
        from faster_whisper.transcribe import get_compression_ratio

        most_tokens = _SPARE_TOKENS + int(seconds * _TOKENS_A_SECOND)
        # Timestamps stay on: without them, a short window makes the decoder repeat the sentence.
        (result,) = self._model.model.generate(
            encoded,
            [self._tokenizer.sot_sequence],
            beam_size=beam,
            # CTranslate2 generates at most half of this.
            max_length=min(2 * most_tokens, self._model.max_length),
            suppress_tokens=self._suppressed,
            return_no_speech_prob=True,
        )
        if result.no_speech_prob > _NO_SPEECH_PROBABILITY:
            return ""
        tokens = result.sequences_ids[0]
        text: str = self._tokenizer.decode(tokens)
        is_cut = len(tokens) >= min(most_tokens, self._model.max_length // 2)
        return (
            None
            if is_cut or _starts_over(text) or get_compression_ratio(text) > _LOOPING_COMPRESSION
            else text
        )

    def _in_full_windows(self, samples: Samples) -> str:
        segments, _ = self._model.transcribe(
            samples, language=self._language, beam_size=1, condition_on_previous_text=False, vad_filter=True
        )
        return "".join(segment.text for segment in segments)
