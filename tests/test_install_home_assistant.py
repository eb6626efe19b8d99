"""`embody install home-assistant --url`, against real Home Assistant."""

import os
import pty
import select
import socket
import subprocess
import sys
import termios
from functools import partial
from ipaddress import ip_address
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
import yaml
from pydantic import SecretStr
from typer.testing import CliRunner

from embody_mqtt.cli.app import make_app
from embody_mqtt.config import Config, load_config
from embody_mqtt.config.identity import Persona
from embody_mqtt.config.wyoming import Wyoming
from embody_mqtt.home_assistant.dashboard import dashboard
from embody_mqtt.install import home_assistant_blueprints
from embody_mqtt.install.hermes_home import HermesHome
from embody_mqtt.install.home_assistant_admin import Login, base_url, choose_login
from embody_mqtt.install.home_assistant_dashboard import plan_dashboard
from embody_mqtt.install.home_assistant_record import Job, Record, record_path
from embody_mqtt.install.home_assistant_settings import Ends, find_ends, plan_settings
from embody_mqtt.install.steps import InstallError
from embody_mqtt.transports.wyoming.info import describe
from embody_mqtt.transports.wyoming.server import Server
from tests.peers.brokers import free_port
from tests.peers.dashboard import open_page
from tests.peers.members import agent
from tests.peers.waiting import wait_until

SAMPLE = Path(__file__).parent / "data" / "formats" / "home-assistant-1.json"
HOUSE = "http://homeassistant.local:8123"
PIPELINES = "assist_pipeline/pipeline"
ASK, ANNOUNCE = "script/embody/ask.yaml", "script/embody/announce.yaml"


def in_home_assistant(test):
    return pytest.mark.slow(pytest.mark.xdist_group("home-assistant")(test))


class Machine:
    """A user's file, and the commands that they type."""

    def __init__(self, home, folder):
        self.home, self.ha, self.path, self.port = home, home.ha, folder / "config.yaml", free_port()

    def write(self, persona, **sections):
        sections = {"mqtt": {"url": self.home.url("embody")}, "wyoming": {"port": self.port}} | sections
        self.path.write_text("# mine\n" + yaml.safe_dump({"persona": persona, **sections}))

    def edit(self, old, new):
        assert old in self.path.read_text()
        self.path.write_text(self.path.read_text().replace(old, new))

    def run(self, verb, *flags):
        arguments = [verb, "home-assistant", "--config", str(self.path), *flags]
        output = CliRunner().invoke(make_app(verb), arguments, catch_exceptions=False).output
        assert self.ha.token not in output
        return output

    def install(self, *flags):
        return self.run("install", "--url", self.ha.url, "--token", self.ha.token, *flags)

    def pipelines(self):
        return {each["name"]: each for each in self.ha.ws(f"{PIPELINES}/list")["pipelines"]}

    def change_pipeline(self, name, /, **changes):
        fields = {
            key: value for key, value in self.pipelines()[name].items() if key != "acknowledge_media_id"
        }
        self.ha.ws(f"{PIPELINES}/update", pipeline_id=fields.pop("id"), **fields | changes)

    def contents(self):
        ws = self.ha.ws
        return {
            "services": [each["title"] for each in ws("config_entries/get", domain="wyoming")],
            "dashboards": [each["url_path"] for each in ws("lovelace/dashboards/list")],
            "blueprints": sorted(
                f"{domain}/{path}"
                for domain in ("automation", "script")
                for path in ws("blueprint/list", domain=domain)
            ),
        }


@pytest.fixture
def machine(home, tmp_path):
    made = Machine(home, tmp_path)
    before = made.contents()
    yield made
    home.ha.clear()
    if made.path.exists():
        made.run("uninstall")
    # What an uninstall rightly keeps.
    for name in set(made.contents()["blueprints"]) - set(before["blueprints"]):
        home.ha.ws("blueprint/delete", **dict(zip(("domain", "path"), name.split("/", 1), strict=True)))
    for each in home.ha.ws("lovelace/dashboards/list"):
        if each["url_path"] not in before["dashboards"]:
            home.ha.ws("lovelace/dashboards/delete", dashboard_id=each["id"])
    assert made.contents() == before


