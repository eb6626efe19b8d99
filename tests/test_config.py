import re
import stat
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from embody_mqtt.config import Config, Endpoint, default_config_path, load_config, state_folder
from embody_mqtt.config.schema import IGNORED_KEYS
from embody_mqtt.errors import ConfigError
from embody_mqtt.install.yaml_file import YamlFile
from embody_mqtt.protocol.vocabulary import Mood, State
from tests.peers.embody import refusal
from tests.test_contract import keys

# Every section that hermes-embodiment has, in its style.
EMBODIMENT = """\
persona:
  name: "Minnie"   # on the nameplate
  wake_word: "Hey Minnie"
voice:
  provider: ""
  stream: { enabled: true, sample_rate: 24000 }
audio: { backend: "pipewire", device: "" }
voice_input:
  webhook: { port: 8644, secret: "hunter2" }
wakeword: { threshold: 0.697 }
mic: { monitor: true }
face:
  enabled: true
  theme: "minnie"
  mood_hold: 8
  kiosk:
    enabled: true
leds:
  backend: "pironman"
  brightness: 60
  states:
    idle:     { color: "102030", style: "flow", brightness: 20 }
  moods:
    happy:    { color: "FFEE00" }
oled:
  backend: "auto"
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "config.yaml"


@pytest.fixture
def load(path):
    def load(text):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_config(path)

    return load


def embody(*args):
    argv = [sys.executable, "-m", "embody_mqtt", *map(str, args)]
    return subprocess.run(argv, capture_output=True, text=True, check=True).stdout


def test_with_no_file_every_key_has_a_default(tmp_path):
    config = load_config()
    assert config == Config() and config.mqtt.embedded
    assert str(config.mqtt.endpoint) == "mqtt://127.0.0.1:18830"
    assert list(config.palette()["states"]) == list(State) and list(config.palette()["moods"]) == list(Mood)
    assert state_folder() == tmp_path / "xdg-state" / "embody"


@pytest.mark.parametrize("system", ["linux", "darwin"])
def test_the_folders_are_the_same_on_every_system(tmp_path, system):
    script = (
        "import sys, embody_mqtt.config as c; assert 'platformdirs' not in sys.modules\n"
        f"sys.platform = {system!r}\n"
        "print(c.default_config_path(), c.state_folder(), c.cache_folder(), sep='\\n')"
    )
    environment = {"HOME": str(tmp_path), "XDG_STATE_HOME": ""}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    places = (".config/embody/config.yaml", ".local/state/embody", ".cache/embody")
    assert printed.splitlines() == [str(tmp_path / place) for place in places]
    assert not list(tmp_path.iterdir())


def test_argument_beats_variable_beats_own_file(tmp_path, path, monkeypatch):
    default_config_path().parent.mkdir(parents=True)
    for name, file in {"own": default_config_path(), "variable": tmp_path / "v.yaml", "given": path}.items():
        file.write_text(f"persona: {{id: {name}}}")
    assert load_config().persona.id == "own"
    monkeypatch.setenv("EMBODY_CONFIG", str(tmp_path / "v.yaml"))
    assert (load_config().persona.id, load_config(path).persona.id) == ("variable", "given")
    with pytest.raises(ConfigError, match=r"absent\.yaml: no such file"):
        load_config(tmp_path / "absent.yaml")


def test_variables_override_the_file_and_take_the_blame(load, monkeypatch):
    monkeypatch.setenv("EMBODY_MQTT_URL", "mqtts://ann:hunter2@[::1]")
    monkeypatch.setenv("EMBODY_PERSONA", "minnie")
    config = load("mqtt: {url: 'mqtt://old', username: old, password: old}\npersona:\n")
    assert config.mqtt.endpoint == Endpoint("::1", 8883, True, "ann", "hunter2")
    assert config.persona.id == "minnie"
    monkeypatch.setenv("EMBODY_PERSONA", "a/b")
    with pytest.raises(ConfigError, match=r"^EMBODY_PERSONA: persona\.id: use 1 to 64"):
        load("")


def test_the_node_id_is_the_host_name_made_fit_for_a_topic(monkeypatch):
    monkeypatch.setattr("socket.gethostname", lambda: "Ann's Pi+5.local")
    assert Config().node.id == "ann-s-pi-5"


def test_paths_are_relative_to_the_file(load, path):
    mqtt = load("mqtt: {url: 'mqtts://pi', ca_file: tls/ca.pem, cert_file: ~/me.pem}").mqtt
    assert (mqtt.ca_file, mqtt.cert_file) == (path.parent / "tls/ca.pem", Path.home() / "me.pem")


@pytest.mark.parametrize("colour", ["#1e3a5f", "#ABCDEF", "001122", "112233", "1e3456", "000000"])
@pytest.mark.parametrize("entry", ["\n      color: {}  # mine", " {{ color: {}, style: breathing }}", " {}"])
def test_a_bare_colour_is_read_as_typed_and_merged_over_the_default(load, entry, colour):
    states = load(f"leds:\n  states:\n    sleeping:{entry.format(colour)}\n").leds.states
    assert states["sleeping"].color == "#" + colour.lstrip("#").lower()
    assert states["sleeping"].style == "breathing" and states["idle"] == Config().leds.states["idle"]


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("", {}),
        ("# nothing yet\n", {}),
        ("---\nmqtt:\nface:\n  token: ''\n  port: ~\nleds:\n  states:\n    idle:\n", {}),
        ("leds:\n  backend: off", {"leds": {"backend": "off"}}),
        ("leds:\n  backend: false", {"leds": {"backend": "off"}}),
        ("leds: {backend: PIRONMAN}\ndirector: NO", {"leds": {"backend": "pironman"}, "director": False}),
        ("leds: {moods: {HAPPY: {style: Flow}}}", {"leds": {"moods": {"happy": {"style": "flow"}}}}),
        ("\ufeffpersona:\r\n  name: 미니\r\n", {"persona": {"name": "미니"}}),
        ("persona: {name: No, id: 007}", {"persona": {"name": "No", "id": "007"}}),
        ("agent: {show_platforms: ALL}", {}),
        ("agent:\n  show_platforms: CLI, telegram", {"agent": {"show_platforms": ["cli", "telegram"]}}),
        ("mqtt: {root: home/embody/}", {"mqtt": {"root": "home/embody"}}),
    ],
)
def test_a_file_as_people_type_it_equals_the_clean_one(load, typed, clean):
    assert load(typed) == Config.model_validate(clean)


@pytest.mark.parametrize("password", ["p@ss", "p#ss", "001234", "12:30", "a/b?c@d#e", "OFF", "비밀"])
@pytest.mark.parametrize("form", ["url: mqtt://ann:{}@pi", "url: pi\n  username: ann\n  password: {}"])
def test_a_password_arrives_as_typed_and_is_never_shown(load, form, password):
    config = load(f"mqtt:\n  {form.format(password)}\n")
    assert config.mqtt.endpoint == Endpoint("pi", 1883, False, "ann", password)
    assert password not in f"{config!r} {config.mqtt.endpoint!r} {config.model_dump_json()}"


def test_a_url_may_be_percent_encoded():
    assert Endpoint.parse("MQTT://a%40b:100%25@pi:1884/") == Endpoint("pi", 1884, False, "a@b", "100%")


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("face:\n  prot: 1", "face.prot: unknown key; did you mean port?"),
        ("Persona:\n  name: A", "Persona: unknown key; did you mean persona?"),
        ("leds: {states: {thinkng: 112233}}", "leds.states.thinkng: unknown key; did you mean thinking?"),
        ("leds: {moods: {sad: {colour: 112233}}}", "moods.sad.colour: unknown key; did you mean color?"),
        ("leds: {moods: {sad: blue}}", "leds.moods.sad.color: write a colour as six hex digits"),
        ("leds:\n  moods:\n    sad:\n      color: #12345g", "line 4: leds.moods.sad.color: YAML drops"),
        ("leds: {backend: neon}", "leds.backend: it must be 'auto', 'pironman', 'spi'"),
        ("leds: {brightness: 255}", "leds.brightness: it must be less than or equal to 100"),
        ("face: {mood_hold: 8s}", "face.mood_hold: write a number"),
        ("face:\n  port: 1\nface:\n  port: 2", "line 3: face: this key appears twice"),
        ("face:\n\ttoken: hunter2", "line 2: token: YAML allows no tabs; use spaces"),
        ("persona: {id: 미니}", "persona.id: use 1 to 64 of"),
        ("persona: {name: 미니}".encode("cp949"), "save the file as UTF-8"),
        ("face: {}".encode("utf-16-le"), "save the file as UTF-8"),
        ("- hunter2", "write it as `key: value` lines"),
        ("face: &a [*a]", "remove the alias"),
        ("mqtt:\n  password:hunter2", "mqtt: this is a section"),
        ("mqtt: {password:hunter2}", "mqtt.password: write a colon and a space"),
        ("mqtt:\n  password: hunter2", "set mqtt.username"),
        ("mqtt:\n  password: [hunter2]", "mqtt.password: write one value"),
        ("mqtt:\n  password: 'hunter2\n  root: a\n", "line 2: password: not valid YAML"),
        *((f"mqtt:\n  password: {mark}hunter2\n", "single quotes") for mark in [*"#@!&*%{", "a #", "a: "]),
        ("mqtt:\n  url: http://ann:hunter2@pi", "mqtt.url: start it with mqtt://"),
        ("mqtt:\n  url: mqtt://ann:hunter2", "mqtt.url: write it as mqtt://host"),
        ("mqtt:\n  url: mqtt://ann:hunter2@pi:99999", "mqtt.url: use a port from 1 to 65535"),
        ("mqtt: {url: 'mqtt://pi', ca_file: ca.pem}", "start mqtt.url with mqtts://"),
        ("mqtt: {root: a/+}", "mqtt.root: use letters"),
    ],
)
def test_a_mistake_gets_one_line_with_file_key_and_cure_but_no_secret(load, path, typed, message):
    with pytest.raises(ConfigError) as raised:
        load(typed)
    line = str(raised.value)
    assert line.startswith(f"{path}: ") and message in line
    assert "\n" not in line and "hunter2" not in line.removeprefix(str(path))


def test_a_hermes_embodiment_file_loads_and_warns_once(load, path, caplog):
    load(EMBODIMENT)
    config = load(EMBODIMENT)
    assert (config.persona.name, config.face.theme, config.leds.backend) == ("Minnie", "minnie", "pironman")
    assert config.leds.states["idle"].model_dump() == {"color": "#102030", "style": "flow", "brightness": 20}
    assert config.palette()["moods"]["happy"] == "#ffee00"
    (warning,) = caplog.messages
    named = warning.removeprefix(f"{path}: these hermes-embodiment keys have no effect: ").split(", ")
    assert "oled" in named and set(named) <= set(IGNORED_KEYS)


def test_init_writes_a_private_file_once():
    embody("config", "init")
    path = default_config_path()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600 and load_config() == Config()
    path.write_text("director: false")
    assert "already exists" in embody("config", "init")
    assert "move it away" in refusal("config", "init", "--example", "minnie")
    assert path.read_text() == "director: false"


def test_show_prints_what_is_in_effect_without_secrets(path):
    path.write_text("mqtt: {url: 'mqtt://ann:hunter2@pi'}\nface: {token: hunter2}\npersona: {name: 미니}")
    shown = embody("config", "show", "--config", path)
    assert "hunter2" not in shown and "name: 미니" in shown
    assert yaml.safe_load(shown)["mqtt"]["url"] == "mqtt://ann:**********@pi:1883"
    path.write_text(shown)
    assert load_config(path).leds == Config().leds


def test_the_manual_lists_exactly_the_keys_of_the_schema():
    manual = (Path(__file__).parents[1] / "docs" / "configuration.md").read_text()
    table = manual.partition("## Keys")[2].partition("\n## ")[0]
    assert sorted(re.findall(r"(?m)^\| `([\w.]+)` \|", table)) == sorted(keys(Config()))
    assert all(f"`{key}`" in manual for key in IGNORED_KEYS)
    assert all(colour in manual for words in Config().palette().values() for colour in words.values())


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_an_edit_changes_only_its_own_lines(path, newline):
    typed = (
        "# mine\nlook:\n    mode: off   # quiet\n    a: 001122\n    b: 1e3456\n    c: null\n"
        "    d: { e: 'f' }\n    list:\n    - one\n"
    ).replace("\n", newline)
    path.write_bytes(typed.encode())
    path.chmod(0o640)
    file = YamlFile(path)
    assert file.save() is None
    file.section("look")["list"].append("two")
    file.section("new")["backend"] = "off"
    backup = file.save()
    assert path.read_bytes().decode() == typed + '    - two\nnew:\n    backend: "off"\n'.replace(
        "\n", newline
    )
    assert backup.read_bytes().decode() == typed
    assert {stat.S_IMODE(each.stat().st_mode) for each in (path, backup)} == {0o640}


def test_an_edit_follows_a_link_and_keeps_a_file_of_comments(path, tmp_path):
    (tmp_path / "real.yaml").write_text("# later")
    path.symlink_to("real.yaml")
    file = YamlFile(path)
    file.data["a"] = "001122"
    file.save()
    assert path.is_symlink() and path.read_text() == '# later\na: "001122"\n'


def test_a_broken_file_is_not_edited_or_quoted(path):
    path.write_text("a: 1\nkey: @hunter2\n")
    with pytest.raises(ConfigError, match=r"line 2: not valid YAML") as raised:
        YamlFile(path)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("section", ["brain", "voice"])
def test_a_login_in_an_address_is_not_shown(section):
    config = Config.model_validate({section: {"base_url": "https://me:hunter2@host.test/v1?key=hunter2"}})
    assert config.model_dump(mode="json")[section]["base_url"] == "https://***@host.test/v1?***"
