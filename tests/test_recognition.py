"""Real Whisper, on real recordings."""

import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import numpy as np
import pytest
from faster_whisper.feature_extractor import FeatureExtractor

from embody_mqtt.audio.samples import RATE
from embody_mqtt.config import Config
from embody_mqtt.engines.stt import open_recogniser, whisper, whisper_models, with_engine
from embody_mqtt.engines.stt.audio_file import read_audio
from embody_mqtt.engines.stt.recogniser import wav_bytes
from embody_mqtt.engines.stt.spectrogram import log_mel
from embody_mqtt.errors import EngineError
from tests.peers.embody import embody, refusal

pytestmark = pytest.mark.xdist_group("recognition")

DOOR = Path(__file__).parent / "data" / "commands" / "lock the Front Door.wav"
WEATHER = DOOR.with_name("what's the weather like in New York.wav")


def opened(**sections):
    return open_recogniser(Config.model_validate(sections))


def plain(text):
    return text.lower().strip(".?")


@pytest.fixture(scope="module")
def recogniser():
    return opened(voice={"language": "en-GB"}, stt={"threads": 1})


def test_a_command_is_heard_in_the_short_window(recogniser, monkeypatch):
    monkeypatch.delattr(whisper.Whisper, "_in_full_windows")
    samples = np.pad(read_audio(DOOR), 20 * RATE)
    before = samples.copy()
    assert plain(recogniser.transcribe(samples)) == "lock the front door"
    assert np.array_equal(samples, before)


def test_silence_and_noise_give_nothing(recogniser):
    hiss = np.random.default_rng(0).normal(size=3 * RATE)
    hum = np.sin(np.arange(3 * RATE) * 2 * np.pi * 50 / RATE)
    click = np.pad(np.ones(40), RATE)
    for sound in (hiss[:0], hiss[:10], hiss * 0, hiss * 0.003, hiss * 0.2, hum * 0.3, click):
        assert recogniser.transcribe(sound.astype(np.float32)) == ""


def test_speech_past_thirty_seconds_is_kept(recogniser):
    text = recogniser.transcribe(
        np.concatenate([np.pad(read_audio(DOOR), (0, 30 * RATE)), read_audio(WEATHER)])
    )
    assert "front door" in text.lower() and "New York" in text


def test_output_that_reaches_the_cap_is_redone_in_full(recogniser, monkeypatch):
    monkeypatch.setattr(whisper, "_TOKENS_A_SECOND", 0)
    monkeypatch.setattr(whisper, "_SPARE_TOKENS", 5)
    assert plain(recogniser.transcribe(read_audio(WEATHER))) == "what's the weather like in new york"


def test_only_a_longer_request_gets_a_beam_search(recogniser, monkeypatch):
    recogniser.load()
    decode, beams = recogniser._decode, []
    monkeypatch.setattr(recogniser, "_decode", lambda *given: beams.append(given[-1]) or decode(*given))
    recogniser.transcribe(read_audio(DOOR))
    assert beams == [1]
    text = recogniser.transcribe(np.concatenate([read_audio(DOOR), read_audio(WEATHER)]))
    assert beams == [1, 5] and "front door" in text.lower() and "New York" in text


def test_a_command_that_the_beam_search_doubles_is_heard_once(recogniser, monkeypatch):
    # On this clip it gives "lock the front door lock the front door".
    monkeypatch.setattr(whisper, "_BEAM_FROM_SECONDS", 0)
    monkeypatch.delattr(whisper.Whisper, "_in_full_windows")
    assert plain(recogniser.transcribe(read_audio(DOOR))) == "lock the front door"


def test_the_spectrogram_is_faster_whispers():
    samples, theirs = read_audio(DOOR), FeatureExtractor()
    expected = theirs(samples, padding=0)
    ours = log_mel(samples, theirs.mel_filters, 5)
    assert ours.shape == (80, 500) and not ours[:, expected.shape[1] :].any()
    assert np.allclose(ours[:, : expected.shape[1]], expected, atol=1e-3)


def test_opening_imports_nothing_heavy():
    code = (
        "import sys; from embody_mqtt.config import Config; from embody_mqtt.engines import stt;"
        "stt.open_recogniser(Config()); sys.exit('faster_whisper' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_old_name_of_the_model_counts_unless_the_new_one_is_set():
    assert opened(voice_input={"stt_model": "tiny"}).name == "whisper tiny"
    assert opened(voice_input={"stt_model": "tiny"}, stt={"model": "small"}).name == "whisper small"


def test_another_engine_does_not_inherit_the_key_or_the_model():
    config = Config.model_validate({"stt": {"engine": "groq", "model": "m", "api_key": "k", "timeout": 3}})
    other = with_engine(config, "OpenAI").stt
    assert (other.engine, other.model, other.api_key, other.timeout) == ("openai", None, None, 3)
    assert with_engine(config, "groq") == with_engine(config, None) == config


def test_a_bad_model_or_language_is_named(tmp_path):
    with pytest.raises(EngineError, match=r"'bass' is not a folder.*base"):
        opened(stt={"model": "bass"}).load()
    (tmp_path / "model.bin").write_text("cut short")
    with pytest.raises(EngineError, match="cannot load the Whisper model in"):
        opened(stt={"model": str(tmp_path)}).load()
    with pytest.raises(EngineError, match="does not know the language 'xx'"):
        opened(voice={"language": "xx"}).load()


def test_a_failed_download_leaves_nothing_and_racing_ones_fetch_once(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    fetched, is_online = [], threading.Event()

    def hub(repository, allow_patterns, local_dir):
        local_dir.mkdir()
        (local_dir / "model.bin").write_text("weights")
        if not is_online.is_set():
            raise ConnectionError("the line dropped")
        fetched.append(repository)

    monkeypatch.setattr(whisper_models, "snapshot_download", hub)
    with pytest.raises(
        EngineError, match=r"Systran/faster-whisper-base: the line.*openai/whisper-base: the line"
    ):
        whisper_models.model_folder("base")
    assert not list(tmp_path.rglob("model.bin"))
    is_online.set()
    with ThreadPoolExecutor() as pool:
        (folder,) = set(pool.map(whisper_models.model_folder, ["base"] * 4))
    assert fetched == ["Systran/faster-whisper-base"] and (folder / "model.bin").is_file()


def test_transcribe_prints_a_line_a_file_offline_and_goes_on_after_a_bad_one(tmp_path):
    whisper_models.model_folder("base")
    mp3, quiet, text, missing = (tmp_path / name for name in ("a.mp3", "quiet.wav", "text.wav", "gone.wav"))
    with av.open(WEATHER) as source, av.open(mp3, "w") as target:
        stream = target.add_stream("mp3", rate=44100, layout="stereo")
        for frame in [*source.decode(audio=0), None]:
            target.mux(stream.encode(frame))
    quiet.write_bytes(wav_bytes(np.zeros(RATE)))
    text.write_text("not sound")
    door = shutil.copy(DOOR, tmp_path / "12:30.wav")

    done = embody("transcribe", mp3, quiet, text, missing, door, env={"HF_HUB_OFFLINE": "1"})
    lines = [plain(line) for line in done.stdout.splitlines()]
    assert lines == ["what's the weather like in new york", "", "", "", "lock the front door"]
    assert done.returncode == 1 and done.stderr.splitlines() == [
        f"embody: {text}: it holds no audio in a known format",
        f"embody: {missing}: cannot read it: No such file or directory",
    ]


def test_transcribe_lists_the_engines_for_an_unknown_one():
    assert "'wisper'; use one of whisper, " in refusal("transcribe", DOOR, "--stt", "wisper")