@in_home_assistant
def test_one_command_sets_everything_up_and_uninstall_takes_it_away(machine):
    ha, persona = machine.ha, {"id": "mini-me", "name": "Mini Me"}
    machine.write(persona)
    machine.path.chmod(0o644)
    typed, before = machine.path.read_text(), machine.contents()

    dry = machine.install("--dry-run")
    assert (machine.path.read_text(), machine.contents()) == (typed, before)
    assert not record_path("mini-me").parent.exists()

    done = machine.install()
    assert dry.splitlines()[:-1] == done.splitlines()[:-1]
    config = load_config(machine.path)
    assert (config.wyoming.enabled, config.wyoming.host, config.wyoming.allow) == (True, "127.0.0.1", ())
    assert config.home_assistant.token.get_secret_value() == ha.token
    assert {path.stat().st_mode & 0o777 for path in [machine.path, *record_path("x").parent.iterdir()]} == {
        0o600
    }
    pipeline = machine.pipelines()["Mini Me"]
    for platform in ("stt", "conversation", "tts"):
        assert pipeline[f"{platform}_engine"] == f"{platform}.mini_me"
        assert pipeline[f"{platform}_language"] == ("*" if platform == "conversation" else "en")
    assert set(machine.contents()["blueprints"]) >= home_assistant_blueprints.shipped().keys() >= {ASK}
    # The token is not asked for again, and a pasted page stands for its server.
    assert machine.run("install", "--url", f"{ha.url}/lovelace/0") == "Nothing to change.\n"

    with (
        agent(SimpleNamespace(url=machine.home.url("agent")), sections={"persona": persona}) as ours,
        open_page(ha, "embody-mini-me") as page,
    ):
        ha.wait("sensor.mini_me_state", "idle")
        page.get_by_text("The answer shows here.").wait_for()
        box = page.locator("hui-text-entity-row input")
        box.fill("Will it rain?")
        box.press("Enter")
        asked, reply = ours.started.get(timeout=30)
        assert asked == "Will it rain?"
        page.get_by_text("Thinking…").wait_for()
        words = "No. <img src=/a.png> {{ 1 }}\n\n![b](/b.png) " + "Dry all day. " * 30 + "2**3 is 8."
        ours.call(partial(reply.finish, words))
        answer = page.locator("hui-markdown-card")
        answer.get_by_text("is 8.").wait_for()
        assert answer.locator("p").first.inner_text().split() == f"{asked} {words}".split()
        assert answer.locator("img").count() == 0
        wait_until(lambda: page.locator("hui-image img").first.evaluate("image => image.naturalWidth"), 30)
        assert page.locator("hui-error-card:visible, hui-warning:visible").all_inner_texts() == []

    preferred = ha.ws(f"{PIPELINES}/list")["preferred_pipeline"]
    ha.ws(f"{PIPELINES}/set_preferred", pipeline_id=pipeline["id"])
    machine.run("uninstall")
    assert machine.contents() == before and "Mini Me" not in machine.pipelines()
    assert ha.ws(f"{PIPELINES}/list")["preferred_pipeline"] == preferred
    assert machine.path.read_text() == typed + "home_assistant:\n  enabled: false\n"
    assert not list(record_path("mini-me").parent.iterdir())
    wait_until(lambda: ha.state("sensor.mini_me_state") is None, 30)


