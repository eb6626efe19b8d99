"""What has been released stays. Add a new public name to tests/data/contract.txt; never take one out."""

import inspect
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer.main

import embody_mqtt
from embody_mqtt.cli.app import make_app
from embody_mqtt.config import Config, load_config
from embody_mqtt.config.fields import Section
from embody_mqtt.install.hermes import plan_uninstall
from embody_mqtt.node.saved import SavedSettings
from embody_mqtt.node.voice import tts
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.vocabulary import Expression, Mood, State, Zone
from embody_mqtt.recording.format import read_moments
from embody_mqtt.relay.relay import Relay
from embody_mqtt.relay.server import Server
from scripts.write_schemas import FILE, MODELS, schemas
from tests.peers.members import member

ROOT = Path(__file__).parents[1]
FORMATS = ROOT / "tests" / "data" / "formats"
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def commands(command=None, name="embody"):
    command = command or typer.main.get_command(make_app())
    yield name
    yield from (
        f"{name} {flag}"
        for each in command.params
        for flag in (*each.opts, *each.secondary_opts)
        if flag[0] == "-"
    )
    for word, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, f"{name} {word}")


def keys(section, above=""):
    for name, value in section:
        yield from keys(value, f"{above}{name}.") if isinstance(value, Section) else [above + name]


def public_names():
    yield from commands()
    yield from (f"config {key}" for key in keys(Config()))
    yield from (f"topic {value}" for name, value in vars(topics).items() if name.isupper())
    yield from (
        f"topic {topic} {field.alias or name}"
        for topic, model in MODELS.items()
        for name, field in model.model_fields.items()
    )
    yield from (f"word {kind.__name__} {word}" for kind in (State, Mood, Expression, Zone) for word in kind)
    yield from (
        f"route {rule.rule}" for rule in Relay(member(None), Server(Config())).app.url_map.iter_rules()
    )
    things = {
        f"{module.__name__}.{name}": getattr(module, name)
        for module in (embody_mqtt, tts)
        for name in module.__all__
    }
    things |= {
        f"embody_mqtt.Agent.{name}": each for name, each in vars(embody_mqtt.Agent).items() if name[0] != "_"
    }
    for name, thing in things.items():
        yield f"python {name}"
        yield from (
            f"python {name} {each}"
            for each in (inspect.signature(thing).parameters if callable(thing) else ())
        )


def test_every_public_name_is_pinned_and_none_is_gone():
    assert set(public_names()) == set((ROOT / "tests" / "data" / "contract.txt").read_text().splitlines())


def test_each_stored_format_still_opens(tmp_path):
    assert load_config(FORMATS / "config.yaml").persona.name == "Minnie"
    assert [moment.snapshot.state for moment in read_moments(FORMATS / "recording-1.jsonl")] == [
        "thinking",
        "idle",
    ]
    saved = SavedSettings(FORMATS / "node-settings-1.json").settings
    assert (saved.volume, saved.mute, saved.light.effect) == (55, False, "solid")
    shutil.copytree(FORMATS / "hermes-home-1", tmp_path / "hermes")
    for step in plan_uninstall(tmp_path / "hermes").steps:
        step.apply()
    assert (tmp_path / "hermes" / "config.yaml").read_text() == "model: mine\n"


def test_the_schemas_are_those_of_the_models():
    assert json.loads(FILE.read_text()) == schemas(), "run: python -m scripts.write_schemas"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manual_shows_only_real_commands_and_links(page):
    text, known = page.read_text(), set(commands())
    for line in re.findall(r"(?m)(?:^ *|`|\$ )(?:embody|\./scripts/run) ([a-z][^`#\n]*)", text):
        words = shlex.split(line)
        plain = [word for word in words if word[0] != "-"]
        name = next(name for length in (2, 1, 0) if (name := " ".join(["embody", *plain[:length]])) in known)
        flags = [word for word in words if word.startswith("--")]
        assert name != "embody" and all(f"{name} {flag}" in known for flag in flags), line
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists(), target


def test_help_loads_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "embody_mqtt", "--help"], capture_output=True, text=True
    )
    loaded = set(re.findall(r"(?m)\| +(\w+)$", done.stderr))
    assert "typer" in loaded and not loaded & {
        "amqtt",
        "flask",
        "httpx",
        "numpy",
        "paho",
        "prompt_toolkit",
        "pydantic",
    }
