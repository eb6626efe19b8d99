"""Connects Hermes, or else offers another agent that this machine has."""

from pathlib import Path

from embody_mqtt.agent.trust import why_no_asks
from embody_mqtt.brains.catalogue import found_here
from embody_mqtt.config import load_config
from embody_mqtt.config.folders import named_config_path
from embody_mqtt.install.hermes import plan_install
from embody_mqtt.install.hermes_home import HermesHome
from embody_mqtt.setup.config_file import ConfigFile
from embody_mqtt.setup.dialogue import Dialogue, sentence


def choose_agent(dialogue: Dialogue, file: ConfigFile, home: HermesHome) -> bool:
    """Returns whether Hermes is connected."""
    if not home.path.is_dir():
        dialogue.tell(f"There is no Hermes at {home.path}.")
    else:
        dialogue.tell(f"Found Hermes at {home.path}.")
        with dialogue.trying("connect Hermes"):
            question = "Connect it? Whoever speaks to the body can then ask Hermes, which has a shell."
            if home.enables() or dialogue.confirm(question, default=True):
                _connect(dialogue, file, home)
                return True
    _choose_brain(dialogue, file)
    return False


def _connect(dialogue: Dialogue, file: ConfigFile, home: HermesHome) -> None:
    question = "hermes-embodiment competes for the face's port and the LEDs. Disable it?"
    plan = plan_install(
        home.path,
        config_path=_for_the_plugin(file),
        may_disable_embodiment=lambda: dialogue.confirm(question, default=True),
    )
    for step in plan.steps:
        step.apply()
    if plan.steps:
        dialogue.tell("Installed the plugin in Hermes. `embody uninstall hermes` takes it out again.")
    else:
        dialogue.tell("Its plugin is up to date.")
    for note in plan.notes:
        dialogue.tell(note)
    theirs = load_config(home.plugin_config) if home.plugin_config.exists() else file.load()
    if refusal := why_no_asks(theirs):
        dialogue.fail(sentence(refusal))


def update_plugin(file: ConfigFile, home: HermesHome) -> None:
    """A plugin that has a copy of the configuration gets what has been chosen since it was installed."""
    for step in plan_install(home.path, config_path=_for_the_plugin(file)).steps:
        step.apply()


def _for_the_plugin(file: ConfigFile) -> Path | None:
    """$EMBODY_CONFIG counts as named, since a Hermes that is started elsewhere does not see it."""
    return named_config_path(file.named)


def _choose_brain(dialogue: Dialogue, file: ConfigFile) -> None:
    if name := file.load().brain.name:
        dialogue.tell(f"Your brain, {name}, answers.")
        return
    # Each may cost money or run commands, so none is the default.
    names = found_here() if dialogue.is_interactive else []
    options = ["None for now", *(f"{name}, which is sent what you ask" for name in names)]
    if names and (index := dialogue.choose("Which agent should answer?", options)):
        file.set(brain={"name": names[index - 1]})
    else:
        dialogue.leave(
            "No agent answers on this machine. Install Hermes and run `embody setup` again, "
            "or name another agent with `embody run --brain NAME`."
        )
