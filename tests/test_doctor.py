import getpass
import socket
import subprocess
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from embody_mqtt.config import default_config_path
from embody_mqtt.config import mqtt as mqtt_config
from embody_mqtt.doctor import examine
from embody_mqtt.doctor.findings import Level
from embody_mqtt.install.hermes import plan_install
from tests.peers.brokers import Broker, free_port
from tests.peers.embody import Serving, embody
from tests.peers.hermes import Hermes
from tests.peers.spy import Spy


@pytest.fixture(autouse=True)
def _no_default_broker(monkeypatch):
    """The developer's own body may be running."""
    monkeypatch.setattr(mqtt_config, "EMBEDDED_PORT", free_port())


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(folder := tmp_path / "hermes"))
    folder.mkdir()
    return folder


def configure(url="", port=None, more=""):
    path = default_config_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"mqtt: {{url: '{url}'}}\nface: {{port: {port or free_port()}}}\n{more}")


def install(**options):
    for step in plan_install(**options).steps:
        step.apply()


def failures():
    """Each as `area: text cure`."""
    return [f"{area}: {each.text} {each.cure}" for area, each in examine() if each.level is Level.FAILURE]


def assert_one_failure(*words):
    (failure,) = failures()
    assert all(word in failure for word in words), failure
    return failure


def test_a_fresh_machine_gets_advice_and_no_failure():
    configure()
    levels = [(area, finding.level) for area, finding in examine()]
    assert levels[:4] == [("config", "ok"), ("broker", "advice"), ("face", "advice"), ("hermes", "advice")]
    assert "FAILED" not in {level for _, level in levels}


def test_a_failure_exits_1_with_its_cure():
    configure(more="persnoa: {}\n")
    done = embody("doctor")
    assert (done.returncode, done.stderr) == (1, "") and "did you mean persona?" in done.stdout


def test_a_missing_broker():
    configure(f"mqtt://127.0.0.1:{free_port()}")
    assert_one_failure("cannot reach", "mqtt.url")


def test_a_wrong_password_and_a_silent_acl_denial(tmp_path, home):
    passwords, acl = tmp_path / "passwords", tmp_path / "acl"
    passwords.write_text("writer:hunter2\nreader:hunter2\n")
    subprocess.run(["mosquitto_passwd", "-U", passwords], check=True, capture_output=True)
    acl.write_text("user writer\ntopic readwrite #\nuser reader\ntopic read #\n")
    settings = f"user {getpass.getuser()}\npassword_file {passwords}\nacl_file {acl}"
    with Broker.mosquitto(tmp_path, settings) as broker:
        configure(f"mqtt://writer:hunter3@127.0.0.1:{broker.port}")
        assert "hunter" not in assert_one_failure("refused the login", "password")
        configure(f"mqtt://reader:hunter2@127.0.0.1:{broker.port}")
        assert_one_failure("never came back", "ACL")
        configure(f"mqtt://writer:hunter2@127.0.0.1:{broker.port}")
        install(mqtt_url=f"mqtt://writer:hunter3@127.0.0.1:{broker.port}")
        assert_one_failure("hermes: with the plugin's settings", "refused the login")


def test_a_face_port_held_by_another_web_server_or_a_mute_program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as other:
        threading.Thread(target=other.handle_request, daemon=True).start()
        configure(port=other.server_port)
        assert_one_failure("another program", "face.port")
    with socket.create_server(("127.0.0.1", 0)) as mute:
        configure(port=mute.getsockname()[1])
        assert_one_failure("another program", "face.port")


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("config.yaml", "- embody-mqtt", "- other", "not enabled"),
        ("config.yaml", "- notes", "- embody", "hermes-embodiment is still enabled"),
        (
            "plugins/embody-mqtt/_vendor/embody_mqtt/__init__.py",
            '__version__ = "',
            '__version__ = "9',
            "version 9",
        ),
    ],
)
def test_installing_again_is_the_cure_that_it_claims_to_be(home, file, old, new, words):
    configure()
    (home / "config.yaml").write_text("plugins:\n  enabled:\n    - notes\n")
    (home / "plugins/embody").mkdir(parents=True)
    (home / "plugins/embody/plugin.yaml").write_text("name: embody\n")
    install()
    assert failures() == []
    (home / file).write_text((home / file).read_text().replace(old, new))
    assert_one_failure(words, "embody install hermes")
    install(may_disable_embodiment=lambda: True)
    assert failures() == []


def test_the_plugin_must_share_the_broker_and_the_persona(home, mosquitto, tmp_path):
    configure(mosquitto.url)
    install(mqtt_url=f"mqtt://localhost:{mosquitto.port}")
    assert failures() == []
    with Broker.mosquitto(tmp_path) as other:
        install(mqtt_url=other.url)
        assert_one_failure("does not reach this machine", other.url)
    configure(more="persona: {id: minnie}\n")
    assert_one_failure("embody/assistant/", "embody/minnie/")


def test_a_change_that_the_plugins_own_file_lacks_is_pointed_out(home, mosquitto):
    def complaints():
        return [
            each.text for _, each in examine() if "agent.allow_ask" in each.text and "differs" in each.text
        ]

    configure(mosquitto.url)
    install(mqtt_url=mosquitto.url)
    configure(mosquitto.url, more="agent: {allow_ask: false}\n")
    assert complaints()
    install()
    assert not complaints()


@pytest.mark.slow
def test_a_working_system_passes_every_check(tmp_path, mosquitto):
    port = free_port()
    configure(mosquitto.url, port)
    with Hermes(tmp_path, mosquitto.url) as hermes, Serving(port=port), Spy(mosquitto.port) as spy:
        hermes.install(agent={"trust_anonymous_broker": True}).chat().type("hello @slow")
        spy.wait("state", "thinking", timeout=60)
        done = embody("doctor", env={"HERMES_HOME": str(hermes.home)})
    # No sound device and an open broker each earn advice. A cure is indented.
    lines = [
        line
        for line in done.stdout.splitlines()
        if not line.startswith(("advice voice", "advice broker", " "))
    ]
    assert done.returncode == 0 and all(line.startswith("ok") for line in lines), done.stdout
    assert "an agent is connected: agent-" in done.stdout and "served on" in done.stdout
