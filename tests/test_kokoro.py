"""The real Kokoro, in its small build, heard by the real Whisper."""

import sys

import numpy as np
import pytest
import soxr

from embody_mqtt.audio.samples import RATE
from embody_mqtt.config import Config
from embody_mqtt.config.defaults import default_voices
from embody_mqtt.config.voice import Voice
from embody_mqtt.engines.stt import open_recogniser
from embody_mqtt.engines.tts.fallback import FallbackTts, choices, open_engine
from embody_mqtt.engines.tts.kokoro import kokoro_file
from embody_mqtt.engines.tts.kokoro_phonemes import respelt, stretches
from embody_mqtt.errors import EngineError
from embody_mqtt.protocol.node import Viseme
from embody_mqtt.speech.transcript import words_of
from tests.peers.listening_node import ROOT

VOICES = ROOT / ".cache/models/kokoro-voices"


def kokoro(**settings):
    return open_engine(choices(Voice(provider="kokoro", **settings), None)[0])


@pytest.mark.slow
def test_a_sentence_comes_clause_by_clause_with_its_visemes_and_is_understood():
    voice = str(VOICES / "af_heart.bin")
    settings = Voice(provider="Kokoro", voice_id=voice, model="model_quantized", fallback=(), timeout=120)
    tts = FallbackTts(settings, pytest.fail, lambda: None)
    tts.load()
    text = "The front door is locked, but my window is open."
    first, second = tts.speak(text)

    samples = soxr.resample(np.concatenate([first.samples, second.samples]), first.rate, RATE)
    assert words_of(open_recogniser(Config()).transcribe(samples)) == words_of(text)
    for piece in first, second:
        assert np.abs(piece.samples[: piece.rate // 10]).max() > 0.005
    # The lips close for "but", "my" and "open".
    closed = [at for at, shape in second.visemes if shape == Viseme.CLOSED]
    assert len(closed) == 3
    assert closed[0] < 0.15 < 0.7 < closed[2] < len(second.samples) / second.rate
    # The P of "open" is a moment of silence.
    shut = second.samples[int(closed[2] * second.rate) :][: second.rate // 20]
    assert shut.std() < second.samples.std() / 2


@pytest.mark.slow
def test_a_folder_stands_in_for_the_hub_and_the_language_picks_the_voice(tmp_path):
    (tmp_path / "onnx").mkdir()
    (tmp_path / "onnx/model.onnx").symlink_to(kokoro_file("onnx/model_quantized.onnx"))
    (tmp_path / "tokenizer.json").symlink_to(kokoro_file("tokenizer.json"))
    (tmp_path / "voices").symlink_to(VOICES)
    engine = kokoro(model=str(tmp_path), language="es-MX")
    (audio,) = engine.speak("Hola.")
    assert engine.voice == "ef_dora"
    # In English, the H would be said, with an open mouth.
    assert [shape for _, shape in audio.visemes if shape != Viseme.REST][0] == Viseme.ROUND  # noqa: RUF015
    assert list(engine.speak(" ")) == []
    assert all((VOICES / f"{name}.bin").exists() for name in default_voices("kokoro").values())


def test_a_mistake_is_named_before_anything_is_downloaded(tmp_path):
    (tmp_path / "af_cut.bin").write_bytes(bytes(400))
    for settings, cause in [
        ({"voice_id": "en_US-john-medium"}, "neither a name such as af_heart"),
        ({"voice_id": "jf_alpha"}, "language of jf_alpha is not supported"),
        ({"language": "ko"}, "no default voice for ko"),
        ({"voice_id": str(tmp_path / "af_cut.bin")}, "af_cut.bin is not a Kokoro voice"),
        ({"voice_id": str(tmp_path / "af_gone.bin")}, "af_gone.bin is not a Kokoro voice"),
        ({"model": str(tmp_path)}, "af_heart.bin is missing; voice.model must be a copy of"),
    ]:
        with pytest.raises(EngineError, match=cause):
            kokoro(**settings)


def test_without_its_libraries_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "piper.phonemize_espeak", None)
    monkeypatch.delitem(sys.modules, "embody_mqtt.engines.tts.kokoro")
    with pytest.raises(EngineError, match="install the extra `kokoro`"):
        kokoro()


def test_phonemes_are_written_as_kokoro_learnt_them():
    assert respelt("ðə bˈɔɪz tʃˈɜːtʃ bˈʌʔn\u0329", "en-us") == "ðə bˈYz ʧˈɜɹʧ bˈʌtᵊn"
    assert respelt("həlˈəʊ ðˈeə", "en") == "həlˈQ ðˈɛː"
    assert respelt("pˈero", "es") == "pˈero"


def test_stretches_follow_clauses_and_lose_nothing_of_a_long_one():
    assert stretches("jˈɛs, ðə dˈɔɹ ɪz lˈɑkt, fɔɹ nˈW.") == ["jˈɛs, ðə dˈɔɹ ɪz lˈɑkt,", "fɔɹ nˈW."]
    for long in (" ".join(["wˈɜɹd"] * 18), " ".join(["wˈɜɹd"] * 200), "a" * 2000):
        parts = stretches(long)
        assert "".join(parts).replace(" ", "") == long.replace(" ", "")
        assert max(map(len, parts)) < 120
    assert min(map(len, stretches(" ".join(["wˈɜɹd"] * 18)))) > 30
