"""`embody broker init`, judged by the real Mosquitto that reads what it wrote."""

import getpass
import os
import re
import stat
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
import trustme
from paho.mqtt import MQTTException, publish

from embody_mqtt.config import default_config_path, load_config
from embody_mqtt.config.starter import write_starter
from embody_mqtt.install.mosquitto import Setup
from embody_mqtt.protocol import limits
from tests.peers.brokers import Broker, free_port, mosquitto_program
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until


def ours(leaves):
    return {f"home/body/minnie/{leaf}" for leaf in leaves.split()}


SHORT = ours("status state mood expression tool label sleep question info heartbeat nodes/pi/status")
DISCOVERY = {"homeassistant/device/minnie/config", "homeassistant/sensor/minnie/state/config"}
DIRECTOR = SHORT | DISCOVERY | ours("snapshot agent last_reply portrait answers/1 reply event errors")
MEMBER = ours("members/m1 roll")
NODE = ours("nodes/pi/settings nodes/pi/level nodes/pi/heard nodes/pi/said nodes/pi/light nodes/pi/wake")
EXPRESSIVE = ours("cmd/state cmd/mood cmd/expression cmd/show cmd/say")
BUTTONS = ours("cmd/touch cmd/sleep cmd/stop cmd/answer nodes/pi/cmd/ptt")
TOOLS = ours("cmd/timer nodes/pi/cmd/volume")
HEARD = TOOLS | ours("cmd/ask cmd/hear cmd/choose cmd/conversation cmd/stop cmd/sleep nodes/pi/cmd/mute")
COMMANDS = EXPRESSIVE | BUTTONS | HEARD | ours("cmd/deny nodes/pi/cmd/power")
TIMERS = ours("timers")
BODY = (DIRECTOR - DISCOVERY) | MEMBER | NODE | COMMANDS | TIMERS
BIRTH = {"homeassistant/status"}
EVERY_TOPIC = BODY | DISCOVERY | BIRTH | {"zigbee2mqtt/lock/set", "embody/minnie/cmd/ask"}

TAB_ROOMS = {each for each in NODE if not each.endswith("/light")} | ours("event errors")
WRITES = {
    "embody": BODY | DISCOVERY,
    "mirror": ours("roll"),
    "controller": COMMANDS | MEMBER | TAB_ROOMS | TIMERS | ours("reply"),
    "companion": BUTTONS | ours("roll"),
    "node": DIRECTOR | MEMBER | NODE | HEARD | TIMERS,
    "agent": DIRECTOR | MEMBER | EXPRESSIVE | TOOLS,
    "homeassistant": COMMANDS | DISCOVERY | BIRTH,
}
READS = dict.fromkeys(WRITES, BODY | DISCOVERY | BIRTH) | {
    "mirror": BODY,
    "controller": BODY,
    "companion": SHORT | TIMERS,
}


class Site:
    """A folder like Debian's /etc/mosquitto."""

    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        (folder / "conf.d").mkdir(parents=True)
        self.main = folder / "mosquitto.conf"
        # Run as root, Mosquitto would become a user who cannot enter the test's folder.
        self.main.write_text(
            f"user {getpass.getuser()}\npersistence true\npersistence_location {folder}/\n"
            f"include_dir {folder}/conf.d\n"
        )

    def run(self, *args):
        argv = [sys.executable, "-m", "embody_mqtt", "broker", "init", "--dir", self.folder, *args]
        return subprocess.run(list(map(str, argv)), capture_output=True, text=True, check=False)

    def init(self, *args):
        """Returns the passwords that were printed."""
        done = self.run("--port", self.port, "--bind", "127.0.0.1", *args)
        assert done.returncode == 0, done.stderr
        return dict(re.findall(r"mqtts?://(\w+):(\w+)@", done.stdout))

    def broker(self):
        return Broker([mosquitto_program(), "-c", str(self.main)], self.port)

    def admits(self, user=None, password=None, port=None, tls=None):
        auth = user and {"username": user, "password": password}
        try:
            publish.single("probe", hostname="127.0.0.1", port=port or self.port, auth=auth, tls=tls)
        except MQTTException:
            return False
        return True


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path / "etc")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_each_role_can_do_its_job_and_no_more(site):
    default_config_path().parent.mkdir(parents=True)
    default_config_path().write_text("mqtt:\n  root: home/body\n")
    passwords = site.init() | {"embody": load_config().mqtt.endpoint.password}
    assert passwords.keys() == WRITES.keys()
    # A user of the owner's own, who may do anything, sees what each role got through.
    with (site.folder / "embody.acl").open("a") as acl:
        acl.write("user owner\ntopic readwrite #\n")
    subprocess.run(["mosquitto_passwd", "-b", site.folder / "embody.passwords", "owner", "x"], check=True)
    passwords |= site.init("--reset", "mirror")

    with site.broker(), ExitStack() as stack:
        owner = stack.enter_context(Spy(site.port, "", ("owner", "x")))
        roles = {role: stack.enter_context(Spy(site.port, "", (role, passwords[role]))) for role in WRITES}
        for name, client in {**roles, "owner": owner}.items():
            for topic in EVERY_TOPIC:
                client.send(topic, name)
        (last,) = ours("status")
        owner.send(last, "end")
        for client in (owner, *roles.values()):
            client.wait(last, "end")

    assert {role: {topic for topic, by in owner.messages if by == role} for role in roles} == WRITES
    assert {role: {topic for topic, by in roles[role].messages if by == "owner"} for role in roles} == READS


