"""A house is upgraded one machine at a time, so the first release and today's code share a broker."""

import getpass
import json
import subprocess
import sys
from contextlib import ExitStack

import httpx
import pytest
import yaml

from embody_mqtt import __version__
from embody_mqtt.config import Config, default_config_path
from embody_mqtt.doctor import broker as broker_probe
from embody_mqtt.doctor import hermes as hermes_probe
from embody_mqtt.doctor.findings import Level, Setup
from embody_mqtt.doctor.versions import LATER_KEYS, judge_members, later_keys_in
from embody_mqtt.install.mosquitto import LOGINS
from embody_mqtt.install.mosquitto_files import acl_text
from embody_mqtt.protocol.report import Report
from tests.peers.brokers import Broker
from tests.peers.embody import Running, Serving, embody, refusal
from tests.peers.hermes import PATIENCE, Hermes
from tests.peers.listening_node import clip
from tests.peers.members import config_for, member
from tests.peers.released import Release
from tests.peers.scripted_model import REPLY, shell
from tests.peers.sound import SoundServer
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

pytestmark = pytest.mark.xdist_group("upgrades")

TRUSTING = {"trust_anonymous_broker": True, "allow_approve": True}
ROOM = {"node": {"id": "den"}, "face": {"enabled": False}, "voice": {"provider": "system"}}
PRINT_KEYS = """
import json
from embody_mqtt.config import Config
print(json.dumps(Config().model_dump(mode="json")))
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return Release(tmp_path_factory.mktemp("release"))


def written(path, settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(settings))
    return path


def complaints(probe, config):
    return [f"{each.text}. {each.cure}" for each in probe(Setup(config)) if each.level is not Level.OK]


def wait_for_room(spy):
    wait_until(
        lambda: any({"speak", "listen"} <= set(each["abilities"]) for each in spy.members().values()),
        PATIENCE,
        lambda: str(spy.members()),
    )


@pytest.mark.slow
@pytest.mark.aloud
@pytest.mark.timeout(400)
@pytest.mark.parametrize("old", ["plugin and room", "hub"])
def test_a_house_of_two_versions_works(old, release, mosquitto, tmp_path):
    url = mosquitto.url
    hub_env, others_env = (release.env, {}) if old == "hub" else ({}, release.env)
    room_config = written(tmp_path / "room.yaml", {**ROOM, "director": old != "hub"})
    with ExitStack() as stack:
        sound, spy = stack.enter_context(SoundServer()), stack.enter_context(Spy(mosquitto.port))
        room = Running("run", "--config", room_config, url=url, env=sound.env | others_env)
        stack.enter_context(room)
        hermes = stack.enter_context(Hermes(tmp_path, url, env=others_env))
        hermes.install(agent=TRUSTING)
        # The plugin must run from the private copy that its installer made.
        hermes.env.pop("PYTHONPATH", None)
        hermes.gateway()
        hub = stack.enter_context(Serving("run", "--only", "face", url=url, env=hub_env))
        face = stack.enter_context(httpx.Client(base_url=hub.address, trust_env=False))
        spy.wait_for_agent()
        wait_for_room(spy)

        def face_shows(**fields):
            wait_until(
                lambda: fields.items() <= face.get("/state.json").json().items(),
                PATIENCE,
                lambda: face.get("/state.json").text,
            )

        # A spoken question reaches Hermes, and the room says the answer.
        hermes.model.reply = "It is late."
        room.type("")
        face_shows(state="listening")
        sound.say(clip("what_time_is_it"))
        wait_until(lambda: spy.all("nodes/den/said"), PATIENCE, lambda: room.output)
        assert "time" in spy.latest("nodes/den/heard").lower()
        if old != "hub":
            # Today's room tells the time by itself.
            assert "time" in hermes.model.wait_request("[home]").prompt.lower()
        face_shows(state="idle")

        # The hub's own commands work: an ask, an approval, speech, the room's mute and night mode.
        hermes.model.reply = REPLY
        asked = embody("ask", "Who are you?", "--no-speak", url=url, env=hub_env)
        assert asked.stdout.strip() == REPLY, asked
        hermes.model.reply = "It is gone."
        (disposable := hermes.workspace / "disposable").mkdir()
        hermes.model.scripts["tidy"] = shell(f"rm -rf {disposable}")
        ask_id = spy.ask("go @tidy", node="den")
        question = spy.question()
        face_shows(state="waiting")
        spy.send("cmd/answer", {"id": question["id"], "choice": "approve"})
        assert spy.answer(ask_id)["text"].endswith("It is gone.") and not disposable.exists()
        wait_until(lambda: "It is gone." in str(spy.all("nodes/den/said")), PATIENCE)
        assert embody("say", "Dinner.", url=url, env=hub_env).returncode == 0
        spy.wait_json("nodes/den/said", PATIENCE, text="Dinner.")
        spy.send("nodes/den/cmd/mute", "on")
        spy.wait_json("nodes/den/settings", PATIENCE, mute=True)
        spy.send("cmd/sleep", "on")
        face_shows(state="sleeping")
        assert not spy.all("errors") and "Traceback" not in hub.output + room.output

        named = [each for each in complaints(broker_probe.probe, config_for(url)) if "version 0.1.0" in each]
        if old == "hub":
            assert len(named) == 1 and named[0].startswith("the process relay-")
        else:
            assert len(named) == 2 and "the room den" in named[1] and "embody install hermes" in named[0]
            # Only today's director writes this, and the released room would like to direct too.
            wait_until(lambda: json.loads(spy.latest("agents") or "[]"), PATIENCE)


def test_doctor_says_which_side_to_upgrade():
    def judge(version):
        (finding,) = judge_members({"a": Report(kind="node", node="den", version=version)})
        return finding

    assert judge(__version__).level is Level.OK
    assert "its machine" in judge(None).cure and "this machine" in judge("0.10.0").cure


def test_doctor_names_the_released_rules_for_every_login(release, tmp_path):
    passwords, acl = tmp_path / "passwords", tmp_path / "acl"
    passwords.touch(0o600)
    for login in LOGINS:
        subprocess.run(["mosquitto_passwd", "-b", passwords, login, "secret"], check=True)
    settings = f"user {getpass.getuser()}\npassword_file {passwords}\nacl_file {acl}"

    def about_rules(broker, login):
        config = config_for(broker.url, mqtt={"username": login, "password": "secret"})
        return next(each for each in broker_probe.probe(Setup(config)) if "rules" in each.text)

    acl.write_text((release.folder / "embody_mqtt_mosquitto" / "acl").read_text())
    with Broker.mosquitto(tmp_path, settings) as broker:
        assert "broker init" in about_rules(broker, "embody").cure
    acl.write_text(acl_text("embody", "homeassistant", acl.read_text()))
    with Broker.mosquitto(tmp_path, settings) as broker:
        for login in ("embody", "agent", "node", "controller", "mirror"):
            assert about_rules(broker, login).level is Level.OK


def test_the_later_keys_are_those_that_the_release_lacks(release):
    printed = subprocess.check_output([sys.executable, "-P", "-c", PRINT_KEYS], env=release.env)
    then, now = json.loads(printed), Config().model_dump(mode="json")
    added = {name for name in now if name not in then}
    for name, section in then.items():
        added |= (
            {f"{name}.{key}" for key in now[name] if key not in section} if type(section) is dict else set()
        )
    assert added == set(LATER_KEYS) == set(later_keys_in(now)) and not later_keys_in(then)


def test_a_new_key_is_named_by_a_released_room_and_for_a_released_plugin(
    release, mosquitto, tmp_path, monkeypatch
):
    monkeypatch.setenv("HERMES_HOME", str(home := tmp_path / "hermes"))
    home.mkdir()
    settings = {"mqtt": {"url": mosquitto.url}, "agent": TRUSTING}
    written(default_config_path(), settings)
    assert embody("install", "hermes", env=release.env).returncode == 0
    config = config_for(mosquitto.url)
    with member(mosquitto.url):
        (stale,) = complaints(hermes_probe.probe, config)
        assert "the plugin is version 0.1.0" in stale

        written(default_config_path(), {**settings, "node": {"name": "Den"}})
        assert "node.name: unknown key" in refusal("run", "--only", "controls", env=release.env)
        _, off = complaints(hermes_probe.probe, config)
        assert "cannot start" in off and "node.name" in off and "embody install hermes" in off

        assert embody("install", "hermes").returncode == 0
        assert not complaints(hermes_probe.probe, config)
