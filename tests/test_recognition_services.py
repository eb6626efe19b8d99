"""The services and whisper-cli, against stand-ins that follow their documented requests and errors."""

import io
import json
import sys
import threading
import wave
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from flask import Flask, request
from pydantic import ValidationError
from werkzeug.serving import make_server

from embody_mqtt.audio.samples import RATE
from embody_mqtt.config import Config
from embody_mqtt.engines.stt import open_recogniser
from embody_mqtt.engines.stt.audio_file import read_audio
from embody_mqtt.engines.stt.services import SERVICES
from embody_mqtt.errors import EngineError

KEY = "sk-secret"
WORDS = " Lock the\nfront door. "
DEEPGRAM = {"results": {"channels": [{"alternatives": [{"transcript": WORDS}]}]}}


@pytest.fixture(scope="module")
def speech():
    return read_audio(Path(__file__).parent / "data" / "commands" / "lock the Front Door.wav")


@pytest.fixture
def service():
    state = SimpleNamespace(answer={"text": WORDS}, requests=[], may_answer=threading.Event())
    state.may_answer.set()
    app = Flask(__name__)

    @app.post("/<path:_>")
    def answer(_):
        is_raw = request.mimetype == "audio/wav"
        state.requests.append(
            SimpleNamespace(
                path=request.path,
                headers=request.headers,
                fields=(request.args if is_raw else request.form).to_dict(),
                wav=request.data if is_raw else request.files["file"].read(),
            )
        )
        state.may_answer.wait()
        return state.answer

    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    state.url = f"http://127.0.0.1:{server.port}/v1/"
    state.stop = lambda: (server.shutdown(), server.server_close())
    yield state
    state.may_answer.set()
    state.stop()


def opened(engine, **stt):
    config = {"voice": {"language": "ko-KR"}, "stt": {"engine": engine, **stt}}
    return open_recogniser(Config.model_validate(config))


def assert_is_the_speech(wav):
    with wave.open(io.BytesIO(wav)) as file:
        assert file.getparams()[:3] == (1, 2, RATE) and file.getnframes() > RATE
        assert np.frombuffer(file.readframes(RATE), "<i2").std() > 50


BEARER = ("Authorization", f"Bearer {KEY}")


@pytest.mark.parametrize(
    ("engine", "path", "header", "fields"),
    [
        ("openai", "audio/transcriptions", BEARER, {"model": "whisper-1", "language": "ko"}),
        ("groq", "audio/transcriptions", BEARER, {"model": "whisper-large-v3-turbo", "language": "ko"}),
        (
            "elevenlabs",
            "speech-to-text",
            ("xi-api-key", KEY),
            {"model_id": "scribe_v2", "language_code": "ko", "tag_audio_events": "false"},
        ),
        (
            "deepgram",
            "listen",
            ("Authorization", f"Token {KEY}"),
            {"model": "nova-3", "language": "ko", "smart_format": "true"},
        ),
        ("voicebox", "transcribe", BEARER, {"model": "base", "language": "ko"}),
    ],
)
def test_each_service_gets_its_request_and_never_silence(service, speech, engine, path, header, fields):
    if engine == "deepgram":
        service.answer = DEEPGRAM
    recogniser = opened(engine, base_url=service.url, api_key=KEY)
    assert recogniser.transcribe(speech * 0) == ""
    assert recogniser.transcribe(speech) == "Lock the front door."
    (sent,) = service.requests
    assert (sent.path, sent.fields, sent.headers[header[0]]) == (f"/v1/{path}", fields, header[1])
    assert_is_the_speech(sent.wav)


@pytest.mark.parametrize(
    ("engine", "status", "body", "cause"),
    [
        ("openai", 401, {"error": {"message": f"Incorrect API key: {KEY}"}}, "401: Incorrect API key: ***"),
        ("groq", 429, {"error": {"message": "Rate limit reached"}}, "429: Rate limit reached"),
        (
            "elevenlabs",
            401,
            {"detail": {"status": "quota_exceeded", "message": "No credit"}},
            "401: No credit",
        ),
        ("elevenlabs", 422, {"detail": [{"loc": ["body"], "msg": "Field required"}]}, "422: Field required"),
        ("deepgram", 401, {"err_code": "INVALID_AUTH", "err_msg": "Invalid credentials."}, "credentials."),
        ("voicebox", 202, {"detail": {"message": "being downloaded"}}, "202: being downloaded"),
        ("voicebox", 400, {"detail": "Invalid model size"}, "400: Invalid model size"),
        ("openai", 500, {"error": "no model; tried sk-other"}, "500: no model; tried sk-***"),
        ("openai", 503, "Still loading", "503: Still loading"),
        ("openai", 502, "<html>", "502: Bad Gateway"),
        ("deepgram", 200, {"results": {"channels": []}}, "sent no transcript"),
        ("openai", 200, "<html>", "sent no transcript"),
    ],
)
def test_a_refusal_names_its_cause_but_not_the_key(service, speech, engine, status, body, cause):
    service.answer = (body, status)
    with pytest.raises(EngineError) as failure:
        opened(engine, base_url=service.url, api_key=KEY).transcribe(speech)
    assert cause in str(failure.value) and KEY not in str(failure.value)


