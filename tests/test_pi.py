"""The backlight, power-off, the service and the kiosk. Nothing here can reach a real power-off."""

import os
import plistlib
import subprocess
import sys
from pathlib import Path

import pytest

from embody_mqtt.config import Config, default_config_path, load_config
from embody_mqtt.doctor import hardware
from embody_mqtt.doctor.findings import Setup
from embody_mqtt.install import startup
from embody_mqtt.node.node import Node
from embody_mqtt.node.power import offer_power_off
from tests.peers.browser import open_face
from tests.peers.embody import Serving, embody, refusal
from tests.peers.members import member
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until


def program(folder, name, script):
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    return folder / name


def test_the_backlight_is_read_back_and_never_dark(mosquitto, tmp_path):
    panel = tmp_path / "backlight" / "10-0045"
    panel.mkdir(parents=True)
    (panel / "max_brightness").write_text("31\n")
    (panel / "brightness").write_text("31\n")
    config = tmp_path / "config.yaml"
    config.write_text("node: {id: pi, backlight: backlight}")
    with Spy(mosquitto.port) as spy, Serving("run", "--config", config, url=mosquitto.url):
        spy.wait("nodes/pi/status", "online")
        spy.send("nodes/pi/cmd/brightness", "0")
        spy.wait_json("nodes/pi/settings", brightness=3)
        assert (panel / "brightness").read_text() == "1"


@pytest.mark.parametrize(
    ("allowed", "logind", "calls"), [(False, "yes", 0), (True, "challenge", 0), (True, "yes", 1)]
)
def test_power_off_needs_the_setting_logind_and_confirm(mosquitto, allowed, logind, calls):
    ran = []
    node = Node(member(mosquitto.url, config={"node": {"id": "pi", "allow_power_off": allowed}}))
    offer_power_off(node, run=lambda *argv: ran.append(argv[5]) or f's "{logind}"')
    with Spy(mosquitto.port) as spy:
        spy.send("nodes/pi/cmd/power", {"confirm": True}, retain=True)
        with node.member:
            spy.wait("status", "online")
            for payload in ("true", {"confirm": "yes"}, {"confirm": True}):
                spy.send("nodes/pi/cmd/power", payload)
            wait_until(lambda: len(spy.all("errors")) == 3 - calls and ran.count("PowerOff") == calls)


