"""The protocol's timers, in seconds."""

from dataclasses import astuple, dataclass
from typing import Self


@dataclass(frozen=True)
class Timing:
    # How often a member renews its report, and the director sends its heartbeat.
    renew: float = 10
    # A member whose reports stop coming back gives up before the others give up on it.
    lease: float = 20
    gone_after: float = 30
    # A body shows the lost look after this long without a heartbeat.
    pulse: float = 25
    roll_call: float = 1
    longest_back_off: float = 1
    # Longer than the longest back-off, so that everyone is back before anyone is counted out.
    settle: float = 1.4
    repair: float = 0.1
    # An ask outlives a loss of the broker that is no longer than this.
    outage: float = 15

    def scaled(self, factor: float) -> Self:
        return type(self)(*(seconds * factor for seconds in astuple(self)))


STANDARD = Timing()
