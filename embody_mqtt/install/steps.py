"""An installer first plans, touching nothing, and so bad input is found before the first write."""

from collections.abc import Callable
from dataclasses import dataclass, field

from embody_mqtt.errors import EmbodyError


class InstallError(EmbodyError):
    """Something cannot be installed or removed."""


@dataclass(frozen=True)
class Step:
    # An imperative, such as "Remove FILE". It holds no secret.
    description: str
    action: Callable[[], object]

    def apply(self) -> None:
        try:
            self.action()
        except OSError as error:
            raise InstallError(f"{self.description}: failed ({error.strerror or error})") from None


@dataclass
class Plan:
    steps: list[Step] = field(default_factory=list)
    # What the user should know or do, whether or not anything changes.
    notes: list[str] = field(default_factory=list)
    # Those of the notes that the user has to act on.
    tasks: list[str] = field(default_factory=list)
