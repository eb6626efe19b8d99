"""The cloud voices against local servers that follow their documents, and the engine that takes over."""

import io
import json
import threading
import time
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import groupby

import av
import numpy as np
import pytest
from websockets.sync.server import serve

from embody_mqtt.audio.clips import clips
from embody_mqtt.config.voice import Voice
from embody_mqtt.engines.tts import Audio, services
from embody_mqtt.engines.tts.fallback import FallbackTts, choices
from embody_mqtt.engines.tts.visemes import spelt_visemes
from embody_mqtt.protocol.report import AgentVoice

TONE = (np.sin(np.arange(24_000) * 0.1) * 10_000).astype("<i2")
SENTENCE = "One two three four five six seven eight nine ten."
# The word "move", from the start of the tone until 0.8 s.
MOVE = [("closed", 10), ("round", 10), ("lip", 10), ("wide", 10)]


def timed_lines():
    """Times count from the start of the stream, and a line may have none."""
    times = [0, 0.2, 0.4, 0.6, 0.8]
    audio = [TONE.tobytes()[start : start + 16_001] for start in range(0, 48_000, 16_001)]
    timed = [
        {
            "characters": list("Move"[first : first + 2]),
            "character_start_times_seconds": times[first : first + 2],
            "character_end_times_seconds": times[first + 1 : first + 3],
        }
        for first in (0, 2)
    ]
    lines = zip(audio, [*timed, None], strict=True)
    return "".join(
        json.dumps({"audio_base64": b64encode(pcm).decode(), "alignment": each}) + "\n" for pcm, each in lines
    ).encode()


class Service(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body):
        payload = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def do_GET(self):
        if self.server.voices is None or not self.path.startswith("/v2/voices?"):
            return self.reply(401, {"detail": {"message": "hunter2 lacks voices_read"}})
        voices = [{"voice_id": name, "category": kind} for name, kind in self.server.voices.items()]
        return self.reply(200, {"voices": voices, "has_more": False, "total_count": len(voices)})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers, body))
        fault = self.server.fault
        if "/gone/" in self.path:
            self.reply(404, {"detail": {"status": "voice_not_found", "message": "No such voice"}})
            return
        if "/library/" in self.path:
            self.reply(402, {"detail": {"code": "paid_plan_required", "message": "Upgrade"}})
            return
        if fault == 422:
            self.reply(422, {"detail": [{"loc": ["body"], "msg": "bad key hunter2", "type": "value"}]})
            return
        if fault == "stall":
            time.sleep(2)
            return
        status = fault if isinstance(fault, int) else 200
        sound = timed_lines() if "with-timestamps" in self.path else TONE.tobytes()
        payload = sound if status == 200 else b'{"detail": {"message": "bad key hunter2"}}'
        self.send_response(status)
        self.send_header("Content-Length", str(len(payload) * (2 if fault == "cut" else 1)))
        self.end_headers()
        self.wfile.write(payload)


class Notebook:
    """A plug-in engine that notes what it is given."""

    voice = "ink"
    lines = None

    def __init__(self, choice):
        pass

    def speak(self, text):
        self.lines.append(text)
        yield Audio(np.ones(100, np.float32), 16_000)


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    (tmp_path / "notebook_voice.py").write_text(f"import sys\nEngine = sys.modules[{__name__!r}].Notebook")
    package = tmp_path / "notebook-1.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Name: notebook\nVersion: 1")
    (package / "entry_points.txt").write_text("[embody_mqtt.tts]\nnotebook = notebook_voice:Engine")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(Notebook, "lines", [])
    return Notebook.lines


@contextmanager
def running(server):
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def spoken(*sentences, **settings):
    """All the samples, and the problems that were reported."""
    problems = []
    tts = FallbackTts(Voice(**{"fallback": ["notebook"], **settings}), problems.append, lambda: None)
    tts.load()
    return np.concatenate([audio.samples for each in sentences for audio in tts.speak(each)]), problems


