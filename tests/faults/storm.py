"""Two agents, two LED nodes, the relay and a browser on real Mosquitto, harmed in a seeded order."""

import getpass
import json
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from embody_mqtt.bus.asking import Asker
from embody_mqtt.bus.client import Client
from embody_mqtt.errors import EmbodyError
from embody_mqtt.protocol.commands import Ask
from tests.faults.member import timing
from tests.peers.brokers import Broker, free_port
from tests.peers.browser import open_face
from tests.peers.members import config_for
from tests.peers.spy import Spy
from tests.peers.strips import Wled
from tests.peers.waiting import wait_until

# Pure colours, so that a node's state can be read off its LEDs. Lost is the only red.
COLOURS = {"working": "0000ff", "thinking": "00ff00", "away": "00ffff", "listening": "ffffff"}
HARMS = {"crash": signal.SIGKILL, "restart": signal.SIGTERM, "freeze": signal.SIGSTOP}
PATIENCE = 90


class Membership:
    def __init__(self, kind, scale, config, lines):
        self._argv = [sys.executable, "-m", "tests.faults.member", kind, str(scale), json.dumps(config)]
        self._lines = lines

    def start(self):
        self.id = None
        self.process = subprocess.Popen(
            self._argv,
            cwd=Path(__file__).parents[2],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        threading.Thread(target=self._read, args=(self.process,), daemon=True).start()

    def _read(self, process):
        for word, value in map(str.split, process.stdout):
            self._lines[word].append(value)
            if word == "up":
                self.id = value


class Storm(ExitStack):
    def __init__(self, folder, seed, scale):
        super().__init__()
        self._folder, self._random, self._scale = folder, random.Random(seed), scale
        self.lines, self.seconds, self._asks, self._down = defaultdict(list), defaultdict(list), [], set()

    def __enter__(self):
        super().__enter__()
        try:
            self._build()
        except BaseException:
            self.close()
            raise
        return self

    def _build(self):
        saving = f"allow_anonymous true\nuser {getpass.getuser()}\npersistence true\n"
        saving += f"autosave_interval 1\npersistence_location {self._folder}/"
        self._broker = broker = self.enter_context(Broker.mosquitto(self._folder, saving))
        self._saved = self._folder / "mosquitto.db"
        self._spy = self.enter_context(Spy(broker.port))
        # What a careless client left behind. None of it may ever take effect.
        self._spy.send("cmd/state", "listening", retain=True)
        self._spy.send("cmd/ask", "stale", retain=True)
        self._spy.send(
            "members/ghost", {"kind": "agent", "rank": 9, "ready": True, "state": "listening"}, retain=True
        )
        wait_until(lambda: self._saved.exists() and b"ghost" in self._saved.read_bytes())
        self._stale = self._saved.read_bytes()

        port = free_port()
        common = {
            "mqtt": {"url": broker.url},
            "agent": {"trust_anonymous_broker": True},
            "face": {"port": port},
        }
        self._strips = {name: self.enter_context(Wled()) for name in ("desk", "hall")}
        looks = {state: {"color": colour, "style": "solid"} for state, colour in COLOURS.items()}
        self._members = {
            kind: Membership(kind, self._scale, common, self.lines) for kind in ("worker", "thinker", "relay")
        }
        for name, strip in self._strips.items():
            leds = {"backend": "wled", "host": "127.0.0.1", "port": strip.port, "fps": 10, "states": looks}
            self._members[name] = Membership(
                "node", self._scale, common | {"node": {"id": name}, "leds": leds}, self.lines
            )
        for member in self._members.values():
            member.start()
            self.callback(lambda member=member: member.process.kill())
        self._wait_up()
        self._face = self.enter_context(open_face(f"http://127.0.0.1:{port}/", 160, 96))
        self._face.page.emulate_media(reduced_motion="reduce")
        self._asker = Asker(self.enter_context(Client(config_for(broker.url), timing(self._scale))))
        self._pool = ThreadPoolExecutor(8)
        self._until(lambda truth: {truth})

    def round(self):
        names = self._random.sample([*self._members, "broker", "director"], self._random.choice((1, 1, 2)))
        (harm,) = self._random.choices(list(HARMS), (9, 7, 4))
        directing = self._spy.latest("heartbeat")
        director = next((name for name, member in self._members.items() if member.id == directing), "relay")
        victims = {director if name == "director" else name for name in names}
        self._story = f"round {len(self._asks)}, {harm} of {sorted(victims)}"

        self._asks.append(self._pool.submit(self._ask, f"ask-{len(self._asks)}"))
        time.sleep(self._random.uniform(0, 0.2))
        self._down = victims
        for name in victims:
            self._process(name).send_signal(HARMS[harm])
        self.seconds["freeze" if harm == "freeze" else "crash"].append(
            self._until(lambda truth: {truth, "lost"})
        )

        if harm == "freeze":
            # Sometimes past every lease, and sometimes not.
            time.sleep(self._random.choice((0, 0, 32 * self._scale)))
        for name in sorted(victims):
            self._heal(name, harm)
        self._wait_up()
        self._down = set()
        self.seconds["recovery"].append(self._until(lambda truth: {truth}))
        wait_until(
            self._is_whole, PATIENCE, lambda: f"{self._story}: the members are {list(self._spy.members())}"
        )

    def verdict(self):
        """What went wrong with the asks. Waiting for one that never ends raises."""
        outcomes = Counter(ask.result(PATIENCE) for ask in self._asks)
        ran = Counter(self.lines["ran"])
        return outcomes, {
            "run twice": sum(times > 1 for times in ran.values()),
            "replayed": ran["stale"] + self._spy.all("state").count("listening"),
        }

    def _ask(self, text):
        try:
            pieces = list(self._asker.ask(Ask(text=text)))
        except EmbodyError:
            return "error"
        assert pieces[-1].error or "".join(piece.text for piece in pieces) == text
        return "error" if pieces[-1].error else "answer"

    def _process(self, name):
        return (self._broker if name == "broker" else self._members[name]).process

    def _heal(self, name, harm):
        if harm == "freeze":
            self._process(name).send_signal(signal.SIGCONT)
            return
        self._process(name).wait(PATIENCE)
        if name != "broker":
            self._members[name].start()
            return
        match self._random.choice(("persistent", "empty", "stale")):
            case "empty":
                self._saved.unlink(missing_ok=True)
            case "stale":
                self._saved.write_bytes(self._stale)
        self._broker.start()

    def _wait_up(self):
        wait_until(lambda: all(member.id for member in self._members.values()), PATIENCE)

    def _is_whole(self):
        reports = self._spy.members()
        return all(reports.get(member.id, {}).get("ready") for member in self._members.values())

    def _shown(self):
        shown = {"face": self._face.page.get_attribute("body", "data-state")}
        for name, strip in self._strips.items():
            if name not in self._down:
                pixels = strip.frames[-1] if strip.frames else [(0, 0, 0)]
                lit = "".join("ff" if any(channel) else "00" for channel in zip(*pixels, strict=True))
                shown[name] = {"ff0000": "lost", **{colour: state for state, colour in COLOURS.items()}}.get(
                    lit, "fading"
                )
                del strip.frames[:-1]
        return shown

    def _until(self, allowed):
        """Seconds until every body that is up shows an allowed look."""
        truth = (
            "working" if "worker" not in self._down else "thinking" if "thinker" not in self._down else "away"
        )
        # With the broker gone nobody can know the truth, and a body that still claimed to would be lying.
        looks = {"lost"} if "broker" in self._down else allowed(truth)
        began = time.monotonic()

        def is_shown():
            time.sleep(0.03)
            shown = self._shown()
            return set(shown.values()) <= looks and ("relay" not in self._down or shown["face"] == "lost")

        wait_until(
            is_shown,
            PATIENCE,
            lambda: f"{getattr(self, '_story', 'at the start')}: {self._shown()}, not {looks}",
        )
        return time.monotonic() - began
