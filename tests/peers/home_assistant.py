"""Real Home Assistant, from an empty folder, on real Mosquitto with the shipped ACL."""

import getpass
import json
import shutil
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import httpx
import yaml
from websockets.sync.client import connect

from tests.peers.brokers import Broker, free_port
from tests.peers.members import agent
from tests.peers.spy import Spy
from tests.peers.waiting import wait_until

ROOT = Path(__file__).parents[2]
PYTHON = ROOT / ".cache" / "home-assistant" / "bin" / "python"
PASSWORD = "only-for-tests"
PERSONA = {"id": "minnie", "name": "Minnie"}
PATIENCE = 150

CONFIGURATION = """\
homeassistant:
  time_zone: UTC
  country: GB
  latitude: 0
  longitude: 0
  internal_url: URL  # where ffmpeg fetches announcements
  packages: !include_dir_named packages
recorder: {commit_interval: 1}
history:
logbook:
automation: !include automations.yaml
script: !include scripts.yaml
"""


class HomeAssistant:
    def __init__(self, folder, broker_port):
        assert PYTHON.exists(), "Home Assistant is not installed; ./scripts/test installs it"
        self.folder, self._broker_port, self.port = folder, broker_port, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._http = httpx.Client(base_url=self.url, trust_env=False, timeout=PATIENCE)
        self._numbers, self._added = count(), []

    def __enter__(self):
        self._furnish()
        try:
            self.start("/api/onboarding")
            self._onboard()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def start(self, first_page="/api/config"):
        launcher = Path(__file__).with_name("launch_home_assistant.py")
        with (self.folder / "output.log").open("a") as log:
            argv = [PYTHON, "-P", launcher, "--config", self.folder, "--skip-pip", "--log-no-color"]
            self._process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

        def answers():
            assert self._process.poll() is None, self.log
            time.sleep(0.2)
            with suppress(httpx.TransportError):
                return self._http.get(first_page).is_success

        wait_until(answers, PATIENCE, lambda: self.log)

    def stop(self):
        self._process.terminate()
        self._process.wait(PATIENCE)

    def restart(self):
        self.stop()
        self.start()
        self.wait_running()

    def wait_running(self):
        wait_until(lambda: time.sleep(0.2) or self.rest("/api/config")["state"] == "RUNNING", PATIENCE)
        assert not self.rest("/api/config")["recovery_mode"], self.log

    @property
    def log(self):
        return (self.folder / "output.log").read_text()

    def rest(self, path, body=None):
        response = self._http.get(path) if body is None else self._http.post(path, json=body)
        assert response.is_success, f"{path}: {response.text}"
        return response.json() if "json" in response.headers["Content-Type"] else response.content

    def ws(self, command, /, **fields):
        with connect(f"ws://127.0.0.1:{self.port}/api/websocket", proxy=None, max_size=None) as connection:
            connection.recv()
            connection.send(json.dumps({"type": "auth", "access_token": self.token}))
            connection.recv()
            connection.send(json.dumps({"id": 1, "type": command, **fields}))
            answer = next(each for each in map(json.loads, connection) if each["type"] == "result")
        assert answer["success"], f"{command}: {answer['error']}"
        return answer["result"]

    def state(self, entity):
        """None if there is no such entity."""
        return self._http.get(f"/api/states/{entity}").json().get("state")

    def attributes(self, entity):
        return self.rest(f"/api/states/{entity}")["attributes"]

    def wait(self, entity, state, timeout=30):
        wait_until(
            lambda: self.state(entity) == state, timeout, lambda: f"{entity} is {self.state(entity)!r}"
        )

    def call(self, action, /, response=False, **data):
        domain, service = action.split(".")
        result = self.ws(
            "call_service", domain=domain, service=service, service_data=data, return_response=response
        )
        return result.get("response")

    def fire(self, event_type, /, **data):
        self.rest(f"/api/events/{event_type}", data)

    def converse(self, text):
        """Types into Assist, and returns its answer."""
        return self.rest("/api/conversation/process", {"text": text})["response"]["speech"]["plain"]["speech"]

    def add_wyoming(self, port):
        """Adds the service or satellite on this port, and returns its config entry's id."""
        flow = self.rest("/api/config/config_entries/flow", {"handler": "wyoming"})["flow_id"]
        done = self.rest(f"/api/config/config_entries/flow/{flow}", {"host": "127.0.0.1", "port": port})
        assert done["type"] == "create_entry", done
        return done["result"]["entry_id"]

    def remove_entry(self, entry):
        self._http.delete(f"/api/config/config_entries/entry/{entry}").raise_for_status()

    def entities_of(self, entry):
        """The config entry's rows in the entity registry."""
        return [row for row in self.ws("config/entity_registry/list") if row["config_entry_id"] == entry]

    def use_blueprint(self, path, /, **inputs):
        """Returns the new automation's or script's entity."""
        domain, name = Path(path).parts
        self.ws(
            "blueprint/save",
            domain=domain,
            path=name,
            yaml=(ROOT / "ha_blueprints" / path).read_text(),
            allow_override=True,
        )
        key = f"{Path(name).stem}_{next(self._numbers)}"
        self._added.append(f"/api/config/{domain}/config/{key}")
        self.rest(self._added[-1], {"alias": key, "use_blueprint": {"path": name, "input": inputs}})
        self.wait(f"{domain}.{key}", "on" if domain == "automation" else "off")
        return f"{domain}.{key}"

    def clear(self):
        added, self._added = self._added, []
        for path in added:
            self._http.delete(path)
        for domain in ("automation", "script") if added else ():
            self.call(f"{domain}.reload")

    def _furnish(self):
        own = ROOT / "tests" / "data" / "home_assistant"
        shutil.copytree(own, self.folder / "packages", ignore=shutil.ignore_patterns("custom_components"))
        if (own / "custom_components").exists():
            shutil.copytree(own / "custom_components", self.folder / "custom_components")
        configuration = CONFIGURATION.replace("URL", self.url)
        for name, text in {"configuration": configuration, "automations": "[]", "scripts": "{}"}.items():
            (self.folder / f"{name}.yaml").write_text(text)
        # In YAML, the address would be only a trial, after which it listens on every interface.
        web = yaml.safe_load((ROOT / "tests" / "data" / "home_assistant_http.yaml").read_text())
        self._store(
            "http", (3, 2), pending=None, yaml_migration_done=True, stable=web | {"server_port": self.port}
        )
        # These steps and entries would each reach for the internet.
        self._store("onboarding", (4, 1), done=["core_config", "analytics", "integration"])
        off = {"version": 1, "data": {}, "options": {}, "source": "system", "disabled_by": "user"}
        entries = [
            off | dict.fromkeys(("entry_id", "domain", "title"), name)
            for name in ("marketplace", "analytics")
        ]
        self._store("core.config_entries", (1, 1), entries=entries)

    def _store(self, key, version, **data):
        (self.folder / ".storage").mkdir(exist_ok=True)
        stored = {"key": key, "version": version[0], "minor_version": version[1], "data": data}
        (self.folder / ".storage" / key).write_text(json.dumps(stored))

    def _onboard(self):
        client = {"client_id": f"{self.url}/"}
        user = {"name": "Home", "username": "home", "password": PASSWORD, "language": "en"}
        code = self.rest("/api/onboarding/users", client | user)["auth_code"]
        grant = client | {"grant_type": "authorization_code", "code": code}
        self.token = self._http.post("/auth/token", data=grant).json()["access_token"]
        self._http.headers["Authorization"] = f"Bearer {self.token}"
        self.wait_running()
        flow = self.rest("/api/config/config_entries/flow", {"handler": "mqtt"})["flow_id"]
        login = {"username": "homeassistant", "password": PASSWORD, "protocol": "5"}
        plain = {"set_client_cert": False, "set_ca_cert": "off", "transport": "tcp"}
        answers = {"broker": "127.0.0.1", "port": self._broker_port, **login, "other_settings": plain}
        assert self.rest(f"/api/config/config_entries/flow/{flow}", answers)["type"] == "create_entry"


