"""Smart Turn itself, how it gets here, and the chime as the real speech model hears it."""

import threading

import numpy as np
import pytest
from faster_whisper import decode_audio

from embody_mqtt.audio.samples import BLOCK, BLOCK_SECONDS, RATE, Block
from embody_mqtt.config import Config, load_config
from embody_mqtt.doctor.voice import _end_of_turn
from embody_mqtt.engines import turn_model
from embody_mqtt.engines.turn import SURELY_FINISHED, Pause
from embody_mqtt.engines.turn_model import SharedTurnModel, TurnModel, locate
from embody_mqtt.engines.vad import SpeechDetector, SpeechModel
from embody_mqtt.errors import ConfigError
from embody_mqtt.voice.listening.front_end import FrontEnd
from embody_mqtt.voice.speaking.chime import chime
from tests.peers.listening_node import ROOT, clip
from tests.peers.waiting import wait_until
from tests.test_listening_rooms import Source, blocks_of

COMMAND = clip("what_time_is_it")


def config_with(**voice_input):
    return Config.model_validate({"voice_input": voice_input})


def test_the_model_tells_a_whole_question_from_its_start():
    model = TurnModel(locate(Config())[0])
    whole = decode_audio(str(ROOT / "tests/data/commands/what's the weather like in New York.wav"))
    whole = whole[RATE * 4 // 10 :]
    assert model.finished_chance(whole) >= SURELY_FINISHED > model.finished_chance(whole[: RATE * 11 // 10])


def test_a_slow_download_holds_nothing_up_and_the_model_is_used_once_it_is_here(tmp_path, monkeypatch):
    real, arrives = locate(Config())[0], threading.Event()
    monkeypatch.setattr(turn_model, "cache_folder", lambda: tmp_path)

    def hub(repository, name, local_dir):
        arrives.wait(60)
        (file := tmp_path / name).write_bytes(real.read_bytes())
        return file

    monkeypatch.setattr("huggingface_hub.hf_hub_download", hub)
    with SharedTurnModel(Config()) as shared:
        shared.load()
        shared.judge(pause := Pause(COMMAND))
        assert not pause.awaits_model and pause.finished_chance is None
        assert "the words and silence decide" in _end_of_turn(Config()).text
        arrives.set()
        wait_until(lambda: pause.awaits_model or shared.judge(pause) or pause.finished_chance, 60)
        wait_until(lambda: pause.finished_chance, 60)
    assert "Smart Turn" in _end_of_turn(Config()).text


def test_a_bad_file_is_named_and_does_not_stop_the_listening(tmp_path, caplog):
    (file := tmp_path / "mine.onnx").write_text("no model")
    config = config_with(turn_model=str(file))
    SharedTurnModel(config).load()
    for told in (caplog.text, _end_of_turn(config).text):
        assert "the words and silence decide" in told and "mine.onnx" in told


def test_the_doctor_tells_of_a_fixed_silence():
    assert "0.8 s of silence ends a request" in _end_of_turn(config_with(closing_silence=0.8)).text


def test_a_file_is_found_beside_the_configuration_and_anything_else_is_a_name_on_the_hub(tmp_path):
    (file := tmp_path / "config.yaml").write_text("voice_input: {turn_model: models/turn.onnx}")
    assert locate(load_config(file)) == (tmp_path / "models" / "turn.onnx", None)
    file.write_text("voice_input: {turn_model: smart turn}")
    with pytest.raises(ConfigError, match="owner/name"):
        load_config(file)


@pytest.mark.parametrize("gain", [0.1, 1, 4])
def test_the_chime_is_no_speech(gain):
    detector = SpeechDetector(SpeechModel())
    assert max(map(detector.chance, blocks_of(np.pad(chime(RATE).samples * gain, RATE // 2)))) < 0.5


def test_words_under_the_chime_are_kept_as_they_are():
    ears = FrontEnd(Source(cancels_echo=False), None, None, may_cancel=True)
    ears.note_chime(100)
    ears.note_played(chime(RATE).samples, RATE, 100.02)
    for number, samples in enumerate(blocks_of(COMMAND[10 * BLOCK :])[:12], 1):
        heard = ears.process(Block(100 + number * BLOCK_SECONDS, samples), 1, is_speaking=False).block
        assert not heard.may_be_echo and (heard.samples == samples).all()
