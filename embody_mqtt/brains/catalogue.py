"""Every brain, by name."""

import os
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import entry_points
from shutil import which

from embody_mqtt.brains.a2a_agent import A2aAgent
from embody_mqtt.brains.acp_agent import AcpAgent
from embody_mqtt.brains.ag_ui_agent import AgUiAgent
from embody_mqtt.brains.bedrock import Bedrock
from embody_mqtt.brains.brain import Brain, FunctionBrain
from embody_mqtt.brains.chat_service import PRESETS, ChatService
from embody_mqtt.brains.programs import PROGRAMS, Program
from embody_mqtt.config import Config
from embody_mqtt.errors import BrainError, ConfigError

ENTRY_POINTS = "embody_mqtt.brains"
BRAINS: dict[str, Callable[[str, Config], Brain]] = {
    "echo": lambda *_: FunctionBrain(lambda text: text),
    "acp": AcpAgent,
    "ag-ui": AgUiAgent,
    "a2a": A2aAgent,
    **dict.fromkeys(PRESETS, ChatService),
    "bedrock": Bedrock,
    **dict.fromkeys(PROGRAMS, Program),
}


def open_brain(name: str, config: Config) -> Brain:
    """Raises ConfigError for a name that nobody has."""
    if name in BRAINS:
        return BRAINS[name](name, config)
    others = {each.name.lower(): each for each in entry_points(group=ENTRY_POINTS)}
    if name not in others:
        raise ConfigError(f"there is no brain {name!r}; there are: {', '.join([*BRAINS, *others])}")
    made = others[name].load()(config)
    return made if isinstance(made, Brain) else FunctionBrain(made)


def found_here() -> list[str]:
    """Those whose program or key this machine has. Nothing is run, and no service is asked."""
    found = [
        name
        for name, preset in PRESETS.items()
        if (os.environ.get(preset.key) if preset.key else which(name))
    ]
    config = Config.model_validate({"brain": {"target": "any"}})
    for name in ("acp", *PROGRAMS):
        with suppress(BrainError):
            open_brain(name, config).check()
            found.append(name)
    return found
