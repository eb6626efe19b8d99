"""A later Hermes's failures, tool names and libraries, in fixtures of our own writing."""

import json
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from embody_mqtt.brains.brain import Request
from embody_mqtt.brains.catalogue import open_brain
from embody_mqtt.errors import BrainError
from embody_mqtt.install import hermes_bundle
from embody_mqtt.persona.labels import tool_label
from embody_mqtt_hermes.labels import TOOL_LABELS
from tests.peers import scripted_acp
from tests.peers.members import config_for

NO_TOKENS = {"result": {"stopReason": "end_turn"}}
TOKENS = {
    "result": {"stopReason": "end_turn", "usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2}}
}
FAILURE = "Acme turned down every try. " + "Some advice. " * 40 + "\n\nProvider said: no credit for sk-123"


def answer(name, pieces, end):
    command = [sys.executable, "-IS", scripted_acp.__file__, json.dumps([name, pieces, end])]
    with closing(open_brain("acp", config_for(None, brain={"command": command}))) as agent:
        return "".join(agent.answer(Request("hello", (), (), threading.Event(), None)))


@pytest.mark.parametrize(
    ("text", "end", "said"),
    [
        (FAILURE, NO_TOKENS, r"Acme turned down.{,200}no credit for sk-\*\*\*$"),
        ("모델 서비스가 응답하지 않았습니다.", NO_TOKENS, "failed: 모델"),
        (FAILURE, {"error": {"code": -32603, "message": "Internal error"}}, "no credit"),
        ("", {"result": {"stopReason": "refusal"}}, "declined"),
    ],
    ids=["reworded", "translated", "protocol error", "refusal"],
)
def test_a_failure_in_any_words_is_an_error(text, end, said):
    with pytest.raises(BrainError, match=said):
        answer("hermes-agent", [text], end)


@pytest.mark.parametrize(
    ("name", "pieces", "end"),
    [
        ("hermes-agent", [FAILURE], TOKENS),
        ("hermes-agent", ["A long first piece,", " and more."], NO_TOKENS),
        ("another", ["An agent that never counts tokens."], NO_TOKENS),
    ],
)
def test_an_answer_is_not_taken_for_a_failure(name, pieces, end):
    assert answer(name, pieces, end) == "".join(pieces)


@pytest.mark.parametrize("tool", ["process_manage", "todo_list", "cronjob_manage"])
def test_a_renamed_tool_keeps_its_label(tool):
    assert tool_label(tool, TOOL_LABELS) == TOOL_LABELS[tool.partition("_")[0]]


def test_the_installed_plugin_reads_its_settings_without_pyyaml(tmp_path):
    hermes_bundle.swap_in(tmp_path / "plugin", hermes_bundle.build())
    script = """
import sys
sys.modules.update(yaml=None, _yaml=None, ruamel=None, embody_mqtt=None)
from plugin._vendor.embody_mqtt.config.yaml_text import ConfigError, parse
print(parse("persona: {name: Ada}"))
try:
    parse("a: [")
except ConfigError as error:
    print(error)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.startswith("{'persona': {'name': 'Ada'}}\nline 1"), done.stderr
    assert list(tmp_path.glob("plugin/_vendor/yaml/licenses/*")) and not list(tmp_path.rglob("*.so"))
