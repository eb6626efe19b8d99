"""OpenAI's voice, against a local server with the Realtime events of OpenAI's SDK."""

import json
import logging
import threading
from base64 import b64encode
from types import SimpleNamespace

import numpy as np
import pytest
from websockets.sync.server import serve

from embody_mqtt.config.voice import Voice
from embody_mqtt.engines.tts import services
from embody_mqtt.engines.tts.fallback import choices, open_engine
from embody_mqtt.errors import EngineError
from embody_mqtt.protocol.report import AgentVoice

PCM = np.arange(1000, dtype="<i2")
SOUND = [
    {"type": "response.output_audio.delta", "delta": b64encode(piece).decode()}
    for piece in (PCM.tobytes()[:501], PCM.tobytes()[501:])
]
REFUSAL = {"error": {"message": "No credit for hunter2"}}


def done(status, **details):
    return {"type": "response.done", "response": {"status": status, "status_details": details or None}}


@pytest.fixture
def openai(monkeypatch, tmp_path):
    state = SimpleNamespace(events=[*SOUND, done("completed")], status=None, connections=[], asked=[])

    def admit(connection, _):
        return connection.respond(state.status, json.dumps(REFUSAL)) if state.status else None

    def talk(connection):
        state.connections.append(connection)
        connection.send(json.dumps({"type": "session.created"}))
        for message in connection:
            state.asked.append(json.loads(message))
            for event in state.events:
                connection.send(json.dumps(event))

    with serve(talk, "127.0.0.1", 0, process_request=admit) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setattr(services, "OPENAI_URL", f"http://127.0.0.1:{server.socket.getsockname()[1]}/v1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("OPENAI_API_KEY", "hunter2")
        monkeypatch.setenv("HERMES_HOME", str(tmp_path))
        yield state
        for connection in state.connections:
            connection.close()


def engine(hermes=None, **settings):
    return open_engine(choices(Voice(**settings), AgentVoice(provider="openai", **hermes or {}))[0])


def is_whole(pieces):
    return np.array_equal(np.concatenate([each.samples for each in pieces]), PCM / 32768)


@pytest.mark.parametrize(
    ("hermes", "settings", "model", "voice"),
    [
        ({}, {}, "gpt-realtime-2.1-mini", "alloy"),
        ({"model_id": "gpt-4o-mini-tts", "voice_id": "coral"}, {}, "gpt-realtime-2.1-mini", "coral"),
        ({"model_id": "kokoro"}, {}, "gpt-realtime-2.1-mini", "alloy"),
        ({}, {"model": "tts-1-hd", "voice_id": "onyx"}, "gpt-realtime-2.1-mini", "alloy"),
        ({}, {"model": "gpt-realtime-2.1", "voice_id": "voice_1"}, "gpt-realtime-2.1", {"id": "voice_1"}),
    ],
)
def test_sentences_share_a_connection_to_a_lasting_model(openai, caplog, hermes, settings, model, voice):
    caplog.set_level(logging.DEBUG, "embody_mqtt")
    speaker = engine(hermes, **settings)
    assert is_whole(speaker.speak("One.")) and is_whole(speaker.speak("Two."))
    (connection,) = openai.connections
    assert connection.request.path == f"/v1/realtime?model={model}"
    assert connection.request.headers["Authorization"] == "Bearer hunter2" and "hunter2" not in caplog.text
    response = openai.asked[1]["response"]
    assert response["instructions"].endswith("\nTwo.") and response["conversation"] == "none"
    assert response["audio"]["output"] == {"format": {"type": "audio/pcm", "rate": 24000}, "voice": voice}


def test_a_cut_sentence_or_an_ended_session_does_not_spoil_the_next(openai):
    speaker = engine()
    cut = speaker.speak("One.")
    next(cut)
    cut.close()
    assert is_whole(speaker.speak("Two."))
    openai.connections[1].close()
    assert is_whole(speaker.speak("Three.")) and len(openai.connections) == 3


@pytest.mark.parametrize(
    ("status", "event", "message"),
    [
        (401, None, "answered 401: No credit for ***"),
        (None, {"type": "error", **REFUSAL}, "refused: No credit for ***"),
        (None, done("failed", **REFUSAL), "did not finish: No credit for ***"),
        (None, done("incomplete", reason="content_filter"), "did not finish: content_filter"),
    ],
)
def test_a_refusal_is_in_the_services_words_without_the_key(openai, status, event, message):
    openai.status, openai.events = status, [event]
    with pytest.raises(EngineError) as failure:
        list(engine().speak("One."))
    assert str(failure.value) == f"the service {message}"