@in_home_assistant
def test_a_repeat_updates_what_is_ours_and_keeps_what_the_user_changed(machine, monkeypatch):
    ha, shipped = machine.ha, home_assistant_blueprints.shipped()
    machine.write(
        {"id": "Jarvis", "name": "Jarvis"}, voice={"enabled": False}, home_assistant={"enabled": False}
    )
    older = shipped[ANNOUNCE] + "\n# An earlier release.\n"
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(home_assistant_blueprints, "shipped", lambda: shipped | {ANNOUNCE: older})
        machine.install()
    assert load_config(machine.path).home_assistant.enabled
    assert machine.pipelines()["Jarvis"]["tts_engine"] is None

    machine.change_pipeline("Jarvis", name="Butler", prefer_local_intents=False)
    own_ask = shipped[ASK] + "\nicon: mdi:cat\n"
    ha.ws("blueprint/save", domain="script", path="embody/ask.yaml", yaml=own_ask, allow_override=True)
    ha.ws("config/entity_registry/update", entity_id="sensor.jarvis_tool", new_entity_id="sensor.gadget")
    ha.ws("config/entity_registry/update", entity_id="sensor.jarvis_activity", disabled_by="user")
    machine.edit("voice:\n  enabled: false\n", "")
    old_plugin = HermesHome.find().plugin()
    old_plugin.mkdir(parents=True)
    (old_plugin / "plugin.yaml").write_text("name: embody-mqtt\n")
    output = machine.install()
    assert "Run `embody install hermes`" in output
    assert f"- Update the blueprint {ANNOUNCE}" in output and f"{ASK} stays as you changed it" in output
    pipeline = machine.pipelines()["Butler"]
    assert (pipeline["tts_engine"], pipeline["prefer_local_intents"]) == ("tts.jarvis", False)
    cards = str(ha.ws("lovelace/config", url_path="embody-jarvis"))
    assert "sensor.gadget" in cards and "sensor.jarvis_state" in cards
    assert "activity" not in cards and "assistant_" not in cards

    own_cards = {"views": [{"title": "Mine"}]}
    ha.ws("lovelace/config/save", url_path="embody-jarvis", config=own_cards)
    machine.edit(f"port: {machine.port}", f"port: {(port := free_port())}")
    assert f"from 127.0.0.1:{machine.port} to 127.0.0.1:{port}" in machine.install()
    assert machine.install().endswith("Nothing to change.\n")
    assert machine.contents()["services"].count("Jarvis") == 1 and "Jarvis" not in machine.pipelines()

    use = {"path": "embody/announce.yaml", "input": {"persona": "sensor.jarvis_state"}}
    ha.rest("/api/config/script/config/own_announcement", {"use_blueprint": use})
    try:
        ha.wait("script.own_announcement", "off")
        assert "used by script.own_announcement" in machine.run("uninstall")
    finally:
        login = {"Authorization": f"Bearer {ha.token}"}
        httpx.delete(f"{ha.url}/api/config/script/config/own_announcement", headers=login, trust_env=False)
        ha.call("script.reload")
    assert shipped.keys() & set(machine.contents()["blueprints"]) == {ASK, ANNOUNCE}
    assert ha.ws("lovelace/config", url_path="embody-jarvis") == own_cards
    assert "Butler" not in machine.pipelines()


@in_home_assistant
def test_a_pipeline_that_stays_never_loses_an_engine(machine, monkeypatch):
    monkeypatch.setattr(home_assistant_blueprints, "shipped", dict)
    ha = machine.ha
    machine.write({"id": "kept", "name": "Kept"}, mqtt={"url": f"mqtt://127.0.0.1:{free_port()}"})
    machine.install()
    machine.change_pipeline("Kept", tts_engine="tts.other")
    changed = machine.pipelines()["Kept"]["id"]
    try:
        with pytest.raises(InstallError, match="pipeline Kept uses the persona"):
            machine.run("uninstall")
        assert "Kept" in machine.contents()["services"] and load_config(machine.path).wyoming.enabled
        machine.change_pipeline("Kept", conversation_engine="conversation.home_assistant", stt_engine=None)
        assert "Kept stays" in machine.run("uninstall")
        assert "Kept" not in machine.contents()["services"] and not load_config(machine.path).wyoming.enabled
    finally:
        ha.ws(f"{PIPELINES}/delete", pipeline_id=changed)
    machine.path.unlink()


@in_home_assistant
def test_a_service_that_is_there_is_used_and_never_removed(machine, monkeypatch):
    monkeypatch.setattr(home_assistant_blueprints, "shipped", dict)
    ha = machine.ha
    machine.write({"id": "found", "name": "Found"}, mqtt={"url": f"mqtt://127.0.0.1:{free_port()}"})
    with pytest.raises(InstallError, match="refuses the token; make a long-lived token"):
        machine.run("install", "--url", ha.url, "--token", "wrong")
    assert "wrong" not in machine.path.read_text()

    def serving(name):
        info = describe(Config(persona=Persona(name=name)), hears=True, speaks=True)
        return Server(Wyoming(port=machine.port), lambda caller: caller.receive() and caller.send(info))

    with serving("Whisper"), pytest.raises(InstallError, match="another service answers"):
        machine.install()
    assert "Whisper" not in machine.contents()["services"]

    with serving("Found"):
        entry = ha.add_wyoming(machine.port)
    try:
        output = machine.install()
        assert "Wyoming service" not in output and "There is no dashboard yet" in output
        assert machine.pipelines()["Found"]["conversation_engine"] == "conversation.found"
        assert "Any MQTT entities stay" in machine.run("uninstall")
        assert "Found" in machine.contents()["services"] and "Found" not in machine.pipelines()
    finally:
        machine.path.unlink()
        ha.remove_entry(entry)


