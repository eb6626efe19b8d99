"""The Wyoming port, called with the protocol's own library."""

import json
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.info import Describe, Info
from wyoming.ping import Ping
from wyoming.tts import Synthesize, SynthesizeChunk, SynthesizeStart, SynthesizeStop
from zeroconf import ServiceBrowser, Zeroconf

from embody_mqtt.app.serving import serving
from embody_mqtt.config import Config
from embody_mqtt.config.wyoming import Wyoming
from embody_mqtt.doctor.findings import Setup
from embody_mqtt.doctor.wyoming import probe
from embody_mqtt.errors import ConfigError, EngineError, PayloadError
from embody_mqtt.protocol.node import Dropped, TurnStage
from embody_mqtt.recording.demo import demo_config
from embody_mqtt.transports.wyoming import assistant_state, recognition
from embody_mqtt.transports.wyoming.beacon import SERVICE, own_addresses
from embody_mqtt.transports.wyoming.connection import encoded
from embody_mqtt.transports.wyoming.events import EventReader
from embody_mqtt.transports.wyoming.info import describe
from embody_mqtt.transports.wyoming.server import CALLERS, Server
from tests.peers.brokers import Broker, free_port
from tests.peers.embody import Running
from tests.peers.members import agent, config_for
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until
from tests.peers.wyoming_caller import Caller, recording, silence

pytestmark = pytest.mark.xdist_group("wyoming-port")

QUESTION = recording(Path(__file__).parent / "data" / "listening" / "what_time_is_it.wav")
NO_VOICE = {"voice": {"enabled": False}, "voice_input": {"enabled": False}}
# A name of its own, since other tests announce ports on loopback too.
PERSONA = {"id": "port-test", "name": "Mini Me"}


@contextmanager
def body(broker, folder, wyoming=None, **sections):
    port = free_port()
    config = config_for(
        broker.url,
        persona=PERSONA,
        agent={"trust_anonymous_broker": True},
        wyoming={"enabled": True, "port": port, **(wyoming or {})},
        **sections,
    )
    with ExitStack() as stack:
        spy = stack.enter_context(Spy(broker.port, "embody/port-test/"))
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("XDG_STATE_HOME", str(folder))
            running = stack.enter_context(serving(config, ["wyoming", "brain"]))
        yield SimpleNamespace(port=port, config=config, spy=spy, lines=running.lines, process=running.process)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """With the real recogniser and voice, and the echo brain."""
    folder = tmp_path_factory.mktemp("wyoming")
    with (
        Broker.mosquitto(folder) as broker,
        body(broker, folder, brain={"name": "echo"}, voice={"provider": "piper"}) as made,
    ):
        made.hearing, made.tts = made.process.rooms.models()
        made.hearing.recogniser.load()
        wait_until(lambda: made.tts.is_ready, 120)
        made.spy.wait_for_agent()
        yield made


def greeter(**settings):
    def greet(connection):
        while True:
            connection.receive()
            connection.send(Ping())

    return Server(Wyoming(**{"port": 0, **settings}), greet)


def findings(config):
    return [f"{each.level}: {each.text}" for each in probe(Setup(config))]


def sound_in(events):
    return b"".join(each.payload for each in events if each.type == "audio-chunk")


def heard(port, pcm, **sound):
    with Caller(port) as caller:
        caller.play(pcm, **sound)
        return caller.call(AudioStop()).data["text"].lower()


@pytest.mark.parametrize(
    ("allow", "served", "refused"),
    [
        ([], ["127.0.0.1", "::1", "::ffff:127.0.0.1"], ["192.0.2.7", "::ffff:192.0.2.7"]),
        (" 192.0.2.7 ", ["192.0.2.7", "::ffff:192.0.2.7"], ["192.0.2.70", "127.0.0.1", "::1"]),
        ("::ffff:192.0.2.7", ["192.0.2.7", "::ffff:192.0.2.7"], ["192.0.2.6", "::192.0.2.7"]),
        ("::ffff:192.0.2.7/124", ["::ffff:192.0.2.15"], ["192.0.2.16"]),
        ("::/0", ["2001:db8::1"], ["192.0.2.7", "::ffff:192.0.2.7"]),
        ("192.0.2.7/28, FE80::1", ["192.0.2.15", "fe80::1%eth0"], ["192.0.2.16", "fe80::2"]),
    ],
)
def test_who_is_admitted(allow, served, refused):
    settings = Wyoming(allow=allow)
    assert [each for each in served + refused if settings.admits(each)] == served


@pytest.mark.parametrize("entry", ["homeassistant.local", "*", "192.0.2", "192.0.2.7:8123"])
def test_allow_takes_only_addresses(entry):
    with pytest.raises(ValidationError, match="write an IP address"):
        Wyoming(allow=[entry])


