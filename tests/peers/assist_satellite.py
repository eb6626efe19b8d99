"""The stand-in for a voice satellite, which is hardware: it speaks Wyoming's satellite protocol on loopback.

with Satellite() as satellite, satellite.placed(ha, "Kitchen"):
    satellite.say(samples)
    sound = satellite.next_sound()
"""

import socket
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue

import numpy as np
from wyoming.audio import AudioChunk
from wyoming.event import Event, read_event, write_event
from wyoming.info import Attribution, Info
from wyoming.info import Satellite as Description
from wyoming.pipeline import PipelineStage, RunPipeline

from tests.peers.waiting import wait_until

PATIENCE = 120
RATE = 16_000
# What a Voice PE sends at a time: 32 ms.
CHUNK = 512


@dataclass
class Sound:
    """An answer or an announcement. `began_at` is when its first audio came, by `time.perf_counter`."""

    rate: int
    pcm: bytearray = field(default_factory=bytearray)
    began_at: float | None = None

    @property
    def seconds(self):
        return len(self.pcm) / 2 / self.rate

    @property
    def samples(self):
        """At 16 kHz, as a recogniser takes them."""
        whole = np.frombuffer(self.pcm, "<i2") / 32768
        places = np.arange(0, len(whole), self.rate / RATE)
        return np.interp(places, np.arange(len(whole)), whole).astype(np.float32)


class Satellite:
    """`events` lists all but the audio and pings that Home Assistant has sent since the last `say`.

    `arrivals` holds when each kind of them last came, by `time.perf_counter`.
    """

    def __init__(self, name="Satellite"):
        self.name, self.events, self.arrivals = name, [], {}
        self._sounds, self._writing = SimpleQueue(), threading.Lock()
        self._is_heard_out = threading.Event()
        self._link = None
        self._server = socket.create_server(("127.0.0.1", 0))
        self.port = self._server.getsockname()[1]

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()

    @contextmanager
    def placed(self, ha, area=None):
        """In Home Assistant, and in the area of this name, made if need be. Sets `entity` and `device_id`."""
        known = {each["name"]: each["area_id"] for each in ha.ws("config/area_registry/list")}
        area_id = area and (known.get(area) or ha.ws("config/area_registry/create", name=area)["area_id"])
        entry = ha.add_wyoming(self.port)
        try:
            rows = {row["entity_id"]: row for row in ha.entities_of(entry)}
            (self.entity,) = (each for each in rows if each.startswith("assist_satellite."))
            self._controls = {row["translation_key"]: entity for entity, row in rows.items()}
            self.device_id, self._ha = rows[self.entity]["device_id"], ha
            ha.ws("config/device_registry/update", device_id=self.device_id, area_id=area_id)
            wait_until(lambda: self._link, PATIENCE, lambda: ha.log)
            yield self
        finally:
            ha.remove_entry(entry)
            if area and area not in known:
                ha.ws("config/area_registry/delete", area_id=area_id)

    def use(self, pipeline, finished_speaking="default"):
        """Picks a pipeline by its name, and how soon a turn ends, as on the device's page."""
        wait_until(lambda: pipeline in self._ha.attributes(self._controls["pipeline"])["options"], PATIENCE)
        for control, option in (("pipeline", pipeline), ("vad_sensitivity", finished_speaking)):
            self._ha.call("select.select_option", entity_id=self._controls[control], option=option)

    def say(self, samples, lead_in=0.3):
        """Wakes, and streams the samples in real time, then silence until Home Assistant has heard enough.

        Returns when the last sample was spoken, by `time.perf_counter`.
        """
        self._ha.wait(self.entity, "idle", PATIENCE)
        self.events, self.arrivals = [], {}
        self._is_heard_out.clear()
        self._send(self._link, RunPipeline(PipelineStage.ASR, PipelineStage.TTS).event())
        spoken = np.concatenate([np.zeros(int(lead_in * RATE)), samples])
        pcm = (spoken.clip(-1, 1) * 32767).astype("<i2").tobytes()
        began = time.perf_counter()
        for at in range(0, PATIENCE * RATE, CHUNK):
            # A microphone hands over a chunk only once all of it has sounded.
            if self._is_heard_out.wait(began + (at + CHUNK) / RATE - time.perf_counter()):
                return began + len(spoken) / RATE
            chunk = pcm[2 * at : 2 * (at + CHUNK)].ljust(2 * CHUNK, b"\0")
            self._send(self._link, AudioChunk(RATE, 2, 1, chunk).event())
        raise AssertionError(f"the turn never ended: {self.events}")

    def told(self, kind):
        """The data of this turn's first event of a kind, such as `transcript` or `synthesize`."""

        def find():
            return next((each for each in list(self.events) if each.type in (kind, "error")), None)

        event = wait_until(find, PATIENCE, lambda: f"no {kind} among {self.events}")
        assert event.type == kind, event
        return event.data

    def next_sound(self, timeout=PATIENCE):
        try:
            return self._sounds.get(timeout=timeout)
        except Empty:
            raise AssertionError(f"nothing was played; the events were {self.events}") from None

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=self._server.accept()[:1], daemon=True).start()

    def _serve(self, connection):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with (
            suppress(OSError),
            connection,
            connection.makefile("rb") as heard,
            connection.makefile("wb") as link,
        ):
            while event := read_event(heard):
                self._obey(link, event)

    def _obey(self, link, event):
        match event.type:
            case "describe":
                about = Description(self.name, Attribution("", ""), True, self.name, None)
                self._send(link, Info(satellite=about).event())
            case "ping":
                self._send(link, Event("pong"))
            case "run-satellite":
                self._link = link
            case "audio-start":
                self._playing = Sound(event.data["rate"])
            case "audio-chunk":
                self._playing.began_at = self._playing.began_at or time.perf_counter()
                self._playing.pcm += event.payload
            case "audio-stop":
                self._send(link, Event("played"))
                self._sounds.put(self._playing)
            case _:
                self.arrivals[event.type] = time.perf_counter()
                self.events.append(event)
                if event.type in ("voice-stopped", "transcript", "error"):
                    self._is_heard_out.set()

    def _send(self, link, event):
        with self._writing:
            write_event(event, link)