def mouth_shapes(**settings):
    """Each viseme that the face gets, and for how many steps of 20 ms."""
    tts = FallbackTts(Voice(fallback=[], **settings), print, lambda: None)
    tts.load()
    steps = [shape for clip in clips(tts.speak(SENTENCE), 48_000) for shape in clip.visemes]
    return [(shape, len(list(run))) for shape, run in groupby(steps)]


OWN_VOICES = {"stock": "premade", "library": "professional", "own": "generated"}


@contextmanager
def service(fault=None, voices=OWN_VOICES):
    with running(ThreadingHTTPServer(("127.0.0.1", 0), Service)) as server:
        server.fault, server.requests, server.voices = fault, [], voices
        yield server.requests, {"base_url": f"http://127.0.0.1:{server.server_port}", "api_key": "hunter2"}


@pytest.mark.parametrize(
    ("provider", "path", "header"),
    [
        (
            "elevenlabs",
            "/v1/text-to-speech/minnie/stream/with-timestamps?output_format=pcm_24000",
            "xi-api-key",
        ),
        ("openai", "/audio/speech", "Authorization"),
    ],
)
def test_a_service_streams_pcm(notebook, provider, path, header):
    with service() as (requests, address):
        samples, problems = spoken(SENTENCE, provider=provider, voice_id="minnie", **address)
    assert np.array_equal(samples, TONE / 32768) and not problems and not notebook
    assert (
        requests[0][0] == path and "hunter2" in requests[0][1][header] and SENTENCE in requests[0][2].values()
    )


@pytest.mark.parametrize("provider", ["elevenlabs", "openai"])
@pytest.mark.parametrize("fault", [401, 422, 429, 500, "stall", "cut"])
def test_the_next_engine_takes_over_and_nothing_is_lost(notebook, provider, fault):
    with service(fault) as (requests, address):
        timeout = 0.3 if fault == "stall" else 20
        _, (problem,) = spoken(
            SENTENCE, "Next.", provider=provider, voice_id="minnie", timeout=timeout, **address
        )
    # A second of the cut sentence was heard, so it goes on from about there.
    assert notebook == [SENTENCE.removeprefix("One two " * (fault == "cut")), "Next."] and len(requests) == 1
    assert (
        provider in problem and "hunter2" not in problem and (isinstance(fault, str) or str(fault) in problem)
    )
    assert isinstance(fault, str) or problem.endswith("bad key ***")


@pytest.mark.parametrize(
    ("inherited", "voices", "tried"),
    [
        (None, OWN_VOICES, ["own", "own"]),
        ("minnie", OWN_VOICES, ["minnie", "minnie"]),
        ("gone", OWN_VOICES, ["gone", "own", "own"]),
        (None, {"stock": "premade", "library": "professional"}, ["library", "stock", "stock"]),
    ],
)
def test_elevenlabs_finds_a_voice_that_the_account_can_use(inherited, voices, tried):
    with service(voices=voices) as (requests, address):
        tts = FallbackTts(Voice(provider="elevenlabs", fallback=[], **address), pytest.fail, lambda: None)
        tts.inherit(AgentVoice(provider="elevenlabs", voice_id=inherited, model_id="eleven_monolingual_v1"))
        tts.load()
        assert list(tts.speak("One.")) and list(tts.speak("Two."))
    assert [path.split("/")[3] for path, _, _ in requests] == tried
    assert requests[0][2]["model_id"] == "eleven_flash_v2_5" and tried[-1] in tts.describe()


@pytest.mark.parametrize(
    ("voice_id", "voices", "message"),
    [
        (None, {}, "add one under My Voices"),
        (None, {"library": "professional"}, "add one under My Voices"),
        (None, None, "voice.voice_id, since none could be listed: the service answered 401: *** lacks"),
        ("gone", OWN_VOICES, "voice.voice_id; the service answered 404: No such voice"),
    ],
)
def test_elevenlabs_without_a_usable_voice_says_what_to_do(notebook, voice_id, voices, message):
    with service(voices=voices) as (_, address):
        _, (problem,) = spoken(SENTENCE, provider="elevenlabs", voice_id=voice_id, **address)
    assert message in problem and notebook == [SENTENCE]


