"""The companion's firmware, built by real ESPHome for this PC."""

import os
import shutil
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

from PIL import Image

from tests.peers.waiting import wait_until

ROOT = Path(__file__).parents[2]
# Kept between runs, since a first build takes a minute.
BUILD = ROOT / ".cache" / "stick"
SCREENS = {"plus": (240, 135, 17), "stickc": (160, 80, 12)}


def esphome(folder, *arguments):
    program = ROOT / ".cache" / "esphome" / "bin" / "esphome"
    assert program.exists(), "ESPHome is not installed; ./scripts/test installs it"
    path = f"{program.parent}:{os.environ['PATH']}"
    done = subprocess.run(
        [program, *map(str, arguments)],
        cwd=folder,
        capture_output=True,
        text=True,
        env=os.environ | {"PATH": path},
    )
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]


def build(screen):
    for source in (ROOT / "companion", Path(__file__).with_name("esphome")):
        shutil.copytree(source, BUILD, dirs_exist_ok=True)
    values = zip(("width", "height", "font_size"), SCREENS[screen], strict=True)
    esphome(BUILD, *(word for pair in values for word in ("-s", *pair)), "compile", "host.yaml")
    return shutil.copy(BUILD / ".esphome/build/stick/.pioenvs/stick/program", BUILD / screen)


class Stick(ExitStack):
    """`told` lists what it has asked of its backlight and its buzzer."""

    def __init__(self, program, port):
        super().__init__()
        self._folder, self._shots, self.told = self.enter_context(tempfile.TemporaryDirectory()), count(), []
        env = {
            "BROKER_PORT": str(port),
            "ESPHOME_SNAPSHOT_DIR": self._folder,
            "ESPHOME_PREFDIR": self._folder,
        }
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen([program], env=env, text=True, **pipes)
        self.callback(self.process.wait)
        self.callback(self.process.kill)
        lines = map(str.strip, self.process.stderr)
        threading.Thread(target=lambda: [self.told.append(line) for line in lines], daemon=True).start()

    def _type(self, line):
        print(line, file=self.process.stdin, flush=True)

    def down(self, button):
        self._type(f"{button} 1")

    def up(self, button):
        self._type(f"{button} 0")

    def set_clock(self, epoch):
        self._type(f"t {epoch}")

    def press(self, button, seconds=0.1):
        self.down(button)
        time.sleep(seconds)
        self.up(button)
        time.sleep(0.1)

    def picture(self):
        path = Path(self._folder, f"{next(self._shots)}.bmp")
        self._type(f"shot {path.name}")

        def taken():
            with suppress(OSError):
                return Image.open(path).convert("RGB")

        return wait_until(taken)

    def wait_colour(self, colour, timeout=15):
        """Until much of the screen has it, within what 16 bits can hold. Returns that picture."""

        def showing():
            picture = self.picture()
            near = sum(
                pixels
                for pixels, found in picture.getcolors(2**16)
                if all(abs(a - b) <= 8 for a, b in zip(found, bytes.fromhex(colour), strict=True))
            )
            return picture if near > 30 else time.sleep(0.1)

        return wait_until(showing, timeout, lambda: f"the screen never showed #{colour}")