def test_the_port_is_off_by_default_and_in_the_demo():
    assert not Config().wyoming.enabled and Config().wyoming.is_loopback
    assert not demo_config(Config(wyoming=Wyoming(enabled=True))).wyoming.enabled


def test_it_does_not_start_open_to_everyone_or_on_a_port_in_use():
    with pytest.raises(ConfigError, match=r"wyoming\.allow"), greeter(host="0.0.0.0"):
        pass
    with greeter() as first, pytest.raises(ConfigError, match="in use"), greeter(port=first.settings.port):
        pass


def test_a_stranger_is_told_why_and_logged_once(caplog):
    with greeter(allow="127.0.0.2") as server:
        for _ in range(2):
            with Caller(server.settings.port) as stranger:
                assert stranger.read().data["text"] == "127.0.0.1 is not in wyoming.allow"
                assert stranger.read() is None
        with Caller(server.settings.port, "127.0.0.2") as friend:
            assert friend.call(Describe()).type == "ping"
    assert caplog.text.count("127.0.0.1 is not in") == 1


def test_callers_are_limited_and_hung_up_on_at_the_end():
    with ExitStack() as stack:
        with greeter() as server:
            callers = [stack.enter_context(Caller(server.settings.port)) for _ in range(CALLERS)]
            assert all(each.call(Describe()).type == "ping" for each in callers)
            with Caller(server.settings.port) as one_more:
                assert one_more.read().data["code"] == "busy"
        assert all(each.read() is None for each in callers)


@given(st.integers(1, 200))
def test_events_are_read_however_they_are_cut(size):
    messages = [Transcript("안녕\n"), AudioChunk(16000, 2, 1, b"\n{}\n"), Describe()]
    sent, reader, events = b"".join(map(encoded, messages)), EventReader(), []
    for at in range(0, len(sent), size):
        reader.feed(sent[at : at + size])
        events += iter(reader.take, None)
    assert [(each.type, each.data, each.payload or None) for each in events] == [
        (each.type, each.data, each.payload) for each in (message.event() for message in messages)
    ]


@given(
    st.dictionaries(
        st.sampled_from(["type", "data", "data_length", "payload_length"]),
        st.none() | st.booleans() | st.integers(-1, 9) | st.floats() | st.text(max_size=2) | st.just([]),
    ),
    st.binary(max_size=12),
)
def test_any_bytes_give_an_event_or_a_refusal(header, rest):
    reader = EventReader()
    reader.feed(json.dumps(header).encode() + b"\n" + rest)
    with suppress(PayloadError):
        event = reader.take()
        assert event is None or (isinstance(event.type, str) and isinstance(event.data, dict))


def test_bad_events_are_refused_and_reach_no_agent(mosquitto, tmp_path, caplog):
    ask = encoded(Transcript("hello"))
    with body(mosquitto, tmp_path, **NO_VOICE) as made:
        for sent, cause in [
            (b"POST / HTTP/1.1\r\nContent-Type: text/plain\r\n\r\n" + ask, "not a Wyoming event"),
            (b"\xff\n", "not a Wyoming event"),
            (b'{"type": "transcript", "data_length": 2}\n[]', "not a Wyoming event"),
            (b"{}\n", "type"),
            (b"[" * 100_000 + b"\n", "nested"),
            (b"x" * 300_000, "first line"),
            (b'{"type": "audio-chunk", "payload_length": 4000000000}\n', "payload_length"),
            (b'{"type": "transcript", "data_length": 4000000000}\n', "data_length"),
            (b'{"type": "transcript", "data_length": -1}\n', "data_length"),
            (b'{"type": "transcript", "data": {"text": 5}}\n', "text"),
            (b'{"type": "transcript", "data": {"text": "\\ud800"}}\n', "text"),
            (b'{"type": "transcript", "data": {"text": "hi", "context": 5}}\n', "context"),
            (encoded(Transcript("x" * 32_769)), "32 KiB"),
            (encoded(Synthesize("x" * 32_769)), "32 KiB"),
            (encoded(AudioStart(0, 2, 1)), "rate"),
            (encoded(AudioStart(16000, 2, 1)), "cannot hear"),
            (encoded(Synthesize("Hello")), "cannot speak"),
        ]:
            with Caller(made.port) as caller:
                caller.socket.sendall(sent)
                error = caller.read()
                assert error.type == "error" and cause in error.data["text"], (sent[:80], error)
                assert caller.read() is None
        with Caller(made.port) as caller:
            caller.socket.sendall(b'{"type": "from-the-future"}\r\n')
            info = Info.from_event(caller.call(Describe()))
            assert info.handle and not info.asr and not info.tts
            assert caller.call(Ping("there?")).data == {"text": "there?"}
        assert not made.spy.all("cmd/ask")
        assert "no recogniser or voice" in made.lines["wyoming"]
    assert not [record for record in caplog.records if record.exc_info]