def test_a_compatible_server_keeps_the_names_that_openai_ends(notebook):
    with service() as (requests, address):
        spoken(SENTENCE, provider="openai", model="tts-1", voice_id="onyx", **address)
    assert (requests[0][2]["model"], requests[0][2]["voice"]) == ("tts-1", "onyx")


def test_a_mangled_key_is_refused_without_being_quoted(notebook):
    with service() as (_, address):
        _, (problem,) = spoken(SENTENCE, provider="openai", **{**address, "api_key": "hunter2\nx"})
    assert "copy it again" in problem and "hunter2" not in problem


def test_timed_letters_shape_the_mouth():
    with service() as (_, address):
        assert mouth_shapes(provider="elevenlabs", **address) == [*MOVE, ("open", 10)]
    assert [shape for _, shape in spelt_visemes("봄, É", 0, 1)] == [
        "closed",
        "round",
        "closed",
        "wide",
        "open",
    ]
    assert not spelt_visemes("你好。", 0, 1)


def mp3_of(samples):
    file = io.BytesIO()
    with av.open(file, "w", format="mp3", options={"id3v2_version": "0", "write_xing": "0"}) as container:
        stream = container.add_stream("mp3", rate=24_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
        frame.sample_rate = 24_000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


@pytest.mark.parametrize("answers", [True, False])
def test_edge(notebook, monkeypatch, answers):
    def speak(connection):
        settings, request = connection.recv(), connection.recv()
        if answers and "One two" in request and '"wordBoundaryEnabled":"true"' in settings:
            word = {"Offset": 0, "Duration": 8_000_000, "text": {"Text": "Move"}}
            told = json.dumps({"Metadata": [{"Type": "WordBoundary", "Data": word}]})
            connection.send(f"Path:audio.metadata\r\n\r\n{told}")
            headers, mp3 = b"X-RequestId:1\r\nContent-Type:audio/mpeg\r\nPath:audio\r\n", mp3_of(TONE)
            for start in range(0, len(mp3), 700):
                connection.send(len(headers).to_bytes(2) + headers + mp3[start : start + 700])
            connection.send("Path:turn.end\r\n\r\n{}")

    with running(serve(speak, "127.0.0.1", 0)) as server:
        monkeypatch.setattr(
            "edge_tts.communicate.WSS_URL", f"ws://127.0.0.1:{server.socket.getsockname()[1]}/?"
        )
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        samples, problems = spoken(SENTENCE, provider="edge")
        if answers:
            # The decoder's silent start is cut off the first shape.
            assert mouth_shapes(provider="edge")[1:4] == MOVE[1:]
    if answers:
        assert 1 <= len(samples) / 24_000 < 1.1 and 0.25 < samples.max() < 0.35 and not problems
    else:
        assert notebook == [SENTENCE] and "edge" in problems[0]


def test_hermess_voice_and_key_are_inherited_but_never_sent_elsewhere(tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(tmp_path))
    monkeypatch.delenv("ELEVENLABS_API_KEY", raising=False)
    (tmp_path / ".env").write_text('export ELEVENLABS_API_KEY="hunter2"\r\n')
    hermes = AgentVoice(provider="elevenlabs", voice_id="minnie")
    first, *rest = choices(Voice(), hermes)
    assert (first.provider, first.voice, [each.provider for each in rest]) == (
        "elevenlabs",
        "minnie",
        ["piper", "system"],
    )
    assert services._key(first, "ELEVENLABS_API_KEY") == "hunter2"
    assert (
        services._key(
            choices(Voice(provider="elevenlabs", base_url="http://127.0.0.1:1"), hermes)[0],
            "ELEVENLABS_API_KEY",
        )
        is None
    )
