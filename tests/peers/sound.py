"""A private PulseAudio whose speaker can be recorded and whose microphone can be spoken into."""

import os
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager

import numpy as np

from tests.peers.waiting import wait_until

RATE = 16_000
_RAW = ["--raw", "--format=float32le", f"--rate={RATE}", "--channels=1"]


class SoundServer(ExitStack):
    """Give `env` to a process, and its default speaker and microphone are this server's."""

    def __enter__(self):
        # Not the test's folder, whose path may be too long for a socket.
        self.folder = folder = self.enter_context(tempfile.TemporaryDirectory(prefix="pulse-"))
        with open(f"{folder}/alsa.conf", "w") as conf:  # noqa: PTH123
            conf.write(
                "".join(
                    f"{kind}.{name} {{ type pulse }}\n"
                    for kind in ("pcm", "ctl")
                    for name in ("pulse", "default")
                )
            )
        self.env = {
            "PULSE_SERVER": f"unix:{folder}/native",
            "PULSE_COOKIE": f"{folder}/cookie",
            "ALSA_CONFIG_PATH": f"{folder}/alsa.conf",
        }
        self.start()
        self.callback(self.stop)
        return self

    def start(self):
        modules = [
            f"module-native-protocol-unix socket={self.folder}/native auth-anonymous=1",
            # With rewinds, a recording's first block takes over a second.
            "module-null-sink sink_name=speaker rate=48000 channels=1 norewinds=1",
            "module-null-sink sink_name=room rate=48000 channels=1 norewinds=1",
            "module-remap-source source_name=microphone master=room.monitor",
        ]
        argv = [
            "pulseaudio",
            "-n",
            "--daemonize=no",
            "--exit-idle-time=-1",
            "--use-pid-file=no",
            "--disable-shm=yes",
        ]
        private = {"HOME": self.folder, "XDG_RUNTIME_DIR": self.folder, "XDG_CONFIG_HOME": self.folder}
        no_bus = {"DBUS_SESSION_BUS_ADDRESS": "disabled:", "DBUS_SYSTEM_BUS_ADDRESS": "disabled:"}
        self.process = subprocess.Popen(
            [*argv, *(f"--load={module}" for module in modules)],
            env={**os.environ, **private, **no_bus},
            stderr=subprocess.DEVNULL,
        )
        wait_until(lambda: "microphone" in self.pactl("list", "short", "sources"), 30)
        self.pactl("set-default-sink", "speaker")
        self.pactl("set-default-source", "microphone")

    def stop(self):
        self.process.kill()
        self.process.wait()

    def pactl(self, *arguments):
        return subprocess.run(
            ["pactl", *arguments], env=self._whole_env(), capture_output=True, text=True
        ).stdout

    def say(self, samples):
        """Speak 16 kHz float samples into the microphone. Returns when they have been played."""
        audio = np.asarray(samples, np.float32).tobytes()
        subprocess.run(
            ["pacat", "--device=room", "--latency-msec=200", *_RAW],
            input=audio,
            env=self._whole_env(),
            check=True,
        )

    @contextmanager
    def echo(self, volume):
        """Lets the microphone hear the speaker."""
        route = ("source=speaker.monitor", "sink=room", "latency_msec=40", "adjust_time=0")
        module = self.pactl("load-module", "module-loopback", *route).strip()
        stream = self.pactl("list", "short", "sink-inputs").splitlines()[-1].split()[0]
        self.pactl("set-sink-input-volume", stream, str(volume))
        # The loop takes a moment to carry sound.
        time.sleep(2)
        try:
            yield
        finally:
            self.pactl("unload-module", module)

    @contextmanager
    def recording(self, source="speaker.monitor"):
        argv = ["parec", f"--device={source}", "--latency-msec=10", *_RAW]
        with subprocess.Popen(argv, stdout=subprocess.PIPE, env=self._whole_env()) as process:
            try:
                recording = Recording(process.stdout)
                wait_until(lambda: recording.blocks)
                yield recording
            finally:
                process.kill()
                recording.reader.join()

    def _whole_env(self):
        return {**os.environ, **self.env}


class Recording:
    """`blocks` holds each 10 ms of sound with the `perf_counter` time at which it arrived."""

    def __init__(self, pipe):
        self.blocks = []
        self.reader = threading.Thread(target=self._read, args=(pipe,), daemon=True)
        self.reader.start()

    def _read(self, pipe):
        while len(data := pipe.read(RATE // 100 * 4)) == RATE // 100 * 4:
            self.blocks.append((time.perf_counter(), np.frombuffer(data, np.float32)))

    @property
    def samples(self):
        return np.concatenate([block for _, block in list(self.blocks)])

    def loud_times(self, threshold=0.01):
        return [at for at, block in list(self.blocks) if np.abs(block).max() > threshold]