def test_a_turn_that_fails_is_not_handled(mosquitto, tmp_path):
    with (
        agent(mosquitto, sections={"persona": PERSONA}) as mind,
        body(mosquitto, tmp_path, **NO_VOICE) as made,
        Caller(made.port) as caller,
    ):
        wait_until(lambda: mind.member.id in made.process.member.roster.live)
        caller.send(Transcript("Write a poem"))
        _, reply = mind.started.get(timeout=30)
        mind.call(lambda: reply.fail("The model is away."))
        answer = caller.read()
        assert answer.type == "not-handled" and "The model is away" in answer.data["text"]


def test_without_the_extra_the_agent_is_offered_until_a_signal_ends_it(mosquitto, tmp_path):
    port, config = free_port(), tmp_path / "config.yaml"
    config.write_text(f"wyoming: {{enabled: true, port: {port}}}\nagent: {{trust_anonymous_broker: true}}\n")
    absent = [
        "sounddevice",
        "soxr",
        "faster_whisper",
        "onnxruntime",
        "pywebrtc_audio",
        "pymicro_wakeword",
        "piper",
        "av",
    ]
    (tmp_path / "sitecustomize.py").write_text(f"import sys\nsys.modules.update(dict.fromkeys({absent}))\n")
    options = ("--only", "wyoming", "--brain", "echo", "--config", config)
    with Running("run", *options, url=mosquitto.url, env={"PYTHONPATH": str(tmp_path)}) as run:
        run.wait_for("no recogniser or voice: install the extra `voice`")
        with Spy(mosquitto.port) as spy, Caller(port) as caller:
            spy.wait_for_agent()
            assert "Bananas" in caller.call(Transcript("Bananas are yellow.")).data["text"]
            assert run.stop() == 0 and caller.read() is None
    assert "Traceback" not in run.output


def test_languages_are_named_as_home_assistant_names_them():
    info = describe(Config.model_validate({"voice": {"language": "pt_br"}}), hears=True, speaks=True)
    assert info.asr[0].models[0].languages == info.tts[0].voices[0].languages == ["pt-BR"]


def test_only_the_network_of_the_allowed_callers_is_told():
    assert own_addresses(Wyoming(host="0.0.0.0", allow="127.0.0.2, 127.0.0.0/8, ::1")) == ["127.0.0.1"]
    assert own_addresses(Wyoming(host="LocalHost")) == ["127.0.0.1"]


def test_the_doctor():
    def found(url=None, **settings):
        sections = {"wyoming": {"enabled": True, "port": 0, **settings}, "home_assistant": {"url": url}}
        return "\n".join(findings(Config.model_validate(sections)))

    assert findings(Config()) == ["ok: turned off by wyoming.enabled"]
    assert found().startswith("advice: not served yet")
    assert "FAILED: wyoming.host is 0.0.0.0" in found(host="0.0.0.0")
    assert "FAILED: nobody in wyoming.allow can reach" in found(allow="192.0.2.7")
    assert "advice: every machine in 192.0.2.0/24" in found(allow="127.0.0.1, 192.0.2.0/24")
    assert "is at 127.0.0.3, which is not in" in found("http://127.0.0.3:8123", allow="127.0.0.2")
    with greeter() as other:
        assert found(port=other.settings.port).startswith("FAILED: another program")
    with greeter(allow="127.0.0.2") as ours:
        assert found(port=ours.settings.port, allow="127.0.0.2").startswith("ok: served on")


@pytest.mark.slow
def test_one_port_offers_all_three_and_is_found(whole):
    with Caller(whole.port) as caller:
        info = Info.from_event(caller.call(Describe()))
    assert [each.name for each in (*info.asr, *info.handle, *info.tts)] == ["Mini Me"] * 3
    assert not info.asr[0].requires_external_vad and info.tts[0].supports_synthesize_streaming
    assert findings(whole.config)[0].endswith("with the agent, a recogniser, a voice")
    names = set()

    def ours():
        services = [
            zeroconf.get_service_info(SERVICE, each, 1000) for each in list(names) if "port-test" in each
        ]
        return next((each for each in services if each and each.port == whole.port), None)

    with (
        Zeroconf(interfaces=["127.0.0.1"]) as zeroconf,
        ServiceBrowser(zeroconf, SERVICE, [lambda name, **_: names.add(name)]),
    ):
        service = wait_until(ours, 60)
    assert service.parsed_addresses() == ["127.0.0.1"] and service.server != service.name


