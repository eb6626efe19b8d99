import os
import pty
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
import trustme
import yaml

from embody_mqtt import __version__
from embody_mqtt.config import default_config_path, load_config
from embody_mqtt.config.starter import STARTER
from embody_mqtt.install import hermes as installer
from embody_mqtt.install import hermes_bundle
from embody_mqtt.install.settings import Setting
from embody_mqtt.install.steps import InstallError
from tests.peers.embody import PROGRAM, embody, refusal
from tests.peers.hermes import REPOSITORY, Hermes
from tests.peers.spy import Spy

TYPED = """\
# My Hermes
model:
  default: gpt   # the cheap one

plugins:
  enabled:
    - notes  # mine
  disabled:
    - embody-mqtt

# How it looks
display:
  tool_progress: off
"""
EMBODIMENT = """\
persona: {name: "Minnie", wake_word: "hey minnie"}
voice: {voice_id: abc}
face: {theme: minnie, host: 0.0.0.0, port: 8831}
leds:
  backend: off
  states:
    idle: {color: "001122"}
    thinking: {color: "112233"}
    working: {color: "223344"}
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def carry_out(plan):
    for step in plan.steps:
        step.apply()
    return plan


def install(*folder, **options):
    return carry_out(installer.plan_install(*folder, **options))


def uninstall(*folder):
    return carry_out(installer.plan_uninstall(*folder))


def plugins(home):
    return yaml.safe_load((home / "config.yaml").read_text())["plugins"]


@pytest.fixture
def home(tmp_path, monkeypatch):
    """This user's own Hermes home."""
    folder = write(tmp_path / "hermes" / "config.yaml", TYPED).parent
    monkeypatch.setenv("HERMES_HOME", str(folder))
    return folder


@pytest.fixture
def embodiment(home):
    write(home / "plugins/embody/plugin.yaml", "name: embody\n")
    edit(home / "config.yaml", "    - notes", "    - embody\n    - notes")
    return write(home / "plugins/embody/config.yaml", EMBODIMENT)


def test_the_command_previews_installs_repeats_and_uninstalls(home, tmp_path):
    before = contents(tmp_path)
    assert "add embody-mqtt in plugins.enabled" in embody("install", "hermes", "--dry-run").stdout
    assert contents(tmp_path) == before

    assert "Installed" in embody("install", "hermes").stdout
    assert plugins(home) == {"enabled": ["notes", "embody-mqtt"], "disabled": []}
    assert "\n\n# How it looks\ndisplay:\n  tool_progress: off\n" in (home / "config.yaml").read_text()
    assert (home / "config.yaml.bak").read_text() == TYPED
    assert not (home / "embody-mqtt/config.yaml").exists()

    installed = contents(tmp_path)
    assert embody("install", "hermes").stdout == "Nothing to change.\n"
    assert "Dry run" in embody("uninstall", "hermes", "--dry-run").stdout
    assert contents(tmp_path) == installed

    assert "Uninstalled" in embody("uninstall", "hermes").stdout
    assert {path: text for path, text in contents(tmp_path).items() if ".bak" not in path.name} == before
    assert not (home / "embody-mqtt").exists()


@pytest.mark.parametrize(
    "typed",
    [
        TYPED,
        TYPED.replace("\n", "\r\n"),
        "# nothing yet\n",
        "model: x\n# the end\n",
        "plugins:\n\n# Next\nmodel: x\n",
        "plugins: {}\n",
        "plugins:\n  enabled:\n  other: 1\n",
        "plugins:\n  enabled: []  # none\n",
        "plugins:\n  enabled: [a, 'b']\n",
        "plugins:\n  enabled:\n  - a\n  # - b\n\n# Next\nmodel: x\n",
        "plugins:\n  enabled:\n    - embody-mqtt\n",
    ],
)
def test_comments_survive_and_uninstall_restores_every_byte(home, typed):
    config = write(home / "config.yaml", typed)
    install()
    assert plugins(home)["enabled"].count("embody-mqtt") == 1
    assert all(line[line.index("#") :] in config.read_text() for line in typed.splitlines() if "#" in line)
    uninstall()
    assert config.read_bytes() == typed.encode()