def test_this_machine_gets_in_and_strangers_do_not(site):
    write_starter(default_config_path())
    comments = re.findall("#.*", default_config_path().read_text())
    default_config_path().chmod(0o644)
    site.init()
    endpoint = load_config().mqtt.endpoint
    assert str(endpoint) == f"mqtt://127.0.0.1:{site.port}"
    assert re.findall("#.*", default_config_path().read_text()) == comments
    for path in (default_config_path(), site.folder / "embody.passwords", site.folder / "embody.acl"):
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert not any(endpoint.password.encode() in content for content in contents(site.folder).values())
    with site.broker(), Spy(site.port, login=(endpoint.username, endpoint.password)) as spy:
        assert not site.admits() and not site.admits("embody", "wrong")
        spy.send("cmd/show", "x" * limits.MEDIA_BYTES)
        assert len(wait_until(lambda: spy.latest("cmd/show"))) == limits.MEDIA_BYTES


def test_tls_serves_other_devices_and_a_bare_repeat_changes_nothing(site, tmp_path):
    authority, tls_port = trustme.CA(), free_port()
    issued = authority.issue_cert("127.0.0.1")
    ca, cert, key = (tmp_path / name for name in ("ca.pem", "my cert.pem", "key.pem"))
    authority.cert_pem.write_to_path(ca)
    issued.cert_chain_pems[0].write_to_path(cert)
    issued.private_key_pem.write_to_path(key)
    passwords = site.init("--cert", cert, "--key", key, "--tls-port", tls_port)
    before = contents(tmp_path)
    assert site.run().stdout.startswith("Nothing to change") and contents(tmp_path) == before
    with site.broker():
        assert site.admits("embody", load_config().mqtt.endpoint.password)
        assert site.admits("agent", passwords["agent"], tls_port, {"ca_certs": str(ca)})
        assert not site.admits(port=tls_port, tls={"ca_certs": str(ca)})


def test_a_lost_password_is_replaced_only_on_request(site):
    passwords = site.init()
    old = load_config().mqtt.endpoint.password
    default_config_path().write_text("leds:\n  moods:\n    sad: {color: #001122}\n")
    assert "--reset embody" in site.run().stderr
    assert site.init("--reset", "embody") == {}
    assert load_config().palette()["moods"]["sad"] == "#001122"
    with site.broker():
        assert site.admits("embody", load_config().mqtt.endpoint.password) and not site.admits("embody", old)
        assert site.admits("node", passwords["node"])


@pytest.mark.parametrize(
    ("other_file", "args", "said"),
    [
        ("", ["--dry-run"], "Would write"),
        ("password_file /etc/mosquitto/mine", [], "mine.conf already sets password_file"),
        ("allow_anonymous true", [], "mine.conf already sets allow_anonymous"),
        ("listener 1883 127.0.0.1", [], "mine.conf already sets listener 1883"),
        ("", ["--cert", "absent.pem"], "both --cert and --key"),
        ("", ["--cert", "absent.pem", "--key", "absent.key"], "readable PEM certificate"),
        ("", ["--reset", "nobody"], "there is no login 'nobody'"),
    ],
)
def test_a_dry_run_or_a_refusal_writes_nothing(site, tmp_path, other_file, args, said):
    (site.folder / "conf.d" / "mine.conf").write_text(f"{other_file}\n")
    before = contents(tmp_path)
    done = site.run(*args)
    assert said in done.stdout + done.stderr and done.stderr.count("\n") == done.returncode
    assert contents(tmp_path) == before


def test_under_sudo_each_file_goes_to_the_user_who_reads_it(site, tmp_path, monkeypatch):
    # Without root, files can be given only to oneself.
    person, service = (4001, 4002) if os.geteuid() == 0 else (os.getuid(), os.getuid())
    home = tmp_path / "home"
    home.mkdir()
    monkeypatch.delenv("XDG_CONFIG_HOME")
    monkeypatch.setenv("HOME", str(tmp_path / "root"))
    monkeypatch.setenv("SUDO_UID", str(person))
    monkeypatch.setattr("os.geteuid", lambda: 0)
    monkeypatch.setattr("pwd.getpwuid", lambda uid: SimpleNamespace(pw_uid=uid, pw_gid=-1, pw_dir=home))
    monkeypatch.setattr("pwd.getpwnam", lambda _: SimpleNamespace(pw_uid=service, pw_gid=-1))
    Setup(site.folder, None, {"bind": "127.0.0.1"}).apply()
    assert load_config(home / ".config/embody/config.yaml").mqtt.username == "embody"
    assert {path.stat().st_uid for path in home.rglob("*")} == {person}
    assert {path.stat().st_uid for path in site.folder.glob("embody.*")} == {service}


def test_the_face_stops_lending_the_login_unless_the_user_turns_that_back_on(site):
    assert "link that `embody run` prints" in site.run("--port", site.port).stdout
    assert load_config().face.trust_loopback is False
    path = default_config_path()
    path.write_text(path.read_text().replace("trust_loopback: false", "trust_loopback: true"))
    assert "every user and program" in site.run().stdout and load_config().face.trust_loopback


def test_the_stored_sample_of_an_unfinished_run_is_finished(site):
    site.init()
    sample = Path(__file__).parent / "data" / "formats" / "broker-unfinished-1.json"
    (site.folder / "embody.unfinished").write_bytes(sample.read_bytes())
    assert site.init().keys() == {"agent"} and not (site.folder / "embody.unfinished").exists()
