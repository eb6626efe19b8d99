"""The microphone as blocks at 16 kHz: open only while it is wanted, and found again when plugged in."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import Any

from embody_mqtt.audio.blocks import BlockCutter
from embody_mqtt.audio.samples import BLOCK, BLOCK_SECONDS, RATE, Block, Samples
from embody_mqtt.audio.transport import OnChange
from embody_mqtt.bus.loop import Loop
from embody_mqtt.errors import AudioError
from embody_mqtt.transports.sound_card.devices import find_device, open_stream

_CHECK_SECONDS = 2
# Each search restarts PortAudio, and many machines never get a microphone.
_FIRST_SEARCH_SECONDS = 5
# Less wakes the process more often; more makes the blocks arrive unevenly.
_BUFFER_SECONDS = 2 * BLOCK_SECONDS
# A sound server drops sound without a word, and a card has no network to hold it back for longer.
_LATEST_SECONDS = 0.25


@contextmanager
def capture(name: str | None, on_block: Callable[[Block], object]) -> Iterator[None]:
    """Calls back on the device's own thread. Raises AudioError."""

    def on_sound(sound: Samples, *_: Any) -> None:
        for block in cutter.cut(sound[:, 0], monotonic()):
            on_block(block)

    with open_stream("input", name, RATE, on_sound, blocksize=BLOCK, latency=_BUFFER_SECONDS) as stream:
        from sounddevice import PortAudioError

        cutter = BlockCutter(round(stream.samplerate), latest=_LATEST_SECONDS)
        try:
            stream.start()
        except PortAudioError as error:
            raise AudioError(f"cannot start the microphone: {error.args[0]}") from None
        yield


class Microphone:
    """An `AudioSource`. PortAudio can block, so the device has a thread of its own."""

    cancels_echo = False

    def __init__(self, name: str | None) -> None:
        self._name = name
        self._loop: Loop | None = None
        self._is_present: bool | None = None
        self._is_wanted = self._is_open = self._has_failed = self._was_ever_present = False
        self._heard_at = 0.0
        self._stream = ExitStack()

    def describe(self) -> str:
        device = find_device("input", self._name)
        return f"the microphone {self._name or device['name']!r}"

    def start(self, on_block: Callable[[Block], object], on_change: OnChange) -> None:
        self._on_block, self._on_change = on_block, on_change
        self._loop = Loop("embody-microphone")
        self._next_check = self._loop.alarm(self._check)
        self._loop.call(self._check)
        self._loop.start()

    def want(self, is_wanted: bool, *, is_recording: bool = False) -> None:
        if is_wanted != self._is_wanted and self._loop:
            self._is_wanted = is_wanted
            self._loop.call(self._open if is_wanted else self._release)

    def close(self) -> None:
        self.want(False)
        if self._loop:
            self._loop.stop()

    def _open(self) -> None:
        if self._is_wanted and self._is_present and not self._is_open:
            try:
                self._stream.enter_context(capture(self._name, self._pass_on))
                self._is_open, self._heard_at = True, monotonic()
            except AudioError as error:
                self._has_failed = True
                self._note(str(error))

    def _release(self) -> None:
        self._is_open = False
        self._stream.close()

    def _check(self) -> None:
        try:
            self._look()
        except AudioError as error:
            self._note(str(error))
        else:
            self._note(None)
            self._open()
        finally:
            self._next_check.after(_CHECK_SECONDS if self._was_ever_present else _FIRST_SEARCH_SECONDS)

    def _look(self) -> None:
        if self._is_open and monotonic() > self._heard_at + _CHECK_SECONDS:
            self._has_failed = True
            raise AudioError("the microphone sends nothing; was it unplugged?")
        if self._has_failed:
            # PortAudio goes on listing a device that is gone. This stream never starts, so it hears nothing.
            with open_stream("input", self._name, RATE, lambda *_: None):
                self._has_failed = False
        elif self._name or not self._is_present:
            # A sound server moves a stream to another source when its own is unplugged.
            find_device("input", self._name)

    def _pass_on(self, block: Block) -> None:
        self._heard_at = block.at
        if self._is_wanted:
            self._on_block(block)

    def _note(self, problem: str | None) -> None:
        if problem:
            self._release()
        else:
            self._was_ever_present = True
        if self._is_present != (problem is None):
            self._is_present = problem is None
            self._on_change(problem)