def test_a_list_shared_through_an_anchor_is_not_changed_twice(home):
    write(home / "config.yaml", "plugins:\n  disabled: &id001 []\n  enabled: *id001\n")
    install()
    assert plugins(home) == {"enabled": ["embody-mqtt"], "disabled": []}


def test_uninstall_restores_our_rows_and_keeps_later_edits(home, monkeypatch):
    rows = [
        Setting(keys=("display", "tool_progress"), value="all"),
        Setting(keys=("model", "default"), value="ours"),
        Setting(keys=("display", "platforms", "embody", "streaming"), value=True),
    ]
    install()
    monkeypatch.setattr(installer, "HERMES_SETTINGS", (*installer.HERMES_SETTINGS, *rows))
    install()
    config = home / "config.yaml"
    edit(config, "default: ours", "default: newer")
    edit(config, "    - embody-mqtt\n", "    - embody-mqtt\n    - later\n")
    uninstall()
    assert yaml.safe_load(config.read_text()) == {
        "model": {"default": "newer"},
        "plugins": {"enabled": ["notes", "later"], "disabled": ["embody-mqtt"]},
        "display": {"tool_progress": False},
    }


def test_the_active_profile_is_the_home(home):
    write(home / "active_profile", "work\n")
    write(home / "profiles/work/config.yaml", "")
    install()
    assert plugins(home / "profiles/work") == {"enabled": ["embody-mqtt"]}
    assert not (home / "plugins").exists()


def test_another_home_gets_all_that_the_agent_needs(tmp_path):
    authority = trustme.CA()
    machine = write(
        default_config_path(),
        "mqtt: {url: 'mqtts://me:p@ss#1@localhost', root: home/e, ca_file: ca.pem}\n"
        "persona: {id: mini, name: 미니}\nagent: {tool_labels: {a.b: poking}}\n"
        "face: {theme: minnie, mood_hold: 3, token: face-secret}\nleds: {moods: {sad: 001122}}\n",
    )
    authority.cert_pem.write_to_path(machine.with_name("ca.pem"))
    done = embody("install", "hermes", "--home", tmp_path / "volume", "--mqtt-url", "mqtts://broker.example")
    assert done.returncode == 0 and "p@ss" not in done.stdout + done.stderr

    moved = (tmp_path / "volume").rename(tmp_path / "moved")
    path = moved / "embody-mqtt/config.yaml"
    ours, theirs = load_config(), load_config(path)
    assert (theirs.persona, theirs.agent, theirs.palette()) == (ours.persona, ours.agent, ours.palette())
    assert (theirs.face.theme, theirs.face.mood_hold, theirs.face.token) == ("minnie", 3, None)
    endpoint = theirs.mqtt.endpoint
    assert (endpoint.host, endpoint.password, theirs.mqtt.root) == ("broker.example", "p@ss#1", "home/e")
    assert theirs.mqtt.ca_file.parent == path.parent
    assert theirs.mqtt.ca_file.read_bytes() == authority.cert_pem.bytes()
    assert {file.stat().st_mode & 0o777 for file in path.parent.iterdir()} == {0o600}

    uninstall(moved)
    assert [file for file in contents(moved) if ".bak" not in file.name] == []


def test_the_plugin_gets_no_address_or_token_of_home_assistant(home):
    write(default_config_path(), "home_assistant: {url: 'ha.example', token: secret, last_reply: true}\n")
    install(mqtt_url="mqtt://broker.example")
    written = (home / "embody-mqtt/config.yaml").read_text()
    assert "last_reply: true" in written and "token" not in written and "ha.example" not in written


def test_a_repeat_follows_this_machine_but_keeps_edits_and_the_given_url(home):
    machine = write(default_config_path(), "persona: {name: One}\nface: {theme: first, mood_hold: 3}\n")
    install(mqtt_url="mqtt://agent:secret@broker.example")
    path = home / "embody-mqtt/config.yaml"
    edit(path, "name: One", "name: Mine  # chosen here")
    write(
        machine,
        "mqtt: {url: 'mqtt://me:pw@elsewhere.example'}\npersona: {name: Two}\nface: {theme: second}\n",
    )
    install()
    config = load_config(path)
    assert (config.persona.name, config.face.theme, config.face.mood_hold) == ("Mine", "second", 8)
    assert (config.mqtt.endpoint.host, config.mqtt.password) == ("broker.example", None)
    assert install().steps == []

    install(mqtt_url="mqtt://new.example")
    assert load_config(path).mqtt.endpoint.host == "new.example"
    uninstall()
    assert path.read_text() == "persona:\n  name: Mine  # chosen here\n"


