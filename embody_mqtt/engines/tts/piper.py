"""Piper, which needs no network once its voice is downloaded."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from piper import PiperConfig, PiperVoice

from embody_mqtt.audio.samples import Audio
from embody_mqtt.config import cache_folder
from embody_mqtt.config.defaults import default_voices
from embody_mqtt.engines.tts.engine import Choice
from embody_mqtt.engines.tts.phonemes import as_one_sentence
from embody_mqtt.engines.tts.piper_model import StagedModel, Tensors
from embody_mqtt.engines.tts.visemes import timed_visemes, with_visemes
from embody_mqtt.errors import EngineError

_REPOSITORY = "rhasspy/piper-voices"
_NAME = re.compile(r"(([a-z]+)_[A-Z]+)-(\w+)-(\w+)")
_VOICES = default_voices("piper")
_PEAK = 0.7


def voice_file(voice: str, suffix: str = "") -> Path:
    """Of a voice given by its path, or by its name, which is downloaded once."""
    if voice.endswith(".onnx"):
        return Path(voice + suffix).expanduser()
    if not (named := _NAME.fullmatch(voice)):
        raise EngineError(f"{voice!r} is neither a name such as {_VOICES['en']} nor an .onnx file")
    region, language, speaker, quality = named.groups()
    name, folder = f"{language}/{region}/{speaker}/{quality}/{voice}.onnx{suffix}", cache_folder() / "piper"
    kept = try_to_load_from_cache(_REPOSITORY, name, cache_dir=folder)
    return Path(kept if isinstance(kept, str) else hf_hub_download(_REPOSITORY, name, cache_dir=folder))


class Piper:
    def __init__(self, choice: Choice) -> None:
        self.voice = choice.voice_or_default(_VOICES)
        self._config = PiperConfig.from_dict(json.loads(voice_file(self.voice, ".json").read_bytes()))
        no_session: Any = None
        self._phonetics = PiperVoice(no_session, self._config, download_dir=cache_folder() / "piper")
        self.model = StagedModel(voice_file(self.voice))
        # Voices differ in loudness, and a sentence's own peak is not known when it starts.
        self._gain = 1.0
        self._gain = _PEAK / max(float(np.abs(each.samples).max()) for each in self.speak("1, 2, 3, 4, 5."))

    def speak(self, text: str) -> Iterator[Audio]:
        rate, hop = self._config.sample_rate, self._config.hop_length
        sounds = {ids[0]: sound for sound, ids in self._config.phoneme_id_map.items()}
        if phonemes := self.phonemes(text):
            ids = self._phonetics.phonemes_to_ids(phonemes)
            plan, frames = self.model.plan(self.inputs(ids))
            starts = (np.cumsum(frames) - frames) * hop / rate
            visemes = timed_visemes(zip(starts.tolist(), (sounds.get(each, "") for each in ids), strict=True))
            pieces = (Audio(samples * self._gain, rate) for samples in self.model.sound(plan))
            yield from with_visemes(pieces, visemes)

    def phonemes(self, text: str) -> list[str]:
        return as_one_sentence(self._phonetics.phonemize, text)

    def inputs(self, ids: list[int]) -> Tensors:
        config = self._config
        return {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            "scales": np.array([config.noise_scale, config.length_scale, config.noise_w_scale], np.float32),
            "sid": np.zeros(1, np.int64),
        }
