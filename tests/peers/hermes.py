"""Real Hermes Agent, from an environment of its own, in a fresh home and with a scripted model."""

import contextlib
import json
import os
import pty
import re
import socket
import sqlite3
import subprocess
import sys
import termios
import threading
import time
import tty
from pathlib import Path

import yaml

from tests.peers import scripted_model
from tests.peers.waiting import wait_until

REPOSITORY = Path(__file__).parents[2]
ENVIRONMENT = REPOSITORY / ".cache" / "hermes"
PATIENCE = 120  # Seconds. Hermes starts slowly on a busy machine.

TOOLSETS = ["terminal", "file", "todo", "clarify", "delegation"]
SETTINGS = {
    # Each of these would reach for the internet.
    "model_catalog": {"enabled": False},
    "curator": {"enabled": False},
    "lsp": {"enabled": False},
    "bedrock": {"discovery": {"enabled": False}},
    "security": {"tirith_enabled": False, "allow_lazy_installs": False},
    # These only cost time, or add requests that no test made.
    "platform_toolsets": {"cli": TOOLSETS, "cron": list(TOOLSETS), "embody": list(TOOLSETS)},
    "auxiliary": {"title_generation": {"enabled": False}},
    "agent": {"environment_probe": False},
    "terminal": {"auto_source_bashrc": False},
    "approvals": {"mode": "manual"},
}


def _merged(base, changes):
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}


class Running:
    """A Hermes process and all that it has printed."""

    def __init__(self, process, terminal):
        self.process, self._terminal = process, terminal
        self._printed = bytearray()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with contextlib.suppress(OSError):  # How a terminal tells that its other end has closed.
            while data := os.read(self._terminal, 65536):
                self._printed += data
        os.close(self._terminal)

    @property
    def output(self):
        return re.sub(r"\x1b\[[0-?]*[ -/]*[@-~]", "", bytes(self._printed).decode(errors="replace"))

    def wait_for(self, text, timeout=PATIENCE):
        self.wait_until(lambda: text in self.output, repr(text), timeout)

    def wait_until(self, condition, what, timeout=PATIENCE):
        def describe():
            return f"Hermes never showed {what}; it printed:\n{self.output[-3000:]}"

        wait_until(lambda: condition() or not self._reader.is_alive(), timeout, describe)
        assert condition(), describe()

    def press(self, keys):
        os.write(self._terminal, keys.encode())

    def type(self, line):
        self.press(line)
        time.sleep(0.2)  # An Enter that comes with the text is taken for part of a paste.
        self.press("\r")

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(15)
        except subprocess.TimeoutExpired:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Hermes(contextlib.ExitStack):
    """`config` is merged into Hermes's config.yaml, and `env` into its environment."""

    def __init__(self, folder, mqtt_url, config=None, env=None):
        super().__init__()
        self.program = ENVIRONMENT / "bin" / "hermes"
        assert self.program.exists(), "Hermes is not installed; ./scripts/test installs it"
        self.mqtt_url = mqtt_url
        self.user_folder = folder / "hermes-user"
        self.home = self.user_folder / ".hermes"
        self.workspace = self.user_folder / "workspace"
        self.env = dict(env or {})
        self._config = config or {}

    def __enter__(self):
        self.model = self.enter_context(scripted_model.ScriptedModel())
        self._furnish()
        # Bound and never listening: whatever tries to leave through this proxy is refused at once.
        dead_end = self.enter_context(socket.socket())
        dead_end.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{dead_end.getsockname()[1]}"
        proxies = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": "127.0.0.1,localhost"}
        self.env = {
            "PATH": os.defpath,
            "HOME": str(self.user_folder),
            "TERM": "xterm",
            "LANG": "C.UTF-8",
            "PYTHONUNBUFFERED": "1",
            "PROMPT_TOOLKIT_NO_CPR": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
            **proxies,
            **{name.upper(): value for name, value in proxies.items()},
            **self.env,
        }
        return self

    def _furnish(self):
        self.home.mkdir(parents=True)
        self.workspace.mkdir()
        for name in ("a.txt", "b.txt"):
            (self.workspace / name).write_text(name)
        model = {
            "provider": "custom",
            "default": scripted_model.NAME,
            "base_url": self.model.url,
            "api_key": "unused",
            "context_length": scripted_model.CONTEXT_LENGTH,
        }
        settings = _merged({"model": model, **SETTINGS}, self._config)
        (self.home / "config.yaml").write_text(yaml.safe_dump(settings))
        (self.home / ".no-bundled-skills").touch()
        # The update check has no switch, but it believes a recent answer.
        answer = {"ts": time.time(), "behind": 0, "rev": None, "ver": _version()}
        (self.home / ".update_check").write_text(json.dumps(answer))

    def install(self, **sections):
        """The real installer, run as this Hermes's user. `sections` are added to the plugin's config."""
        command = [sys.executable, "-m", "embody_mqtt", "install", "hermes", "--mqtt-url", self.mqtt_url]
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **self._options()
        )
        assert done.returncode == 0, done.stderr
        own = self.home / "embody-mqtt" / "config.yaml"
        own.write_text(yaml.safe_dump(_merged(yaml.safe_load(own.read_text()), sections)))
        return self

    def _options(self):
        return {"env": {"HERMES_HOME": str(self.home), **self.env}, "cwd": self.workspace}

    def run(self, *args):
        """One `hermes` command, to its end. `run("-z", "go @tool")` is a one-shot turn."""
        return subprocess.run(
            [self.program, *args],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            **self._options(),
        )

    def start(self, *args):
        """One `hermes` command on a terminal, left running."""
        ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (40, 120))
        # Hermes leaves raw mode whenever it prints, and a Ctrl-C that came just then would never reach it.
        modes = termios.tcgetattr(theirs)
        modes[tty.CC][termios.VINTR] = os.fpathconf(theirs, "PC_VDISABLE")
        termios.tcsetattr(theirs, termios.TCSANOW, modes)
        process = subprocess.Popen(
            [self.program, *args],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
            **self._options(),
        )
        os.close(theirs)
        running = Running(process, ours)
        self.callback(running.stop)
        self.callback(self.model.release_all)  # First, or Hermes would wait for a held reply.
        return running

    def chat(self):
        """Interactive `hermes chat`, once it shows its prompt."""
        chat = self.start("chat")
        chat.wait_for("❯")
        return chat

    def gateway(self):
        """`hermes gateway run`, once it says that it is running."""
        gateway = self.start("gateway", "run")
        wanted = {"pid": gateway.process.pid, "gateway_state": "running"}
        gateway.wait_until(lambda: wanted.items() <= self._gateway_status().items(), "a running gateway")
        return gateway

    def _gateway_status(self):
        path = self.home / "gateway_state.json"
        return json.loads(path.read_text()) if path.exists() else {}

    @property
    def stored(self):
        """All that Hermes keeps of its conversations, as text."""
        with contextlib.closing(sqlite3.connect(self.home / "state.db")) as store:
            rows = [store.execute(f"SELECT * FROM {each}").fetchall() for each in ("sessions", "messages")]
        # After a failed call Hermes also dumps the whole request there, for debugging. It never reads that.
        paths = (path for path in self.home.glob("sessions/*") if not path.name.startswith("request_dump_"))
        files = [path.read_text() for path in paths if path.is_file()]
        return str([rows, files])

    @property
    def log(self):
        return "".join(path.read_text() for path in sorted(self.home.glob("logs/*.log")))


def _version():
    (metadata,) = ENVIRONMENT.glob("lib/*/site-packages/hermes_agent-*.dist-info")
    return metadata.stem.partition("-")[2]
