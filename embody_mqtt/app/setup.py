"""The steps of `embody setup`, in their order. Each can be repeated, and one that fails stops no other."""

import shlex
import sys
from pathlib import Path
from shutil import which

from embody_mqtt.app.installs import plan_home_assistant
from embody_mqtt.app.rooms import why_no_voice
from embody_mqtt.errors import EmbodyError
from embody_mqtt.install.hermes_home import HermesHome
from embody_mqtt.install.home_assistant_record import record_path
from embody_mqtt.install.startup import plan_service
from embody_mqtt.setup.agent import choose_agent, update_plugin
from embody_mqtt.setup.broker import choose_broker
from embody_mqtt.setup.config_file import ConfigFile
from embody_mqtt.setup.dialogue import Dialogue, sentence
from embody_mqtt.setup.finding import Found, Search, look_around
from embody_mqtt.setup.listening import choose_wake_word, fetch_models, how_to_ask, try_microphone
from embody_mqtt.setup.speaking import choose_voice, hermes_voice, try_speaker
from embody_mqtt.setup.tablet import offer_tablet

SEARCH = Search()


def set_up(dialogue: Dialogue, config_path: Path | None, hermes_home: Path | None) -> None:
    """What remains to be done is then in `dialogue.left`. Raises ConfigError."""
    file, home = ConfigFile(config_path), HermesHome.find(hermes_home)
    dialogue.tell(f"Your settings are in {file.path}.")
    # Zeroconf listens on the network, and what it finds is of no use without a login.
    found = look_around(SEARCH) if dialogue.is_interactive else Found()

    dialogue.heading("Broker")
    with dialogue.trying("choose a broker"):
        choose_broker(dialogue, file, found.broker)
    dialogue.heading("Agent")
    # Before our own choices, so that those imported from hermes-embodiment count as the user's.
    has_hermes = choose_agent(dialogue, file, home)
    can_talk = _set_up_sound(dialogue, file, hermes_voice(home) if has_hermes else None)
    if has_hermes:
        with dialogue.trying("give Hermes the new settings"):
            update_plugin(file, home)

    has_service = False
    if dialogue.is_interactive:
        has_service = _make_offers(dialogue, file, found, home if has_hermes else None, can_talk=can_talk)
    if has_hermes:
        dialogue.leave(
            "Start Hermes with `hermes gateway run` or `hermes chat`. If it is running already, restart it."
        )
    if not has_service:
        dialogue.leave(_how_to_start(file))
    if not dialogue.is_interactive:
        dialogue.leave("For a tablet, Home Assistant or a start at boot, run `embody setup` without --yes.")


def _set_up_sound(dialogue: Dialogue, file: ConfigFile, inherited: str | None) -> bool:
    """Returns whether this machine can both hear and speak."""
    config, hears, speaks = file.load(), False, False
    cause = why_no_voice(config)
    if config.voice_input.enabled:
        dialogue.heading("Listening")
        with dialogue.trying("turn the wake word on"):
            choose_wake_word(dialogue, file)
        if not cause:
            fetch_models(dialogue, file.load())
            with dialogue.trying("check the microphone"):
                hears = try_microphone(dialogue, file)
    if config.voice.enabled and not cause:
        dialogue.heading("Speaking")
        with dialogue.trying("choose a voice"):
            choose_voice(dialogue, file, inherited)
        with dialogue.trying("speak"):
            speaks = try_speaker(dialogue, file, inherited)
    if cause and (config.voice.enabled or config.voice_input.enabled):
        dialogue.fail(f"To speak and listen, {cause}, and run `embody setup` again.")
    return hears and speaks


def _make_offers(
    dialogue: Dialogue, file: ConfigFile, found: Found, hermes: HermesHome | None, *, can_talk: bool
) -> bool:
    """All that needs a person. Returns whether a service now runs the body."""
    from embody_mqtt.app.setup_exchange import try_exchange

    dialogue.heading("The house")
    with dialogue.trying("set up Home Assistant"):
        _offer_home_assistant(dialogue, file, found.home_assistant)
    with dialogue.trying("set up a tablet"):
        offer_tablet(dialogue, file)
    wants_service = dialogue.confirm("Start the body whenever this machine starts?", default=False)
    if can_talk:
        dialogue.heading("Your first question")
        with dialogue.trying("try a spoken question"):
            try_exchange(dialogue, file.load(), hermes)
    # Only now, because the service takes the microphone and the ports.
    if wants_service:
        dialogue.heading("Starting at boot")
        with dialogue.trying("install the service"):
            plan = plan_service(file.named)
            notes, plan.notes = plan.notes, []
            dialogue.carry_out(plan)
            if not plan.steps:
                dialogue.leave("The service was installed already. Restart it if you changed a setting.")
            for note in notes:
                dialogue.leave(note)
            if hermes:
                dialogue.leave("To start Hermes with the machine too, run `hermes gateway install`.")
            return True
    return False


def _offer_home_assistant(dialogue: Dialogue, file: ConfigFile, found: str | None) -> None:
    config = file.load()
    url = config.home_assistant.url or found
    if record_path(config.persona.id).exists():
        question, default = "Home Assistant has been set up before. Bring it up to date?", False
    else:
        dialogue.tell(f"Found Home Assistant at {url}." if url else "Home Assistant was not found.")
        question = "Add the body to Home Assistant? This opens a port that only Home Assistant may use."
        default = bool(config.home_assistant.url and config.home_assistant.token)

    def ask_token() -> str:
        return dialogue.ask(
            "A long-lived token, from Security in your Home Assistant profile", is_secret=True
        )

    while dialogue.confirm(question, default=default):
        url = dialogue.ask("Its address", url or "http://homeassistant.local:8123")
        try:
            with plan_home_assistant(file.named, url, None, ask_token, None) as plan:
                dialogue.carry_out(plan)
                for task in plan.tasks:
                    dialogue.leave(task)
        except EmbodyError as error:
            dialogue.tell(sentence(str(error)))
            question, default = "Try again?", False
        else:
            return
    if question == "Try again?":
        dialogue.leave("Home Assistant is not set up. Run `embody install home-assistant --url URL`.")


def _how_to_start(file: ConfigFile) -> str:
    config = file.load()
    # `./scripts/run` does not put the command on the PATH.
    program = "embody" if which("embody") else shlex.quote(str(Path(sys.executable).with_name("embody")))
    option = f" --config {shlex.quote(str(file.named))}" if file.named else ""
    start = f"Start the body with `{program} run{option}`, or restart it if it is running."
    if why_no_voice(config) or not config.voice_input.enabled:
        return start
    return f"{start} Then {how_to_ask(config)}."
