"""The microphone as blocks at 16 kHz: open only while it is wanted, and found again when plugged in."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from time import monotonic

import numpy as np

from embody_mqtt.audio.blocks import Resampler
from embody_mqtt.audio.samples import BLOCK, BLOCK_SECONDS, RATE, Block, Samples
from embody_mqtt.bus.loop import Loop
from embody_mqtt.errors import AudioError
from embody_mqtt.transports.sound_card.devices import find_device, open_stream

_CHECK_SECONDS = 2
# Less wakes the process more often; more makes the blocks arrive unevenly.
_BUFFER_SECONDS = 2 * BLOCK_SECONDS


@contextmanager
def capture(name: str | None, on_block: Callable[[Block], object]) -> Iterator[None]:
    """Calls back on the device's own thread. Raises AudioError."""
    waiting: Samples = np.zeros(0, np.float32)

    def on_sound(sound: Samples, *_: object) -> None:
        nonlocal waiting
        waiting = np.concatenate([waiting, resampler.convert(sound[:, 0])])
        while len(waiting) >= BLOCK:
            on_block(Block(monotonic(), waiting[:BLOCK]))
            waiting = waiting[BLOCK:]

    with open_stream("input", name, RATE, on_sound, blocksize=BLOCK, latency=_BUFFER_SECONDS) as stream:
        from sounddevice import PortAudioError

        resampler = Resampler(round(stream.samplerate))
        try:
            stream.start()
        except PortAudioError as error:
            raise AudioError(f"cannot start the microphone: {error.args[0]}") from None
        yield


class Microphone:
    """For the loop's own thread. `on_change` gets the problem when it is lost, and None when it is found."""

    def __init__(
        self,
        loop: Loop,
        name: str | None,
        on_block: Callable[[Block], object],
        on_change: Callable[[str | None], object],
    ) -> None:
        self._loop, self._name, self._on_block, self._on_change = loop, name, on_block, on_change
        self.is_present: bool | None = None
        self.is_open = False
        self.is_muted = False
        self._has_failed = False
        self._heard_at = 0.0
        self._stream = ExitStack()
        self._next_check = loop.alarm(self.check)

    def want(self, is_wanted: bool) -> None:
        if not is_wanted or self.is_muted:
            self.close()
        elif self.is_present and not self.is_open:
            try:
                self._stream.enter_context(capture(self._name, self._pass_on))
                self.is_open, self._heard_at = True, monotonic()
            except AudioError as error:
                self._has_failed = True
                self._note(str(error))

    def close(self) -> None:
        self.is_open = False
        self._stream.close()

    def check(self) -> None:
        """Goes on by itself after the first call."""
        self._next_check.after(_CHECK_SECONDS)
        try:
            if self.is_open and monotonic() > self._heard_at + _CHECK_SECONDS:
                self._has_failed = True
                raise AudioError("the microphone sends nothing; was it unplugged?")
            if self._has_failed and not self.is_muted:
                # PortAudio goes on listing a device that is gone.
                with open_stream("input", self._name, RATE, lambda *_: None):
                    self._has_failed = False
            elif self._name or not self.is_present:
                # A sound server moves a stream to another source when its own is unplugged.
                find_device("input", self._name)
        except AudioError as error:
            self._note(str(error))
        else:
            self._note(None)

    def _pass_on(self, block: Block) -> None:
        self._heard_at = block.at
        self._loop.call(partial(self._deliver, block))

    def _deliver(self, block: Block) -> None:
        if self.is_open:
            self._on_block(block)

    def _note(self, problem: str | None) -> None:
        if problem:
            self.close()
        if self.is_present != (problem is None):
            self.is_present = problem is None
            self._on_change(problem)
