"""Tries an installed `embody` from an empty folder, for scripts/check-install."""

import os
import sys
from pathlib import Path

import httpx

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT))

from embody_mqtt.config import load_config  # noqa: E402
from tests.peers import embody as installed  # noqa: E402
from tests.peers.brokers import Broker  # noqa: E402
from tests.peers.spy import Spy  # noqa: E402

installed.PROGRAM, here = sys.argv[1], Path.cwd()
os.environ.update(XDG_CONFIG_HOME=str(here), XDG_STATE_HOME=str(here), HERMES_HOME=str(here / "hermes"))
os.environ.pop("PYTHONPATH", None)

# Blueprints, characters and languages are data, which a package leaves out unless it is told.
(packages,) = Path(installed.PROGRAM).parents[1].glob("lib/*/site-packages")
for folder, package in (
    ("embody_mqtt", "embody_mqtt"),
    ("face", "embody_mqtt_face"),
    ("ha_blueprints", "embody_mqtt_blueprints"),
):
    wanted = [path.relative_to(ROOT / folder) for path in (ROOT / folder).rglob("*")]
    data = [path for path in wanted if path.suffix in (".yaml", ".json", ".svg")]
    missing = [path for path in data if not (packages / package / path).exists()]
    assert data and not missing, f"{package} lacks {missing}"

with Broker.mosquitto(here) as broker, Spy(broker.port) as spy:
    assert (
        installed.embody("config", "init", "--example", "minnie", "--config", "minnie.yaml").returncode == 0
    )
    with installed.Serving(url=broker.url) as run:
        for path in ("", "rig/poses.json", "themes/minnie.json", "ui/fonts/nunito.woff2", "state.json"):
            httpx.get(f"{run.address}/{path}", trust_env=False).raise_for_status()
        spy.wait("status", "online")
        assert "<svg" in spy.latest("portrait")
        httpx.get(f"{run.address}/characters/fox/character.json", trust_env=False).raise_for_status()
        spy.send("cmd/hear", {"id": "clock", "text": "What time is it?"})
        assert spy.answer("clock")["text"]
    with installed.Serving("demo", url=broker.url) as demo:
        demo.wait_for("playing")
    (here / "hermes").mkdir()
    done = installed.embody("setup", "--yes", url=broker.url)
    assert done.returncode == 0 and "What is left" in done.stdout, done
    assert load_config().wakeword.enabled
    assert list(here.glob("hermes/plugins/embody-mqtt/_vendor/embody_mqtt/persona/mood/weights.tsv"))
    assert installed.embody("install", "hermes").returncode == 0
print("run, demo, setup and install hermes work")