def test_a_named_config_with_only_defaults_still_gives_the_plugin_its_file(home, tmp_path):
    install(config_path=write(tmp_path / "named.yaml", ""))
    assert load_config(home / "embody-mqtt/config.yaml").mqtt.embedded


def test_embodiment_is_imported_below_the_users_values_and_restored(home, embodiment):
    typed = "persona:\n  name: Evy  # mine\nleds:\n  states:\n    Idle: ff0000\n    working: 00ff00\n"
    mine, hermes_before = write(default_config_path(), typed), (home / "config.yaml").read_text()
    said = embody("install", "hermes").stdout
    assert "--yes" in said and "face.host" in said and plugins(home)["disabled"] == []
    config = load_config()
    assert (config.persona.name, config.persona.wake_word) == ("Evy", "hey minnie")
    assert (config.face.theme, config.face.port, config.face.host) == ("minnie", 8831, "127.0.0.1")
    colours = config.palette()["states"]
    assert (colours["idle"], colours["working"], colours["thinking"]) == ("#ff0000", "#00ff00", "#112233")
    assert config.leds.backend == "off"

    embody("install", "hermes", "--yes")
    assert plugins(home)["disabled"] == ["embody"]
    uninstall()
    assert (mine.read_text(), (home / "config.yaml").read_text()) == (typed, hermes_before)
    assert embodiment.read_text() == EMBODIMENT


def test_the_starter_files_values_are_not_the_users_own(embodiment):
    mine = write(default_config_path(), STARTER)
    install()
    assert load_config().persona.name == "Minnie"
    uninstall()
    assert yaml.safe_load(mine.read_text()) == yaml.safe_load(STARTER)


def test_another_homes_embodiment_changes_nothing_outside_it(home, embodiment, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(home / "other"))
    install(home)
    assert load_config(home / "embody-mqtt/config.yaml").persona.name == "Minnie"
    assert not default_config_path().exists()


def test_a_broken_embodiment_config_does_not_stop_the_install(home, embodiment):
    write(embodiment, "face: {port: many}\n")
    assert "face.port" in " ".join(install().notes)
    assert "embody-mqtt" in plugins(home)["enabled"]


@pytest.mark.parametrize(("answer", "disabled"), [(b"y\n", ["embody"]), (b"n\n", [])])
def test_on_a_terminal_it_asks_before_disabling_embodiment(home, embodiment, answer, disabled):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    done = subprocess.run([PROGRAM, "install", "hermes"], stdin=terminal, capture_output=True, timeout=60)
    os.close(keyboard)
    os.close(terminal)
    assert b"Disable it?" in done.stdout and plugins(home)["disabled"] == disabled


