"""The real wake models, also on the sound before and after the echo canceller."""

import sys

import numpy as np
import pytest

from embody_mqtt.audio.samples import BLOCK, RATE
from embody_mqtt.config import Config
from embody_mqtt.engines.packages import folder_of
from embody_mqtt.engines.wake import WakeDetector, wake_model_of
from embody_mqtt.errors import EngineError
from tests.peers.listening_node import ROOT, clip

QUIET = np.zeros(BLOCK, np.float32)


def test_a_phrase_heard_over_one_reply_does_not_wake_again_at_the_next():
    model = wake_model_of(Config.model_validate({"persona": {"wake_word": "hey jarvis"}}))
    detector, sound = WakeDetector(model, None), clip("hey_jarvis")
    blocks = [*[QUIET] * 50, *sound[: len(sound) // BLOCK * BLOCK].reshape(-1, BLOCK), *[QUIET] * 20]
    # The wake ends the reply, and with it the sound from before the canceller.
    assert any(detector.fires(QUIET, block) for block in blocks)
    assert not any(detector.fires(QUIET) for _ in range(50))
    assert not any(detector.fires(QUIET, QUIET) for _ in range(25))


def blocks_of(*sounds):
    sound = np.concatenate(sounds)
    return sound[: len(sound) // BLOCK * BLOCK].reshape(-1, BLOCK)


def wakes(detector, *sounds):
    return sum(detector.fires(block) for block in blocks_of(*sounds))


def bundled(phrase, engine="openWakeWord"):
    settings = {"persona": {"wake_word": phrase}, "wakeword": {"engine": engine}}
    return wake_model_of(Config.model_validate(settings))


@pytest.mark.parametrize("kind", ["tflite", pytest.param("onnx", marks=pytest.mark.slow)])
def test_an_openwakeword_model_wakes_once_on_its_phrase_and_on_nothing_else(kind):
    model = bundled("Hey, Jarvis") if kind == "tflite" else ROOT / ".cache/models/hey_jarvis.onnx"
    detector, phrase, pause = WakeDetector(model, None), clip("hey_jarvis"), np.zeros(RATE // 2, np.float32)
    assert wakes(detector, phrase, pause) == 1
    detector.reset()
    assert wakes(detector, pause, clip("what_time_is_it"), pause) == 0

    # A break in the sound forgets a phrase that was all but heard, and the next one counts at once.
    detector.reset()
    blocks = blocks_of(phrase, pause)
    heard_at = next(place for place, block in enumerate(blocks) if detector.fires(block))
    detector.reset()
    assert wakes(detector, *blocks[: heard_at - RATE // 5 // BLOCK]) == 0
    detector.reset()
    assert wakes(detector, *blocks[heard_at - RATE // 5 // BLOCK :]) == 0


def test_the_cutoff_replaces_openwakewords_own():
    assert wakes(WakeDetector(bundled("hey jarvis"), 1e-12), clip("what_time_is_it")) > 0


def test_openwakewords_bundled_models_are_used_only_when_asked_for():
    assert bundled("hey rhasspy", "microwakeword") is None
    assert bundled("hey hermes") is None
    for phrase in ("alexa", "hey mycroft", "hey rhasspy", "okay nabu"):
        assert wakes(WakeDetector(bundled(phrase), None), clip("hey_jarvis")) == 0


def test_a_file_that_is_no_openwakeword_model_is_named_with_the_cause(tmp_path):
    micro = bundled("hey jarvis", "microwakeword").with_suffix(".tflite")
    speech_detector = next((folder_of("faster_whisper") / "assets").glob("*.onnx"))
    for name, content, cause in [
        ("gone.tflite", None, "No such file"),
        ("page.tflite", b"<!doctype html>", "not a TensorFlow Lite file"),
        ("cut.TFLITE", bundled("alexa").read_bytes()[:5000], "damaged"),
        ("micro.tflite", micro.read_bytes(), "name its .json file"),
        ("page.onnx", b"<!doctype html>", "parsing failed"),
        ("other.onnx", speech_detector.read_bytes(), "another kind of input"),
    ]:
        if content:
            (tmp_path / name).write_bytes(content)
        with pytest.raises(EngineError, match=f"{name} is not an openWakeWord model.*{cause}"):
            WakeDetector(tmp_path / name, None)


def test_without_openwakeword_the_error_names_its_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "pyopen_wakeword", None)
    monkeypatch.delitem(sys.modules, "embody_mqtt.engines.wake_open", raising=False)
    with pytest.raises(EngineError, match="install the extra `openwakeword`"):
        WakeDetector(tmp_path / "mine.onnx", None)
    with pytest.raises(EngineError, match="install the extra `openwakeword`"):
        bundled("alexa")