@pytest.mark.slow
def test_it_ends_the_turn_itself_then_answers_on_the_same_connection(whole, monkeypatch):
    monkeypatch.setattr(assistant_state, "_HAND_OVER_SECONDS", 60)
    whole.spy.forget()
    with Caller(whole.port) as caller:
        caller.send(Transcribe(language="en"))
        caller.play(QUESTION + silence(3))
        assert "what time is it" in caller.read().data["text"].lower()
        answer = caller.call(Transcript("Bananas are **yellow**.", context={"conversation_id": "one"}))
        caller.send(Synthesize("Yes."))
        caller.until("audio-stop")
    assert answer.type == "handled" and "Bananas are yellow." in answer.data["text"]
    wait_until(lambda: "listening" in whole.spy.all("state"))
    turns = whole.process.recorder.turns
    turn = wait_until(lambda: next((each for each in turns() if "first_sound" in each.timings), None))
    assert list(turn.timings) == list(TurnStage) and turn.timings["end_of_turn"] > 0 and turn.spoken


@pytest.mark.slow
def test_sound_in_another_format_and_cut_anywhere(whole):
    mono = soxr.resample(np.frombuffer(QUESTION, "<i2").astype(np.int32) << 16, 16000, 48000)
    pcm = np.repeat(mono, 2).astype("<i4").tobytes()
    assert "what time is it" in heard(whole.port, pcm, rate=48000, width=4, channels=2, size=4099)
    with Caller(whole.port) as caller:
        error = caller.call(AudioStart(16000, 2, 1), AudioChunk(8000, 2, 1, silence(0.1)))
        assert "format" in error.data["text"]


@pytest.mark.slow
def test_listening_ends_after_silence_a_stall_or_a_hang_up(whole, monkeypatch):
    assert heard(whole.port, b"") == ""
    whole.spy.wait_json("nodes/assist/turn", dropped=Dropped.NO_SPEECH)
    with Caller(whole.port) as caller:
        caller.play(silence(whole.config.voice_input.wait_seconds + 1))
        assert caller.read().data["text"] == ""
    whole.spy.wait("state", "idle", 60)
    monkeypatch.setattr(recognition, "STALL_SECONDS", 600)
    with Caller(whole.port) as caller:
        caller.play(silence(0.1))
        whole.spy.wait("state", "listening")
    whole.spy.wait("state", "idle", 30)
    monkeypatch.setattr(recognition, "STALL_SECONDS", 0.2)
    with Caller(whole.port) as caller:
        caller.play(silence(0.1))
        assert caller.read().data["text"] == ""


@pytest.mark.slow
def test_the_voice_speaks_before_the_text_is_whole_and_says_it_once(whole, monkeypatch):
    from embody_mqtt.engines.tts.piper import Piper

    # With its noise, Piper never says a line the same way twice, and Whisper mishears one take in a hundred.
    inputs, no_noise = Piper.inputs, {"scales": np.array([0, 1, 0], np.float32)}
    monkeypatch.setattr(Piper, "inputs", lambda piper, ids: inputs(piper, ids) | no_noise)
    first, rest = "The **kitchen** light is on. Good", " morning to you. 🎉"
    with Caller(whole.port) as caller:
        start = caller.call(SynthesizeStart(), SynthesizeChunk(first + " "))
        caller.send(SynthesizeChunk(rest), Synthesize(first + rest), SynthesizeStop())
        events = caller.until("synthesize-stopped")
        assert (start.type, events[-2].type) == ("audio-start", "audio-stop")
        # Nothing to say is still a sound file.
        caller.send(Synthesize("🎉"))
        assert set(sound_in(caller.until("audio-stop"))) == {0}
    sound = soxr.resample(np.frombuffer(sound_in(events), "<i2") / 32768, start.data["rate"], 16000)
    words = whole.hearing.recogniser.transcribe(sound.astype(np.float32)).lower()
    assert words.count("kitchen") == words.count("morning") == 1 and "asterisk" not in words, words


@pytest.mark.slow
def test_streamed_text_is_limited_as_a_whole(whole):
    with Caller(whole.port) as caller:
        error = caller.call(SynthesizeStart(), *[SynthesizeChunk(" " * 20_000)] * 2)
        assert "32 KiB" in error.data["text"]


@pytest.mark.slow
def test_an_engine_that_fails_is_named_to_the_caller_and_on_the_bus(whole, monkeypatch):
    def fail(*_):
        raise EngineError("it is out of order")

    monkeypatch.setattr(whole.hearing.recogniser, "transcribe", fail)
    monkeypatch.setattr(whole.tts, "speak", fail)
    with Caller(whole.port) as caller:
        caller.play(QUESTION)
        assert "out of order" in caller.call(AudioStop()).data["text"]
    with Caller(whole.port) as caller:
        assert "out of order" in caller.call(Synthesize("Hello.")).data["text"]
    whole.spy.wait_json("errors", error="it is out of order")