@pytest.mark.parametrize("model", [None, "whisper-1", "gpt-4o-mini-transcribe", "gpt-transcribe"])
def test_openai_itself_gets_a_lasting_model_and_a_list_of_languages(service, speech, monkeypatch, model):
    monkeypatch.setitem(SERVICES, "openai", replace(SERVICES["openai"], base_url=service.url))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert opened("openai", model=model, api_key=KEY).transcribe(speech) == "Lock the front door."
    assert service.requests[0].fields == {"model": "gpt-transcribe", "languages[]": "ko"}


def test_a_service_that_stalls_or_is_down_is_reported(service, speech):
    service.may_answer.clear()
    with pytest.raises(EngineError, match=r"no answer in 0\.1 s"):
        opened("openai", base_url=service.url, timeout=0.1).transcribe(speech)
    service.may_answer.set()
    service.stop()
    with pytest.raises(EngineError, match="cannot be reached at"):
        opened("openai", base_url=service.url).transcribe(speech)


def test_the_key_in_the_environment_is_only_for_the_service_itself(service, speech, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(EngineError, match="set OPENAI_API_KEY"):
        opened("openai")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert not opened("openai").is_local and opened("voicebox").is_local
    own = opened("openai", base_url=service.url)
    assert own.is_local and own.transcribe(speech)
    assert "Authorization" not in service.requests[0].headers


def test_a_mangled_key_and_a_login_in_the_address_are_refused(service):
    with pytest.raises(EngineError, match="copy it again"):
        opened("openai", base_url=service.url, api_key="sk-a\nb")
    with pytest.raises(ValidationError, match=r"goes in stt\.api_key"):
        opened("openai", base_url=service.url.replace("//", "//me:secret@"))


@pytest.fixture
def whisper_cli(tmp_path, monkeypatch):
    """Installs a program that notes what it was given, and then runs `ending`."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(ending, **stt):
        program, model = tmp_path / "whisper-cli", tmp_path / "ggml base.bin"
        program.write_text(
            f"#!{sys.executable}\nimport json, os, shutil, sys, time\nos.chdir({str(tmp_path)!r})\n"
            "shutil.copy(sys.argv[sys.argv.index('--file') + 1], 'given.wav')\n"
            f"json.dump(sys.argv[1:], open('given.json', 'w'))\n{ending}"
        )
        program.chmod(0o755)
        model.touch()
        return opened("whisper-cli", **{"model": str(model), **stt})

    return install


def test_whisper_cli_keeps_every_line_but_no_sound_note(whisper_cli, speech, tmp_path):
    recogniser = whisper_cli(r"print('\n Lock the\n front door. [BLANK_AUDIO]')")
    assert recogniser.transcribe(speech) == "Lock the front door."
    given = json.loads((tmp_path / "given.json").read_text())
    assert given[:5] == ["--model", str(tmp_path / "ggml base.bin"), "--language", "ko", "--no-timestamps"]
    assert not Path(given[-1]).exists()
    assert_is_the_speech((tmp_path / "given.wav").read_bytes())


@pytest.mark.parametrize(
    ("ending", "timeout", "cause"),
    [
        ("sys.exit('error: failed to initialize whisper context')", 60, "failed to initialize"),
        ("print('error: unknown language', file=sys.stderr)", 60, "unknown language"),
        ("sys.exit(3)", 60, "exit status 3"),
        ("time.sleep(60)", 0.1, "timed out"),
    ],
)
def test_whisper_cli_failures_are_named(whisper_cli, speech, ending, timeout, cause):
    with pytest.raises(EngineError, match=cause):
        whisper_cli(ending, timeout=timeout).transcribe(speech)


def test_whisper_cli_needs_its_program_and_a_model(whisper_cli):
    with pytest.raises(EngineError, match="not on the PATH"):
        opened("whisper-cli")
    with pytest.raises(EngineError, match=r"set stt\.model"):
        whisper_cli("", model=None)