@in_home_assistant
def test_a_typed_token_is_hidden_and_only_an_administrators_will_do(machine):
    ha = machine.ha
    machine.write({"id": "guest"})
    typed = machine.path.read_text()
    user = ha.ws("config/auth/create", name="Guest", group_ids=["system-users"])["user"]["id"]
    login, client = {"username": "guest", "password": "only-for-tests"}, {"client_id": f"{ha.url}/"}
    ha.ws("config/auth_provider/homeassistant/create", user_id=user, **login)
    start = client | {"handler": ["homeassistant", None], "redirect_uri": f"{ha.url}/"}
    code = ha.rest(f"/auth/login_flow/{ha.rest('/auth/login_flow', start)['flow_id']}", client | login)
    grant = client | {"grant_type": "authorization_code", "code": code["result"]}
    token = httpx.post(f"{ha.url}/auth/token", data=grant, trust_env=False).json()["access_token"]

    keyboard, terminal = pty.openpty()
    command = ["install", "home-assistant", "--url", ha.url, "--config", machine.path]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    process = subprocess.Popen(
        [sys.executable, "-m", "embody_mqtt", *command], start_new_session=True, **streams
    )
    shown = bytearray()

    def shows(words):
        while select.select([keyboard], [], [], 0)[0]:
            shown.extend(os.read(keyboard, 4096))
        return words.encode() in b" ".join(shown.split())

    try:
        wait_until(lambda: shows("long-lived") and not termios.tcgetattr(terminal)[3] & termios.ECHO, 60)
        os.write(keyboard, f"{token}\n".encode())
        wait_until(lambda: shows("the token is not an administrator's"), 60, shown.decode)
        assert process.wait(60) == 1 and not shows(token[:20])
        assert machine.path.read_text() == typed
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
        os.close(terminal)
        machine.path.unlink()
        ha.ws("config/auth/delete", user_id=user)


@in_home_assistant
def test_home_assistant_is_given_the_address_that_the_user_names(machine, monkeypatch):
    monkeypatch.setattr(home_assistant_blueprints, "shipped", dict)
    machine.write({"id": "named", "name": "Named"}, mqtt={"url": f"mqtt://127.0.0.1:{free_port()}"})
    assert f"at localhost:{machine.port}" in machine.install("--address", "localhost")
    assert "Named" in machine.contents()["services"]
    assert Record.read(record_path("named")).service.address == ("localhost", machine.port)


