"""The one table of default models and voices."""

import ast
import re
from datetime import date
from pathlib import Path

from embody_mqtt.config import defaults
from embody_mqtt.config.defaults import COMPATIBLE, DEFAULTS, default_model, ends_at_openai
from embody_mqtt.engines.stt.services import SERVICES

ROOT = Path(__file__).parent.parent
ENDED = {
    *("gpt-4o-mini", "gpt-4o-mini-tts", "tts-1", "tts-1-hd", "whisper-1", "gpt-4o-transcribe"),
    *("gpt-realtime", "gpt-realtime-2", "gpt-realtime-mini", "gpt-5-mini", "gpt-5-nano", "gpt-5.4-nano"),
    *("deepseek-chat", "deepseek-reasoner", "deepseek-v4-flash", "grok-4", "claude-sonnet-4-5"),
    *("scribe_v1", "eleven_turbo_v2_5", "pNInz6obpgDQGcFmaJgB"),
}
MODEL_OR_VOICE = re.compile(
    r"(\w+/)?(gpt-(\d|oss|realtime-)|claude-(haiku|sonnet|opus)|gemini-(\d|flash|pro)|grok-|deepseek-|llama\d"
    r"|eleven_|scribe_v|nova-\d|whisper-(\d|large)|tts-\d)\S*"
    r"|[a-z]{2}-[A-Z]{2}-\w+Neural|[a-z]{2}_[A-Z]{2}-\w+-(low|medium|high)"
)


def test_each_default_is_dated_and_has_no_known_end():
    for each in DEFAULTS:
        assert date.fromisoformat(each.checked) and each.source
        if each.service != COMPATIBLE:
            assert each.name.rpartition("/")[2] not in ENDED and not ends_at_openai(each.name)
    assert len({(each.kind, each.service, each.language) for each in DEFAULTS}) == len(DEFAULTS)


def test_each_recognition_service_has_a_default_and_elevenlabs_no_voice():
    assert all(default_model("stt", name) for name in SERVICES)
    assert default_model("voice", "elevenlabs") is None


def test_no_default_stands_elsewhere():
    # "base" is a plain word too.
    names = ENDED | {each.name for each in DEFAULTS} - {"base"}
    strays = [
        (file.name, node.value)
        for package in ("embody_mqtt", "hermes_plugin")
        for file in (ROOT / package).rglob("*.py")
        if not file.samefile(defaults.__file__)
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        if node.value in names or MODEL_OR_VOICE.fullmatch(node.value)
    ]
    assert not strays
