"""Each installer is killed before each of its writes in turn, and its repeat must finish the work."""

import os
import re
import shutil
import signal
import sys
import traceback
from contextlib import redirect_stdout
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest

from embody_mqtt.cli.broker import init
from embody_mqtt.config import default_config_path, load_config
from embody_mqtt.install import hermes, hermes_bundle, startup
from embody_mqtt.install.coding_agents import CLAUDE, CODEX, plan_hooks, plan_no_hooks
from embody_mqtt.install.home_assistant import plan_switch
from tests.test_install_hermes import TYPED, carry_out, edit, write
from tests.test_mosquitto import Site

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

WRITES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chown", "subprocess.Popen"}
GRANTED = "agent: {allow_approve: true}\npersona: {name: One}\n"
REVOKED = "agent: {allow_ask: false}\npersona: {name: Two}\n"
URL = "mqtt://agent:secret@broker.example"


def is_killed(action, at):
    """Runs it in a process that SIGKILL ends just before write number `at`, if there are so many."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return status != 0
    writes = count()

    def before(event, arguments):
        if event == "os.mkdir" and Path(arguments[0]).exists():
            return
        # A draft's owner is set through its descriptor, and the rename that follows is the write.
        if event in WRITES and not isinstance(arguments[0], int) and next(writes) == at:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.addaudithook(before)
        action()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)


def state(root):
    return {
        path: (path.is_file() and path.read_bytes(), path.stat().st_mode, path.stat().st_uid)
        for path in root.rglob("*")
    }


def after_each_kill(root, action):
    """Yields once for each write, with the folder as a kill there leaves it. It ends with a whole run."""
    start, owners = root.with_name("start"), {path: path.stat().st_uid for path in (root, *root.rglob("*"))}
    shutil.copytree(root, start)
    for at in count():
        if not is_killed(action, at):
            break
        yield
        shutil.rmtree(root)
        shutil.copytree(start, root)
        for path, owner in owners.items():
            os.chown(path, owner, -1)
    shutil.rmtree(start)
    assert at > 0


def assert_a_repeat_finishes(root, plan):
    repeated, first = [], plan()
    for _ in after_each_kill(root, lambda: carry_out(first)):
        carry_out(plan())
        repeated.append(state(root))
    whole = state(root)
    for at, each in enumerate(repeated):
        for path in whole | each:
            assert each.get(path) == whole.get(path), f"{path}, after a kill at write {at}"
    assert not plan().steps


@pytest.fixture
def root(tmp_path, monkeypatch):
    folder = tmp_path / "machine"
    for name in ("XDG_CONFIG_HOME", "HERMES_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.setenv(name, str(folder / name))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    # A small plugin, since each of its files is one more place to be killed.
    monkeypatch.setattr(hermes_bundle, "build", lambda: {Path("plugin.yaml"): b"name: embody-mqtt\n"})
    folder.mkdir()
    return folder


@pytest.fixture
def home(root):
    write(default_config_path(), GRANTED)
    return write(root / "HERMES_HOME" / "config.yaml", TYPED).parent


def test_hermes_is_installed_loses_its_rights_and_is_uninstalled(root, home):
    write(home / "plugins/embody/config.yaml", "face: {theme: minnie}\n")
    if os.geteuid() == 0:
        os.chown(home, 4001, -1)

    def installing():
        return hermes.plan_install(mqtt_url=URL)

    assert_a_repeat_finishes(root, installing)
    assert load_config(home / "embody-mqtt/config.yaml").agent.allow_approve

    edit(default_config_path(), GRANTED, REVOKED)
    write(home / "plugins/embody-mqtt/stale.py", "")
    assert_a_repeat_finishes(root, installing)
    plugin = load_config(home / "embody-mqtt/config.yaml")
    assert not plugin.agent.allow_ask and not plugin.agent.allow_approve and plugin.persona.name == "Two"

    assert_a_repeat_finishes(root, hermes.plan_uninstall)
    assert (home / "config.yaml").read_text() == TYPED


def test_an_uninstall_undoes_a_killed_install(root, home):
    plan = hermes.plan_install(mqtt_url=URL)
    for _ in after_each_kill(root, lambda: carry_out(plan)):
        carry_out(hermes.plan_uninstall())
        assert (home / "config.yaml").read_text() == TYPED and not (home / "embody-mqtt").exists()


def test_a_right_that_an_edit_keeps_is_named(home):
    carry_out(hermes.plan_install(mqtt_url=URL))
    write(default_config_path(), REVOKED)
    assert "keeps it" not in " ".join(carry_out(hermes.plan_install()).notes)
    edit(home / "embody-mqtt/config.yaml", "allow_ask: false", "allow_ask: true")
    assert "agent.allow_ask is off in your file" in " ".join(hermes.plan_install().notes)


@pytest.mark.parametrize("agent", [CLAUDE, CODEX])
def test_a_coding_agents_hooks(root, agent):
    write(agent.file, '{"hooks": {"Stop": []}}')
    assert_a_repeat_finishes(root, lambda: plan_hooks(agent, None))
    assert_a_repeat_finishes(root, lambda: plan_no_hooks(agent))
    assert agent.file.read_text() == '{"hooks": {"Stop": []}}'


@pytest.mark.parametrize("typed", ["", "\n", "squeekboard &", "# a\x0cb\r\nsqueekboard &\n", None])
def test_the_kiosk(root, typed):
    autostart = root / "XDG_CONFIG_HOME/labwc/autostart"
    if typed is not None:
        write(autostart, typed)
    assert not startup.plan_kiosk(None, is_wanted=False).steps
    assert_a_repeat_finishes(root, lambda: startup.plan_kiosk(None, is_wanted=True))
    assert_a_repeat_finishes(root, lambda: startup.plan_kiosk(None, is_wanted=False))
    assert (autostart.read_bytes().decode() if autostart.exists() else None) == typed


def test_the_home_assistant_switch(root, home):
    plugins = write(home / "embody-mqtt/config.yaml", GRANTED)
    for enabled in (False, True):
        assert_a_repeat_finishes(root, lambda enabled=enabled: plan_switch(None, enabled=enabled))
        assert {load_config(path).home_assistant.enabled for path in (None, plugins)} == {enabled}


def test_the_service(root, tmp_path, monkeypatch):
    # A stand-in for the user's service manager, which a container lacks.
    script = f"""#!/bin/sh
