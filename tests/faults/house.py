"""What a storm harms, on real Mosquitto: two agents, two `embody run`, an LED node and a tab in Chromium.

The hub serves the face, the tab's room and the Wyoming port. The desk has LEDs, and keeps the timers too.
The room speaks with the system's voice and does not listen, so that a restart loads no model.
"""

import getpass
import json
import os
import signal
import subprocess
import sys
import threading
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from tests.peers.brokers import Broker, free_port
from tests.peers.browser import open_face
from tests.peers.spy import Spy
from tests.peers.strips import Wled
from tests.peers.waiting import wait_until

PATIENCE = 90
ROOM = "kitchen"
# Pure colours, so that a node's state can be read off its LEDs.
_COLOURS = {"working": "0000ff", "thinking": "00ff00", "away": "00ffff", "listening": "ff00ff"}
# A timer's amber lights all three channels, as a bar or as a ring.
_LOOKS = {"ff0000": "lost", "ffffff": "timer"} | {colour: state for state, colour in _COLOURS.items()}
_SIGNALS = {"crash": signal.SIGKILL, "restart": signal.SIGTERM, "freeze": signal.SIGSTOP}
_COUNT_SOUNDS = """
window.sounds = 0;
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (...given) {
    sounds += 1;
    return start.apply(this, given);
};
"""


