"""What must not be entered twice at once: a brain, and the loading of a voice."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np

import embody_mqtt
from embody_mqtt.config.voice import Voice
from embody_mqtt.engines.tts import Audio, fallback
from embody_mqtt.errors import EngineError
from tests.peers.members import config_for
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until


def test_an_ask_waits_for_the_call_that_was_stopped(mosquitto):
    calls, release = [], threading.Event()

    def think(text):
        calls.append(text)
        if text == "stuck":
            release.wait(60)
        return text.upper()

    config = config_for(mosquitto.url, brain={"timeout": 2}, agent={"trust_anonymous_broker": True})
    with Spy(mosquitto.port) as spy, embody_mqtt.Agent(think, config=config):
        spy.wait_for_agent()
        stuck = spy.ask("stuck")
        wait_until(lambda: calls)
        spy.send("cmd/stop", "stop")
        assert spy.answer(stuck)["stopped"]
        assert "still busy with an earlier ask" in spy.answer(spy.ask("too soon"))["error"]
        patient = spy.ask("patient")
        spy.wait_json("reply", id=patient)
        release.set()
        assert spy.answer(patient)["text"] == "PATIENT"
    assert calls == ["stuck", "patient"]


def test_a_fallback_that_is_loading_is_not_loaded_again(monkeypatch):
    opened, has_failed, release = [], threading.Event(), threading.Event()

    def fail(_text):
        raise EngineError("no credit")

    def open_engine(choice):
        opened.append(choice.provider)
        if choice.provider == "openai":
            return SimpleNamespace(voice="first", speak=fail)
        release.wait(60)
        return SimpleNamespace(voice="fallback", speak=lambda _: [Audio(np.ones(160, np.float32), 16_000)])

    monkeypatch.setattr(fallback, "open_engine", open_engine)
    voices = fallback.FallbackTts(
        Voice(provider="openai", fallback=["piper"]), lambda _: has_failed.set(), list
    )
    with ThreadPoolExecutor() as threads:
        threads.submit(voices.load)
        wait_until(lambda: "piper" in opened)
        sound = threads.submit(list, voices.speak("Hello."))
        assert has_failed.wait(60)
        # Time in which a second load would begin.
        threading.Timer(0.3, release.set).start()
        assert len(sound.result(60)) == 1
    assert opened == ["openai", "piper"]