case $2 in
    enable) : >{root}/enabled ;;
    restart) : >{root}/running ;;
    disable) rm -f {root}/enabled {root}/running ;;
esac
"""
    write(tmp_path / "bin" / "systemctl", script).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    monkeypatch.setattr(sys, "platform", "linux")
    assert_a_repeat_finishes(root, lambda: startup.plan_service(None))
    assert (root / "enabled").exists() and (root / "running").exists()
    assert_a_repeat_finishes(root, startup.plan_no_service)
    assert not any(path.is_file() for path in root.rglob("*"))


def test_broker_init_shows_passwords_that_work(root, tmp_path, monkeypatch):
    site, printed = Site(root / "etc"), tmp_path / "printed"
    # Under sudo. Without root, files can be given only to oneself.
    person = 4001 if os.geteuid() == 0 else os.getuid()
    user = SimpleNamespace(pw_uid=person, pw_gid=-1, pw_dir=root)
    monkeypatch.setattr("embody_mqtt.install.mosquitto._sudo_user", lambda: user)
    monkeypatch.setattr("embody_mqtt.install.mosquitto._broker_user", lambda: None)

    def run():
        with printed.open("w") as screen, redirect_stdout(screen):
            init(site.folder, site.port, "127.0.0.1")

    for _ in after_each_kill(root, run):
        run()
        logins = dict(re.findall(r"mqtt://(\w+):(\w+)@", printed.read_text()))
        assert len(logins) == 6 and not [*root.rglob(".embody-*"), *root.rglob("*.unfinished")]
        assert {path.stat().st_uid for path in (default_config_path(), default_config_path().parent)} == {
            person
        }
        with site.broker():
            assert site.admits("agent", logins["agent"])
            assert site.admits("embody", load_config().mqtt.endpoint.password)
