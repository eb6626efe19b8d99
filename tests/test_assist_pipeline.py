"""From an empty Home Assistant to a spoken answer. The satellite and the language model are stand-ins."""

import re
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from embody_mqtt.config import Config
from embody_mqtt.conversation.lines import line
from embody_mqtt.engines.stt import open_recogniser
from embody_mqtt.engines.stt.audio_file import read_audio
from tests.peers.assist_satellite import Satellite
from tests.peers.brokers import free_port
from tests.peers.embody import Serving, embody
from tests.peers.hermes import PATIENCE, Hermes
from tests.peers.home_assistant import PASSWORD, HomeAssistant, guarded_broker
from tests.peers.scripted_model import Script
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

WEATHER = Path(__file__).parent / "data" / "commands" / "what's the weather like in New York.wav"


@pytest.fixture
def flat(tmp_path):
    """All that a user does: two installs, `embody run`, and picking the assistant for a satellite."""
    config = tmp_path / "config.yaml"
    config.write_text(yaml.safe_dump({"voice": {"provider": "piper"}, "wyoming": {"port": free_port()}}))
    with ExitStack() as stack:
        broker = stack.enter_context(guarded_broker(tmp_path))
        spy = stack.enter_context(Spy(broker.port, login=("embody", PASSWORD)))
        hermes = stack.enter_context(Hermes(tmp_path, broker.url_of("agent")))
        hermes.install().start("gateway", "run")
        ha = stack.enter_context(HomeAssistant(tmp_path / "home-assistant", broker.port))
        own = {"url": broker.url_of("embody")}
        done = embody(
            "install", "home-assistant", "--url", ha.url, "--token", ha.token, "--config", config, **own
        )
        assert done.returncode == 0, done
        run = stack.enter_context(Serving("run", "--config", config, **own))
        satellite = stack.enter_context(Satellite())
        stack.enter_context(satellite.placed(ha, "Winter garden"))
        pipelines = ha.ws("assist_pipeline/pipeline/list")["pipelines"]
        (pipeline,) = (each for each in pipelines if each["name"] == Config().persona.name)
        satellite.use(pipeline["name"])
        spy.wait_for_agent()
        yield SimpleNamespace(
            ha=ha, spy=spy, model=hermes.model, run=run, satellite=satellite, pipeline=pipeline
        )


@cache
def recogniser():
    return open_recogniser(Config())


def assert_says(sound, text):
    # Piper never says a line the same way twice, so Whisper may miss some words.
    heard, words = recogniser().transcribe(sound.samples).lower(), re.findall(r"\w+", text.lower())
    assert sum(word in heard for word in words) >= len(words) / 2 and "asterisk" not in heard, heard


def newest_run(flat):
    """The data of the pipeline's events, by type."""
    about = {"pipeline_id": flat.pipeline["id"]}
    run = flat.ha.ws("assist_pipeline/pipeline_debug/list", **about)["pipeline_runs"][-1]["pipeline_run_id"]
    events = flat.ha.ws("assist_pipeline/pipeline_debug/get", pipeline_run_id=run, **about)["events"]
    return {each["type"]: each["data"] for each in events}


def keeps_listening(flat):
    return newest_run(flat)["intent-end"]["intent_output"]["continue_conversation"]


def speak(flat):
    """Asks about the weather. Returns the answer's text and its sound."""
    flat.satellite.say(read_audio(WEATHER))
    assert "new york" in flat.satellite.told("transcript")["text"].lower()
    return flat.satellite.told("synthesize")["text"], flat.satellite.next_sound()


def typed_text_is_answered(flat):
    """This goes first, since Hermes's first turn is slow, and typed text is not put off so soon."""
    flat.model.reply = "Good **morning**."
    request = {"text": "Greet me", "agent_id": flat.pipeline["conversation_engine"]}
    answer = flat.ha.rest("/api/conversation/process", request)
    assert answer["response"]["speech"]["plain"]["speech"] == "Good morning."


def the_agent_asks_back(flat):
    reply = "It is **sunny** in the [city](https://example.org) ☀️. You will not need a coat."
    flat.model.scripts[""] = Script(calls=(("clarify", {"question": "Which city?"}),), reply=reply)
    flat.spy.forget()
    assert "Which city?" in speak(flat)[0] and keeps_listening(flat)
    assert not newest_run(flat)["stt-start"]["audio_processing"]["requires_external_vad"]
    wait_until(lambda: {"listening", "thinking"} <= set(flat.spy.all("state")), PATIENCE)


def the_next_words_answer_it(flat):
    flat.spy.forget()
    text, sound = speak(flat)
    assert text == "It is sunny in the city. You will not need a coat." and not keeps_listening(flat)
    result = flat.model.requests[-1].body["messages"][-1]
    assert result["role"] == "tool" and "new york" in result["content"].lower()
    wait_until(lambda: "speaking" in flat.spy.all("state"), PATIENCE)
    return sound, text


def a_slow_answer_is_announced(flat):
    reply = "The rain will stop before the evening."
    flat.model.scripts[""] = Script(reply=reply)
    with flat.model.hold("York"):
        assert speak(flat)[0] == line("en", "answer_follows")
    return flat.satellite.next_sound(), reply


def test_the_persona_is_a_satellites_assistant(flat):
    """One story, since its peers take long to start."""
    typed_text_is_answered(flat)
    # Until now, Home Assistant may have complained that `embody run` was not there.
    earlier = len(flat.ha.log)
    the_agent_asks_back(flat)
    answer = the_next_words_answer_it(flat)
    announcement = a_slow_answer_is_announced(flat)

    assert "Winter garden" in str(flat.model.requests[-1].body["messages"])
    assert_says(*answer)
    assert_says(*announcement)
    flat.spy.wait("state", "idle", PATIENCE)
    assert not flat.spy.all("errors")
    assert not re.findall(r".*ERROR.*components\.(?:wyoming|assist_\w+|tts|stt).*", flat.ha.log[earlier:])
    assert flat.run.stop() == 0
    assert "Traceback" not in flat.run.output and flat.ha.token not in flat.run.output