def guarded_broker(folder):
    """Mosquitto with the shipped ACL, also under the root `attic`, and one password for every role."""
    passwords = folder / "passwords"
    roles = ("embody", "mirror", "controller", "companion", "node", "agent", "homeassistant")
    passwords.write_text("".join(f"{role}:{PASSWORD}\n" for role in roles))
    subprocess.run(["mosquitto_passwd", "-U", passwords], check=True, capture_output=True)
    acl = (ROOT / "mosquitto" / "acl").read_text()
    (folder / "acl").write_text(acl + acl.replace(" embody/", " attic/"))
    rules = f"user {getpass.getuser()}\npassword_file {passwords}\nacl_file {folder}/acl"
    # It saves only on SIGUSR1, so a plain kill brings it back empty.
    disk = f"persistence true\npersistence_location {folder}/\nautosave_interval 0"
    broker = Broker.mosquitto(folder, f"{rules}\n{disk}")
    broker.saved = folder / "mosquitto.db"
    broker.url_of = lambda role: broker.url.replace("://", f"://{role}:{PASSWORD}@")
    return broker


@contextmanager
def open_house(folder):
    with ExitStack() as stack:
        broker = stack.enter_context(guarded_broker(folder))
        spy = stack.enter_context(Spy(broker.port, "embody/minnie/", ("embody", PASSWORD)))
        sections = {"persona": PERSONA, "face": {"theme": "minnie"}, "home_assistant": {"last_reply": True}}
        ours = stack.enter_context(agent(SimpleNamespace(url=broker.url_of("agent")), sections=sections))
        ha = stack.enter_context(HomeAssistant(folder / "home-assistant", broker.port))
        ha.wait("sensor.minnie_state", "idle", PATIENCE)
        yield SimpleNamespace(ha=ha, spy=spy, agent=ours, broker=broker, url=broker.url_of, sections=sections)