class Program:
    """A member's process, with a state folder of its own, as on a machine of its own."""

    def __init__(self, kind, scale, config, folder, lines):
        self._argv = [sys.executable, "-m", "tests.faults.member", kind, str(scale), json.dumps(config)]
        self._folder, self._lines = folder, lines

    def start(self):
        self.id = None
        with self._folder.with_suffix(".log").open("a") as log:
            self.process = subprocess.Popen(
                self._argv,
                cwd=Path(__file__).parents[2],
                env=os.environ | {"XDG_STATE_HOME": str(self._folder), "OPENBLAS_NUM_THREADS": "1"},
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        threading.Thread(target=self._read, args=(self.process,), daemon=True).start()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stored(self, kind):
        path = self._folder / "embody" / f"assistant.{kind}"
        return path.read_text(errors="replace") if path.exists() else ""

    def _read(self, process):
        with process.stdout:
            for line in process.stdout:
                word, _, value = line.strip().partition(" ")
                self._lines[word].append(value)
                if word == "up":
                    self.id = value


class House(ExitStack):
    def __init__(self, folder, scale):
        super().__init__()
        self._folder, self._scale = folder, scale
        # What the programs print, by the first word.
        self.lines = defaultdict(list)
        self.down = set()

    def build(self):
        self._start_broker()
        self.face_port, self.wyoming_port = free_port(), free_port()
        self._strips = {name: self.enter_context(Wled()) for name in ("desk", "hall")}
        self.programs = {}
        self._start("worker", "worker")
        self._start("thinker", "thinker")
        self._start("hub", "hub", wyoming={"enabled": True, "port": self.wyoming_port})
        looks = {state: {"color": colour, "style": "solid"} for state, colour in _COLOURS.items()}
        for name, kind in (("desk", "desk"), ("hall", "node")):
            place = {"host": "127.0.0.1", "port": self._strips[name].port}
            self._start(name, kind, leds={"backend": "wled", "fps": 10, "states": looks, **place})
        self.wait_up()
        self._link = f"http://127.0.0.1:{self.face_port}/?room={ROOM}"
        face = open_face(self._link, 160, 96, script=_COUNT_SOUNDS, reduced_motion="reduce")
        self.page = self.enter_context(face).page
        self._debugger = self.page.context.new_cdp_session(self.page)

    def _start_broker(self):
        saving = f"allow_anonymous true\nuser {getpass.getuser()}\npersistence true\n"
        saving += f"autosave_interval 1\npersistence_location {self._folder}/"
        self.broker = self.enter_context(Broker.mosquitto(self._folder, saving))
        self._saved = self._folder / "mosquitto.db"
        self.spy = spy = self.enter_context(Spy(self.broker.port))
        # What a careless client left behind. None of it may ever take effect.
        spy.send("cmd/state", "listening", retain=True)
        spy.send("cmd/ask", "stale", retain=True)
        spy.send("cmd/timer", {"id": "stale", "seconds": 3600}, retain=True)
        ghost = {"kind": "agent", "rank": 9, "ready": True, "state": "listening"}
        spy.send("members/ghost", ghost, retain=True)
        wait_until(lambda: self._saved.exists() and b"ghost" in self._saved.read_bytes(), PATIENCE)
        self._stale = self._saved.read_bytes()

    def _start(self, name, kind, **sections):
        config = {
            "mqtt": {"url": self.broker.url},
            "agent": {"trust_anonymous_broker": True},
            "face": {"port": self.face_port},
            "node": {"id": name},
            "route": {"home": False, "everyday": False},
            "voice": {"provider": "system", "fallback": [], "progress": False},
            "voice_input": {"enabled": False},
        }
        program = Program(kind, self._scale, config | sections, self._folder / name, self.lines)
        self.programs[name] = program
        program.start()
        self.callback(program.kill)

    def director(self):
        directing = self.spy.latest("heartbeat")
        return next((name for name, each in self.programs.items() if each.id == directing), "hub")

    def harm(self, name, harm):
        self.down.add(name)
        if name != "tab":
            self._process(name).send_signal(_SIGNALS[harm])
        elif harm == "freeze":
            self._debugger.send("Debugger.enable")
            self._debugger.send("Debugger.pause")
        else:
            self.page.goto("about:blank")

    def heal(self, name, harm, broker_memory):
        """Heal the tab last, since a page cannot load while the hub is down."""
        if name == "tab" and harm == "freeze":
            self._debugger.send("Debugger.disable")
        elif name == "tab":
            self.wait_up()
            self.page.goto(self._link)
        elif harm == "freeze":
            self._process(name).send_signal(signal.SIGCONT)
        else:
            self._process(name).wait(PATIENCE)
            if name == "broker" and broker_memory == "empty":
                self._saved.unlink(missing_ok=True)
            elif name == "broker" and broker_memory == "stale":
                self._saved.write_bytes(self._stale)
            if name == "broker":
                # Nobody clears a report that the broker has forgotten, so the spy must forget it too.
                self.spy.messages = [each for each in self.spy.messages if not each[0].startswith("members/")]
            (self.broker if name == "broker" else self.programs[name]).start()
        self.down.remove(name)

    def _process(self, name):
        return (self.broker if name == "broker" else self.programs[name]).process

    def wait_up(self):
        def missing():
            return [name for name, each in self.programs.items() if not each.id]

        wait_until(lambda: not missing(), PATIENCE, lambda: f"{missing()} did not start")

    def wait_whole(self):
        """Every program is on the bus, and the tab is a room that can speak, once."""

        def is_whole():
            reports = self.spy.members()
            rooms = [each for each in reports.values() if each.get("node") == ROOM]
            return all(reports.get(each.id, {}).get("ready") for each in self.programs.values()) and [
                "speak" in each["abilities"] for each in rooms
            ] == [True]

        wait_until(is_whole, PATIENCE, lambda: f"the house is not whole: {self.spy.members()}")

    def trim(self):
        """Forgets all but the newest message on each topic, so that a long storm does not slow down."""
        messages = self.spy.messages
        count = len(messages)
        newest = dict(messages[:count])
        messages[:count] = [each for each in newest.items() if each[1] and each[0] != "event"]

    def shown(self):
        """The look of each body that is up."""
        shown = {} if "tab" in self.down else {"tab": self.page.get_attribute("body", "data-state")}
        for name, strip in self._strips.items():
            if name not in self.down:
                pixels = strip.frames[-1] if strip.frames else [(0, 0, 0)]
                lit = "".join("ff" if any(channel) else "00" for channel in zip(*pixels, strict=True))
                shown[name] = _LOOKS.get(lit, "fading")
                del strip.frames[:-1]
        return shown

    def sounds(self):
        """How many pieces of sound the page has played since it loaded."""
        return self.page.evaluate("sounds")