@pytest.fixture
def no_service_manager(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={tmp_path}/none")


def test_the_unit_passes_systemds_own_check(tmp_path, no_service_manager):
    config = tmp_path / "my $100% config.yaml"
    config.touch()
    unit = default_config_path().parents[1] / "systemd" / "user" / "embody.service"
    assert "Dry run" in embody("install", "service", "--dry-run").stdout and not unit.exists()
    assert "systemctl --user enable" in embody("install", "service", "--config", config).stdout
    checked = subprocess.run(["systemd-analyze", "--user", "verify", unit], capture_output=True, text=True)
    assert (checked.returncode, checked.stderr) == (0, "") and '$$100%% config.yaml"' in unit.read_text()
    assert "Nothing to change" in embody("install", "service", "--config", config).stdout
    embody("uninstall", "service")
    assert not unit.exists()


def test_a_mac_gets_a_launch_agent(tmp_path, monkeypatch, no_service_manager):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", "/opt/a & b:/usr/bin")
    startup.plan_service(None).steps[0].apply()
    agent = plistlib.loads((tmp_path / "Library" / "LaunchAgents" / "embody-mqtt.plist").read_bytes())
    assert agent["ProgramArguments"][-1] == "run" and agent["KeepAlive"]
    assert agent["EnvironmentVariables"] == {"PATH": "/opt/a & b:/usr/bin"}


def test_a_service_gets_the_path_and_the_user_is_told_of_the_keys(no_service_manager):
    env = {
        "PATH": '/my "$1" 100%/bin:.::/usr/bin:/bin',
        "GROQ_API_KEY": "hunter2",
        "VOICE_TOOLS_OPENAI_KEY": "hunter2",
        "XAI_API_KEY": "",
        "EMBODY_PERSONA": "minnie",
    }
    told = embody("install", "service", env=env).stdout
    unit = default_config_path().parents[1] / "systemd" / "user" / "embody.service"
    assert r'Environment="PATH=/my \"$1\" 100%%/bin:/usr/bin:/bin"' in unit.read_text().splitlines()
    checked = subprocess.run(["systemd-analyze", "--user", "verify", unit], capture_output=True, text=True)
    assert (checked.returncode, checked.stderr) == (0, "")
    for name in ("GROQ_API_KEY", "VOICE_TOOLS_OPENAI_KEY", "brain.api_key", "EMBODY_PERSONA"):
        assert name in told
    assert "XAI_API_KEY" not in told and "hunter2" not in told + unit.read_text()


def test_the_kiosk_joins_the_desktops_autostart_and_leaves_it_as_it_was():
    autostart = default_config_path().parents[1] / "labwc" / "autostart"
    autostart.parent.mkdir(parents=True)
    autostart.write_text("# mine\nsqueekboard &\n")
    for _ in range(2):
        embody("install", "kiosk")
    assert autostart.read_text().count("embody_mqtt kiosk &") == 1
    subprocess.run(["sh", "-n", autostart], check=True)
    embody("uninstall", "kiosk")
    assert autostart.read_text() == "# mine\nsqueekboard &\n"


@pytest.mark.slow
def test_run_opens_the_kiosk_again_after_a_crash_and_closes_it(mosquitto, tmp_path):
    starts = tmp_path / "starts"
    program(
        tmp_path,
        "chromium",
        f'echo "$$ $*" >> {starts}; [ $(wc -l < {starts}) = 1 ] && exit 1; exec sleep 60',
    )
    config = tmp_path / "config.yaml"
    config.write_text("face: {kiosk: {enabled: true}, token: a-long-enough-token}")
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    with Serving("run", "--config", config, url=mosquitto.url, env=env) as run:
        wait_until(lambda: starts.exists() and len(starts.read_text().splitlines()) == 2, 20)
        process, *arguments = starts.read_text().splitlines()[1].split()
        assert "--kiosk" in arguments and "enough" not in str(arguments)
        with open_face(next(each for each in arguments if each.startswith("file:"))) as face:
            face.wait(state="away")
        run.stop()
    stat = Path(f"/proc/{process}/stat")
    wait_until(lambda: not stat.exists() or " Z " in stat.read_text())


def test_run_goes_on_without_a_browser_but_the_kiosk_command_does_not(mosquitto, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("face: {kiosk: {enabled: true}}")
    options = {"url": mosquitto.url, "env": {"PATH": str(tmp_path)}}
    with Serving("run", "--only", "face", "--config", config, **options) as run:
        run.wait_for("kiosk off: the kiosk needs Chromium")
        assert run.stop() == 0
    assert "needs Chromium" in refusal("kiosk", "--config", config, **options)


def test_the_doctor_and_the_node_give_the_same_refusal_of_power_off(mosquitto, tmp_path, monkeypatch):
    program(tmp_path, "busctl", """echo 's "challenge"'""")
    monkeypatch.setenv("PATH", str(tmp_path))
    node = Node(member(mosquitto.url, config={"node": {"allow_power_off": True}, "leds": {"backend": "off"}}))
    *_, finding = hardware.probe(Setup(node.config))
    assert offer_power_off(node) == f"no power-off: {finding.text}; {finding.cure.lower().rstrip('.')}"


def test_the_doctor_finds_what_keeps_the_leds_dark(tmp_path, monkeypatch):
    device = tmp_path / "spidev0.0"
    monkeypatch.setenv("PATH", str(tmp_path))

    def cures():
        return [
            each.cure
            for each in hardware.probe(Setup(Config(leds={"backend": "pironman", "device": device})))
        ]

    assert "do_spi" in cures()[0]
    device.touch()
    program(tmp_path, "systemctl", "echo ActiveState=active; echo InaccessiblePaths=")
    assert f"InaccessiblePaths=-{device}" in cures()[1]
    program(tmp_path, "systemctl", f"echo ActiveState=active; echo InaccessiblePaths=-{device}")
    assert cures() == [None]
    # Root may open anything.
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert "usermod -aG spi" in cures()[0]


def test_minnie_is_one_command_away():
    assert "minnie" in refusal("config", "init", "--example", "mickey")
    embody("config", "init", "--example", "Minnie")
    config = load_config()
    assert (config.persona.name, config.face.theme, config.face.kiosk.enabled) == ("Minnie", "minnie", True)
