import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.peers.brokers import Broker
from tests.peers.home_assistant import open_house
from tests.peers.spy import Spy

# Where models are downloaded to. Set for whole modules, and so before any fixture.
os.environ["XDG_CACHE_HOME"] = str(Path(__file__).parents[1] / ".cache" / "models")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _private_user_folders(tmp_path, monkeypatch):
    """No test reads or writes the developer's own configuration."""
    for name in list(os.environ):
        if name.startswith(("EMBODY_", "HERMES_", "HASS_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg-config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "xdg-state"))
    # Nor their speakers and microphone.
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(Path(__file__).parent / "data" / "no-devices.alsa"))
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/no-pulse")
    monkeypatch.setenv("PIPEWIRE_REMOTE", str(tmp_path / "no-pipewire"))
    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "no-hermes"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "no-codex"))


@pytest.fixture
def mosquitto(tmp_path):
    with Broker.mosquitto(tmp_path) as running:
        yield running


@pytest.fixture(params=["mosquitto", "amqtt"])
def broker(request, tmp_path):
    """Each of the two brokers in turn."""
    with Broker.mosquitto(tmp_path) if request.param == "mosquitto" else Broker.embedded() as running:
        yield running


@pytest.fixture
def spy(broker):
    with Spy(broker.port) as client:
        yield client


@pytest.fixture(scope="session")
def house(tmp_path_factory):
    with open_house(tmp_path_factory.mktemp("house")) as running:
        yield running


@pytest.fixture
def home(house):
    house.spy.forget()
    yield house
    house.ha.clear()
