"""The wake word, the models that listen, and the microphone."""

from embody_mqtt.config import Config
from embody_mqtt.doctor import voice
from embody_mqtt.doctor.findings import Finding, Level, Setup
from embody_mqtt.errors import EngineError
from embody_mqtt.setup.config_file import ConfigFile
from embody_mqtt.setup.devices import choose_another
from embody_mqtt.setup.dialogue import Dialogue, sentence

# One of the few phrases that have a model, so nothing is transcribed until it is said.
WAKE_WORD = "hey jarvis"


def choose_wake_word(dialogue: Dialogue, file: ConfigFile) -> None:
    config = file.load()
    if config.wakeword.enabled:
        return
    is_their_phrase = "wake_word" in config.persona.model_fields_set or config.wakeword.model
    phrase = config.persona.wake_word if is_their_phrase else WAKE_WORD
    was_turned_off = "enabled" in config.wakeword.model_fields_set
    if dialogue.confirm(f'Keep the microphone open, and wake on "{phrase}"?', default=not was_turned_off):
        file.set(persona={} if is_their_phrase else {"wake_word": phrase}, wakeword={"enabled": True})
        dialogue.tell(f'The wake word "{phrase}" is on.')
    elif was_turned_off:
        dialogue.tell("The wake word stays off, as wakeword.enabled says.")
    else:
        # Written down, so that a later `--yes` keeps to it.
        file.set(wakeword={"enabled": False})


def fetch_models(dialogue: Dialogue, config: Config) -> None:
    """The hub's client draws the progress of each download."""
    from embody_mqtt.engines import turn_model
    from embody_mqtt.engines.stt import open_recogniser

    with dialogue.trying("prepare speech recognition"):
        recogniser = open_recogniser(config)
        if not recogniser.is_local:
            dialogue.tell(f"Recordings of what you ask are sent to {recogniser.name}.")
        dialogue.tell(f"Loading {recogniser.name}. A model is downloaded only once.")
        recogniser.load()
    file, repository = turn_model.locate(config)
    if repository and not file.exists() and not config.voice_input.closing_silence:
        dialogue.tell("Downloading the model that hears when you have finished.")
        try:
            turn_model.download(repository, file)
        except EngineError as error:
            # The check of the microphone lists it among what is left, with its cure.
            dialogue.tell(sentence(str(error)))


def try_microphone(dialogue: Dialogue, file: ConfigFile) -> bool:
    """Returns whether it sends sound."""
    while True:
        findings = _check(file.load())
        # The first two are about the device: whether it is there, and whether it is live.
        fault = next((each for each in findings[:2] if each.level is not Level.OK), None)
        if not (fault and dialogue.is_interactive):
            break
        dialogue.tell(f"{sentence(fault.text)} If you try again, speak while it listens.")
        if not choose_another(dialogue, file, "input"):
            break
    dialogue.report(findings)
    return not fault


def _check(config: Config) -> list[Finding]:
    silent = config.voice.model_copy(update={"enabled": False})
    return list(voice.probe(Setup(config.model_copy(update={"voice": silent}))))


def how_to_ask(config: Config) -> str:
    opening = f'say "{config.persona.wake_word}"' if config.wakeword.enabled else "press Enter"
    return f"{opening}, and ask a question"
