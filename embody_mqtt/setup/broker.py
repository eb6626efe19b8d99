"""Chooses the broker. It never moves to one on which the agent would refuse asks."""

from pydantic import ValidationError

from embody_mqtt.agent.trust import why_no_asks
from embody_mqtt.bus.client import Client
from embody_mqtt.bus.strangers import admits_strangers
from embody_mqtt.config import Config
from embody_mqtt.config.mqtt import Mqtt
from embody_mqtt.doctor.broker import reaches
from embody_mqtt.errors import BrokerError
from embody_mqtt.setup.config_file import ConfigFile
from embody_mqtt.setup.dialogue import Dialogue, sentence


def choose_broker(dialogue: Dialogue, file: ConfigFile, found: str | None) -> None:
    config = file.load()
    if not config.mqtt.embedded:
        dialogue.tell(f"Your broker is {config.mqtt.endpoint}.")
        if problem := _problem_with(config):
            dialogue.fail(sentence(problem))
        return
    if found:
        dialogue.tell(f"There is a broker at {found}. Other machines can join the body only through one.")
        question = "Use it? You need a login for it."
        while dialogue.confirm(question, default=False):
            if not (problem := _move(dialogue, file, found)):
                dialogue.tell(f"Your broker is now {found}.")
                return
            dialogue.tell(sentence(problem))
            question = "Try another login?"
    dialogue.tell("`embody run` starts a broker of its own, which only this machine can reach.")


def _move(dialogue: Dialogue, file: ConfigFile, url: str) -> str | None:
    login = {
        "url": url,
        "username": dialogue.ask("User name"),
        "password": dialogue.ask("Password", is_secret=True),
    }
    config = file.load()
    try:
        mqtt = Mqtt.model_validate({**login, "root": config.mqtt.root})
    except ValidationError:
        return "a password needs a user name"
    if problem := _problem_with(config.model_copy(update={"mqtt": mqtt})):
        return problem
    file.set(mqtt={key: value or None for key, value in login.items()}, is_secret=True)
    return None


def _problem_with(config: Config) -> str | None:
    try:
        with Client(config) as client:
            if not reaches(client, client):
                return f"the broker does not let this login read and write {client.whole('#')}"
    except BrokerError as error:
        return str(error)
    # A user who has turned asks off has no problem with the broker.
    return why_no_asks(config, admits_strangers(config.mqtt)) if config.agent.allow_ask else None
