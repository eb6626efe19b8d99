"""The limit on how fast commands of one kind may come."""

from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol.commands import Command
from embody_mqtt.protocol.limits import COMMANDS_PER_SECOND


class RateLimit:
    """A token bucket for each kind of command."""

    def __init__(self) -> None:
        self._buckets: dict[str, tuple[float, float]] = {}

    def admit(self, command: Command, now: float) -> None:
        """Raises PayloadError."""
        if command.ends_something:
            return
        tokens, counted_at = self._buckets.get(command.name, (COMMANDS_PER_SECOND, now))
        tokens = min(COMMANDS_PER_SECOND, tokens + (now - counted_at) * COMMANDS_PER_SECOND)
        if tokens < 1:
            raise PayloadError(f"more than {COMMANDS_PER_SECOND} of these commands a second")
        self._buckets[command.name] = (tokens - 1, now)
