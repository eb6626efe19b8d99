"""How sound is held: mono samples from -1 to 1. What a microphone hears comes in blocks at one rate."""

from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from embody_mqtt.protocol.node import Viseme

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

# In quotes, so that a command which only names an engine does not load numpy.
Samples: TypeAlias = "NDArray[np.float32]"

RATE = 16_000
BLOCK = 640
BLOCK_SECONDS = BLOCK / RATE


class Block(NamedTuple):
    # When its last sample was heard, on the monotonic clock.
    at: float
    samples: Samples
    # Our own voice is sounding, and the canceller cannot be trusted to have taken it out.
    may_be_echo: bool = False


class Audio(NamedTuple):
    """A piece of speech, as an engine makes it."""

    samples: Samples
    rate: int
    # Each shape of the mouth, after the second at which it begins, counted from the first of these samples.
    visemes: tuple[tuple[float, Viseme], ...] = ()
