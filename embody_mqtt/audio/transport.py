"""What a transport offers a room: a source of sound, and a sink for it."""

from collections.abc import Callable
from typing import Protocol

from embody_mqtt.audio.clips import Clip
from embody_mqtt.audio.samples import Block, Samples

# Told why the device cannot be used, or None when it can. Called once at first, and then on each change.
OnChange = Callable[[str | None], object]


class AudioSource(Protocol):
    """A microphone. Its methods are for one thread. It calls back on any, so no callback may block."""

    @property
    def cancels_echo(self) -> bool:
        """Whether it takes the room's own voice out of its sound."""

    def describe(self) -> str:
        """Such as "the microphone 'USB'". Raises AudioError while there is none."""

    def start(self, on_block: Callable[[Block], object], on_change: OnChange) -> None:
        """Look for the device until `close`. No block comes before it is wanted."""

    def want(self, is_wanted: bool, *, is_recording: bool = False) -> None:
        """Open or release the microphone. Repeats are cheap. While recording, no block is held back."""

    def close(self) -> None: ...


class AudioSink(Protocol):
    """A speaker. Its methods are for any thread, and none blocks. It calls back on any thread."""

    @property
    def rate(self) -> int:
        """The rate of the clips that it takes. Known once it has told `on_change` that it can be used."""

    @property
    def played(self) -> int:
        """How many of all the samples ever given to `play` have been heard by now, or been flushed."""

    def describe(self) -> str:
        """Raises AudioError while there is no speaker."""

    def start(self, on_change: OnChange, on_sound: Callable[[Samples, int], object]) -> None:
        """Look for the device until `close`. A device that is lost tells `on_change`, then flushes itself.

        `on_sound` gets each piece as it goes to the device, with its rate, for the echo canceller. A sink
        whose source cancels its own echo need not call it.
        """

    def prepare(self) -> None:
        """Sound is about to come, so a slow device may open now."""

    def play(self, clip: Clip) -> None:
        """After what it holds already, with no gap."""

    def flush(self) -> None:
        """Fall silent at once, and drop all that it holds."""

    def set_gain(self, gain: float) -> None:
        """What to multiply samples by, those that it holds included."""

    def close(self) -> None: ...
