"""Every command under `cmd/`. It stands apart because `cmd/timer` builds on the module of the others."""

from embody_mqtt.protocol.commands import COMMANDS, Command
from embody_mqtt.protocol.timers import TimerCommand

PERSONA_COMMANDS: dict[str, type[Command]] = {**COMMANDS, TimerCommand.name: TimerCommand}
