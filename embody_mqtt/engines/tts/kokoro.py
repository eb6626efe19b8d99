"""Kokoro, which needs no network once its model and its voice are downloaded."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from piper.phonemize_espeak import EspeakPhonemizer

from embody_mqtt.audio.samples import Audio, Samples
from embody_mqtt.config import cache_folder
from embody_mqtt.config.defaults import default_voices, required_default
from embody_mqtt.engines.tts.engine import Choice
from embody_mqtt.engines.tts.kokoro_phonemes import LANGUAGES, PLAIN_SOUNDS, respelt, stretches
from embody_mqtt.engines.tts.phonemes import as_one_sentence, espeak_lock
from embody_mqtt.engines.tts.visemes import timed_visemes, with_visemes
from embody_mqtt.errors import EngineError

_REPOSITORY = required_default("tts", "kokoro")
_VOICES = default_voices("kokoro")
_NAME = re.compile(r"([a-z])[fm]_\w+")
_BUILD = re.compile(r"model(_\w+)?")
_RATE = 24_000
# A voice is a table of styles, with one row for each length of input.
_STYLES = (510, 1, 256)
# How many frames each sign lasts. The model works that out, but does not give it.
_DURATIONS = "/encoder/Clip_output_0"
_FRAME_SAMPLES = 600
# The sound runs this far ahead of those durations.
_LEAD_FRAMES = 3
# The model puts about a third of a second of silence at each end of a stretch.
_QUIET = 0.005
_MARGIN_SAMPLES = _RATE // 40
_PAUSE_SAMPLES = _RATE // 5


def kokoro_file(name: str, folder: Path | None = None) -> Path:
    """From the user's copy of the hub's repository, or else from the hub, once."""
    if folder:
        if not (folder / name).is_file():
            raise EngineError(f"{folder / name} is missing; voice.model must be a copy of {_REPOSITORY}")
        return folder / name
    cache = cache_folder() / "kokoro"
    kept = try_to_load_from_cache(_REPOSITORY, name, cache_dir=cache)
    try:
        return Path(kept if isinstance(kept, str) else hf_hub_download(_REPOSITORY, name, cache_dir=cache))
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise EngineError(f"{name} cannot be downloaded from {_REPOSITORY}: {error}") from None


def _language_of(voice: str) -> str:
    named = _NAME.fullmatch(Path(voice).stem if voice.endswith(".bin") else voice)
    if not named:
        raise EngineError(
            f"{voice!r} is neither a name such as {_VOICES['en']} nor a .bin file with such a name"
        )
    if named[1] not in LANGUAGES:
        raise EngineError(
            f"the language of {voice} is not supported; take a voice whose name starts with one of "
            + ", ".join(LANGUAGES)
        )
    return LANGUAGES[named[1]]


def _styles(path: Path) -> Samples:
    try:
        return np.fromfile(path, "<f4").reshape(_STYLES)
    except (OSError, ValueError) as error:
        raise EngineError(f"{path} is not a Kokoro voice: {error}") from None


def _session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # Threads that spin would take the cores from the sound card's callback.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Protocol buffers merge when they are joined, so this adds an output without parsing the weights.
    addition = onnx.ModelProto(graph=onnx.GraphProto(output=[onnx.ValueInfoProto(name=_DURATIONS)]))
    model = path.read_bytes() + addition.SerializeToString()
    try:
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base.
        raise EngineError(f"{path} is not a model of {_REPOSITORY}: {error}") from None
    # It would keep a second copy of the weights, for a change of provider that never comes.
    session._model_bytes = None
    return session


class Kokoro:
    def __init__(self, choice: Choice) -> None:
        self.voice = choice.voice_or_default(_VOICES)
        self._language = _language_of(self.voice)
        model = choice.model or "model"
        build, folder = (model, None) if _BUILD.fullmatch(model) else ("model", Path(model).expanduser())
        # The small files come first, so that a mistake in a name costs no long download.
        self._styles = _styles(
            Path(self.voice).expanduser()
            if self.voice.endswith(".bin")
            else kokoro_file(f"voices/{self.voice}.bin", folder)
        )
        self._ids = json.loads(kokoro_file("tokenizer.json", folder).read_bytes())["model"]["vocab"]
        self._session = _session(kokoro_file(f"onnx/{build}.onnx", folder))
        with espeak_lock:
            self._phonemize = partial(EspeakPhonemizer().phonemize, self._language)

    def speak(self, text: str) -> Iterator[Audio]:
        phonemes = respelt("".join(as_one_sentence(self._phonemize, text)), self._language)
        for stretch in stretches("".join(sign for sign in phonemes if sign in self._ids)):
            yield from self._say(stretch)

    def _say(self, stretch: str) -> Iterator[Audio]:
        signs = f"${stretch}$"
        inputs = {
            "input_ids": np.array([[self._ids[sign] for sign in signs]], np.int64),
            "style": self._styles[len(stretch) - 1],
            "speed": np.ones(1, np.float32),
        }
        samples, frames = (each.ravel() for each in self._session.run(["waveform", _DURATIONS], inputs))
        loud = np.flatnonzero(np.abs(samples) > _QUIET)
        if not len(loud):
            return
        first = max(0, loud[0] - _MARGIN_SAMPLES)
        last = loud[-1] + (_PAUSE_SAMPLES if stretch[-1] in ".,;:!?" else _MARGIN_SAMPLES)
        starts = ((np.cumsum(frames) - frames - _LEAD_FRAMES) * _FRAME_SAMPLES - first) / _RATE
        sounds = (PLAIN_SOUNDS.get(sign, sign) for sign in signs)
        visemes = timed_visemes(zip(starts.tolist(), sounds, strict=True))
        yield from with_visemes([Audio(samples[first:last], _RATE)], visemes)