def test_an_address_may_be_a_name_that_only_home_assistant_knows(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", partial(socket.getaddrinfo, flags=socket.AI_NUMERICHOST))
    url, here = "http://127.0.0.1:8123", ip_address("127.0.0.1")
    assert find_ends(url, "host.docker.internal") == (here, here)
    assert find_ends(url, "::1").ours == ip_address("::1")
    for typed in ("pi:10830", "http://pi", "my pi"):
        with pytest.raises(InstallError, match=r"^--address: write only a name"):
            find_ends(url, typed)


@pytest.mark.parametrize(
    ("entries", "url", "said"),
    [
        ([], "mqtt://broker", "has no MQTT integration"),
        ([{"state": "setup_retry", "source": "user"}], "mqtt://broker", "is not running"),
        ([{"state": "loaded", "source": "user"}], None, "cannot use the embedded broker"),
    ],
)
def test_it_says_what_mqtt_lacks(entries, url, said, tmp_path):
    job = Job(SimpleNamespace(ask=lambda *_, **__: entries), tmp_path / "record.json", Record())
    plan_dashboard(job, Config.model_validate({"mqtt": {"url": url}}))
    assert not job.plan.steps and said in job.plan.notes[0]


def settle(path, theirs, ours="192.168.1.30"):
    """The settings for a Home Assistant on another machine. Nothing is opened."""
    job = Job(SimpleNamespace(login=Login(HOUSE, SecretStr("token"))), path, Record())
    plan_settings(job, Config(), path, Ends(ip_address(ours), ip_address(theirs)))
    for step in job.plan.steps:
        step.apply()
    return load_config(path).wyoming, " ".join(job.plan.notes)


def test_only_that_home_assistant_is_let_in_even_after_it_moves(tmp_path):
    path = tmp_path / "config.yaml"
    wyoming, notes = settle(path, "192.168.1.20")
    assert (wyoming.host, wyoming.allow) == ("0.0.0.0", ("192.168.1.20",))
    assert "serves only 192.168.1.20" in notes
    assert settle(path, "192.168.1.21")[0].allow == ("192.168.1.21",)
    assert settle(path, "127.0.0.1", ours="127.0.0.1")[0] == Wyoming(enabled=True)


def test_the_users_own_host_and_list_stay(tmp_path):
    path = tmp_path / "config.yaml"
    path.write_bytes(b"\xef\xbb\xbfwyoming:\r\n  host: 192.168.1.30\r\n  allow: 10.0.0.0/8\r\n")
    wyoming, notes = settle(path, "192.168.1.20")
    assert (wyoming.host, wyoming.allow) == ("192.168.1.30", ("10.0.0.0/8",))
    assert "does not list 192.168.1.20" in notes


@pytest.mark.parametrize(
    ("typed", "theirs", "said"),
    [
        ("wyoming: {host: localhost}", "192.168.1.20", "cannot reach"),
        ("wyoming: {port: 0}", "192.168.1.20", "fixed port"),
        ("", "11.22.33.44", "on the internet"),
    ],
)
def test_a_port_that_cannot_work_or_is_not_safe_is_refused(typed, theirs, said, tmp_path):
    (path := tmp_path / "config.yaml").write_text(typed)
    with pytest.raises(InstallError, match=said):
        settle(path, theirs)
    assert path.read_text() == typed


def test_addresses_as_people_type_them():
    for typed in (" HomeAssistant.local:8123/ ", f"{HOUSE}/lovelace/0?edit=1", HOUSE.upper()):
        assert base_url(typed) == HOUSE
    for typed in ("", "ftp://house", "http://me:secret@house", "http://house:port", "my house"):
        with pytest.raises(InstallError, match=r"^--url: write an address") as refusal:
            base_url(typed)
        assert "secret" not in str(refusal.value)


def test_a_token_goes_only_to_the_address_that_it_is_kept_for(monkeypatch):
    config = Config.model_validate({"home_assistant": {"url": HOUSE, "token": "kept"}})

    def chosen(url, given=None, typed=" typed\n"):
        return choose_login(config, url, given, lambda: typed).token.get_secret_value()

    assert (chosen(HOUSE), chosen(HOUSE, "given"), chosen("elsewhere")) == ("kept", "given", "typed")
    with pytest.raises(InstallError, match="no token for http://elsewhere"):
        chosen("elsewhere", typed="")
    monkeypatch.setenv("HASS_TOKEN", "exported")
    assert chosen("elsewhere") == "exported"
    monkeypatch.setenv("HASS_URL", HOUSE)
    assert chosen("elsewhere") == "typed"


def test_each_room_of_this_persona_gets_a_card():
    entities = {
        "embody:a:state": "sensor.s",
        "embody:a:den:mute": "switch.n",
        "embody:ab:den:mute": "switch.other",
    }
    devices = {"embody:a": "A", "embody:a:den": "A Den", "embody:a:bare": "A Bare", "embody:ab:den": "AB Den"}
    sections = dashboard(Persona(id="a"), entities, devices)["views"][0]["sections"]
    rooms = [card for section in sections for card in section["cards"] if "title" in card]
    assert [(card["title"], card["entities"]) for card in rooms] == [
        ("A Den", [{"entity": "switch.n", "name": "Mute"}])
    ]
    assert dashboard(Persona(id="b"), entities, devices) is None


def test_a_stored_record_opens_and_a_newer_one_is_refused(tmp_path):
    record = Record.read(SAMPLE)
    assert str(record.service.address) == "192.168.1.30:10830" and ASK in record.blueprints
    (newer := tmp_path / "newer.json").write_text(SAMPLE.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(InstallError, match="from a newer embody"):
        Record.read(newer)