@pytest.mark.parametrize(
    ("typed", "arguments", "cause"),
    [
        ("plugins: [\n", [], "not valid YAML"),
        ("plugins:\n  enabled: notes\n", [], "plugins.enabled: write a list"),
        (TYPED, ["--mqtt-url", "http://me:hunter2@host"], "--mqtt-url: start it with mqtt://"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(home, tmp_path, typed, arguments, cause):
    write(home / "config.yaml", typed)
    before = contents(tmp_path)
    line = refusal("install", "hermes", *arguments)
    assert cause in line and "hunter2" not in line and contents(tmp_path) == before


def test_without_hermes_the_cure_is_named():
    with pytest.raises(InstallError, match="--home"):
        install()


def test_an_upgrade_replaces_the_folder_whole_and_a_failed_one_leaves_it(home, monkeypatch):
    install()
    folder = home / "plugins/embody-mqtt"
    stale = write(folder / "stale.py", "")
    with monkeypatch.context() as patch:
        patch.setattr(hermes_bundle, "build", lambda: {Path("a"): b"", Path("a/b"): b""})
        with pytest.raises(InstallError):
            install()
    assert stale.exists() and list(folder.parent.iterdir()) == [folder]
    install()
    assert not stale.exists() and list(folder.parent.iterdir()) == [folder]
    assert yaml.safe_load((folder / "plugin.yaml").read_text())["version"] == __version__
    assert list(folder.glob("_vendor/paho/licenses/*"))


def test_every_copied_module_imports_without_our_package_or_paho(home):
    install()
    script = """
import importlib, pathlib, sys
sys.modules.update(paho=None, platformdirs=None, embody_mqtt=None, embody_mqtt_hermes=None)
for file in pathlib.Path("embody-mqtt").rglob("*.py"):
    if file.name != "adapter.py":  # It needs Hermes, where the gateway's tests load it.
        importlib.import_module(".".join(file.with_suffix("").parts).removesuffix(".__init__"))
print(sys.modules["embody-mqtt._vendor.embody_mqtt"].infer_mood("Sorry, the deploy failed."))
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=home / "plugins", capture_output=True, text=True
    )
    assert done.stdout.strip() in ("sad", "concerned"), done.stderr


def test_imports_become_relative():
    source = (
        "import paho.mqtt.client as mqtt\n  from embody_mqtt import x\nfrom embody_mqtt_hermes.a import b\n"
    )
    assert hermes_bundle.with_relative_imports(source, Path("sub/file.py")) == (
        "from .._vendor.paho.mqtt import client as mqtt\n"
        "  from .._vendor.embody_mqtt import x\nfrom ..a import b\n"
    )


def assert_a_turn_reaches_the_broker(hermes, mosquitto):
    with Spy(mosquitto.port) as spy, hermes.model.hold("hello"):
        hermes.start("-z", "hello")
        hermes.model.wait_request("hello")
        spy.wait("state", "thinking", timeout=30)


def copy_of_the_project(folder):
    for name in ("embody_mqtt", "examples", "face", "ha_blueprints", "hermes_plugin", "mosquitto"):
        shutil.copytree(REPOSITORY / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(REPOSITORY / name, folder)
    return folder


@pytest.mark.slow
def test_real_hermes_runs_the_installed_copy_from_a_moved_folder(tmp_path, mosquitto):
    with Hermes(tmp_path, mosquitto.url) as hermes:
        python = hermes.program.with_name("python")
        for package in ("embody_mqtt", "paho"):
            assert subprocess.run([python, "-Ic", f"import {package}"], capture_output=True).returncode == 1
        assert embody("install", "hermes", "--home", hermes.home, "--mqtt-url", mosquitto.url).returncode == 0
        hermes.home = hermes.home.rename(tmp_path / "moved")
        assert_a_turn_reaches_the_broker(hermes, mosquitto)


@pytest.mark.slow
def test_real_hermes_runs_the_plugin_from_pip_and_from_git(tmp_path, mosquitto):
    project, site = copy_of_the_project(tmp_path / "project"), tmp_path / "site"
    git = ["git", "-C", project, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    needed = [f"{name}=={metadata.version(name)}" for name in ("paho-mqtt", "platformdirs")]
    # As in scripts/setup.sh: the machine's uv, else the environment's. One that uv made has no pip.
    uv = shutil.which("uv") or Path(sys.executable).with_name("uv")
    pip = [uv, "pip", "install", "--quiet", "--python", sys.executable, "--no-deps", "--target", site]
    subprocess.run([*pip, project, *needed], check=True)
    importable = {"PYTHONPATH": str(site), "EMBODY_MQTT_URL": mosquitto.url}

    with Hermes(tmp_path / "pip", mosquitto.url, env=importable) as hermes:
        assert hermes.run("plugins", "enable", "embody-mqtt").returncode == 0
        assert_a_turn_reaches_the_broker(hermes, mosquitto)

    # Without this, Hermes would prefer the entry point to the folder that it cloned.
    next(site.glob("embody_mqtt-*.dist-info/entry_points.txt")).unlink()
    shutil.rmtree(site / "embody_mqtt_hermes")
    mosquitto.kill()
    mosquitto.start()  # With no retained state from the first route.
    with Hermes(tmp_path / "git", mosquitto.url) as hermes:
        done = hermes.run("plugins", "install", f"file://{project}#hermes_plugin", "--enable")
        assert done.returncode == 0, done
        done = hermes.run("chat", "-Q", "-q", "first")
        (cure,) = (line for line in (done.stdout + done.stderr).splitlines() if "embody" in line)
        assert "embody install hermes" in cure and hermes.model.reply in done.stdout

        hermes.env |= importable
        assert_a_turn_reaches_the_broker(hermes, mosquitto)
