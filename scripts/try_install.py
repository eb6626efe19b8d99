"""Tries an installed `embody` from an empty folder, for scripts/check-install."""

import os
import sys
from pathlib import Path

import httpx

sys.path.append(str(Path(__file__).parents[1]))

from tests.peers import embody as installed
from tests.peers.brokers import Broker
from tests.peers.spy import Spy

installed.PROGRAM, here = sys.argv[1], Path.cwd()
os.environ.update(XDG_CONFIG_HOME=str(here), XDG_STATE_HOME=str(here), HERMES_HOME=str(here / "hermes"))

with Broker.mosquitto(here) as broker, Spy(broker.port) as spy:
    assert (
        installed.embody("config", "init", "--example", "minnie", "--config", "minnie.yaml").returncode == 0
    )
    with installed.Serving(url=broker.url) as run:
        for path in ("", "rig/poses.json", "themes/minnie.json", "ui/fonts/nunito.woff2", "state.json"):
            httpx.get(f"{run.address}/{path}", trust_env=False).raise_for_status()
        spy.wait("status", "online")
        assert "<svg" in spy.latest("portrait")
    with installed.Serving("demo", url=broker.url) as demo:
        demo.wait_for("playing")
    (here / "hermes").mkdir()
    assert installed.embody("install", "hermes").returncode == 0
    assert list(here.glob("hermes/plugins/embody-mqtt/_vendor/embody_mqtt/persona/mood/weights.tsv"))
print("run, demo and install hermes work")
