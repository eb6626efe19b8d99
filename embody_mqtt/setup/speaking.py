"""The voice, its model, and the speaker."""

import time
from contextlib import closing
from importlib.util import find_spec
from queue import Empty, SimpleQueue
from urllib.parse import urlsplit

from embody_mqtt.audio.clips import Clip
from embody_mqtt.audio.samples import Audio
from embody_mqtt.config import Config
from embody_mqtt.config.defaults import default_voices
from embody_mqtt.engines.tts.engine import Choice
from embody_mqtt.engines.tts.fallback import DOWNLOADED, FallbackTts, choices
from embody_mqtt.errors import AudioError
from embody_mqtt.install.hermes_home import HermesHome
from embody_mqtt.install.settings import look_up
from embody_mqtt.install.yaml_file import YamlFile
from embody_mqtt.protocol.report import AgentVoice
from embody_mqtt.setup.config_file import ConfigFile
from embody_mqtt.setup.devices import choose_another
from embody_mqtt.setup.dialogue import Dialogue, sentence

_CLOUDS = {"edge": "Microsoft", "elevenlabs": "ElevenLabs", "openai": "OpenAI"}
_HERMES_DEFAULT = "edge"
_DEVICE_SECONDS = 10


def hermes_voice(home: HermesHome) -> str:
    """The engine that the body inherits from this Hermes, unless `voice.provider` names one."""
    return str(look_up(YamlFile(home.config).data, ("tts", "provider")) or _HERMES_DEFAULT).strip().lower()


def _privacy(provider: str, base_url: str | None = None) -> str:
    if provider in (*DOWNLOADED, "system"):
        return "speaks on this machine, and sends nothing"
    if provider not in _CLOUDS:
        return "may send the text that it speaks to a cloud service"
    if base_url and provider != "edge":
        return f"sends the text that it speaks to {urlsplit(base_url).hostname}"
    return f"sends the text that it speaks to {_CLOUDS[provider]}, a cloud service"


def _piper_speaks(config: Config) -> bool:
    return config.voice.language.partition("-")[0] in default_voices("piper")


def choose_voice(dialogue: Dialogue, file: ConfigFile, inherited: str | None) -> None:
    config = file.load()
    settings = config.voice
    # A voice's id belongs to the engine that it was written for.
    if not (settings.provider or settings.voice_id or settings.model):
        # By engine, with the default first. None leaves the choice to Hermes, or to `voice.fallback`.
        options: dict[str | None, str] = {}
        theirs: dict[str | None, str] = {
            None: f"Hermes's own, {inherited}, which {_privacy(inherited or '')}"
        }
        if inherited not in (None, _HERMES_DEFAULT):
            options |= theirs
        if find_spec("piper") and _piper_speaks(config) and "piper" in settings.fallback:
            options["piper"] = f"Piper, which {_privacy('piper')}"
        if inherited:
            options |= theirs
        options["system"] = f"The system's own, which {_privacy('system')}, but sounds robotic"
        if inherited != "edge":
            options["edge"] = f"Edge, which {_privacy('edge')}"
        index = dialogue.choose("Which voice?", list(options.values()))
        # Hermes's own is written down where it is not the default, so that a repeat keeps to it.
        provider = list(options)[index] or (inherited if index else None)
        # Unasked, the system's voice is only the last resort, and must not shut a better one out.
        if provider and (provider != "system" or dialogue.is_interactive):
            file.set(voice={"provider": provider})
    config = file.load()
    first = _first_choice(config, inherited)
    if first.provider in DOWNLOADED and not find_spec("piper"):
        dialogue.leave(f"For a natural voice that sends nothing, install the extra `{first.provider}`.")
    else:
        dialogue.tell(
            f"The voice is {first.provider}, which {_privacy(first.provider, first.settings.base_url)}."
        )
    if not (config.voice.provider or inherited):
        dialogue.tell(
            "If a Hermes joins later, the body takes its voice, whose default "
            f"{_privacy(_HERMES_DEFAULT)}. To prevent that, set voice.provider."
        )


def _first_choice(config: Config, inherited: str | None) -> Choice:
    found = choices(config.voice, AgentVoice.of({"provider": inherited}))
    if found[0].provider == "piper" and not found[0].voice and not _piper_speaks(config):
        return next((each for each in found if each.provider != "piper"), found[0])
    return found[0]


def try_speaker(dialogue: Dialogue, file: ConfigFile, inherited: str | None) -> bool:
    """Returns whether it played. The hub's client draws the progress of a download."""
    config = file.load()
    dialogue.tell("Loading the voice. A model is downloaded only once.")
    problems: list[str] = []
    with closing(FallbackTts(config.voice, problems.append, lambda: None)) as tts:
        # Unasked, nothing goes to a cloud service that the user's own file does not name.
        if dialogue.is_interactive:
            tts.inherit(AgentVoice.of({"provider": inherited}))
        tts.load()
        is_english = config.voice.language.startswith("en")
        greeting = list(tts.speak(f"Hello, I am {config.persona.name}." if is_english else "1, 2, 3."))
    for problem in problems:
        is_chosen = problem.startswith(f"{config.voice.provider} ")
        (dialogue.fail if is_chosen else dialogue.tell)(sentence(problem))
    while True:
        try:
            dialogue.tell(f"Played a greeting on {_play(file.load(), greeting)}.")
            if dialogue.confirm("Did you hear it?", default=True):
                return True
            problem = "you did not hear the greeting"
        except AudioError as error:
            problem = str(error)
        dialogue.tell(sentence(problem))
        if not choose_another(dialogue, file, "output"):
            dialogue.leave(
                f"{sentence(problem)} Check the speaker and its volume, or name one in audio.device."
            )
            return False


def _play(config: Config, pieces: list[Audio]) -> str:
    """Returns what the speaker is called. Raises AudioError."""
    import numpy as np
    import soxr

    from embody_mqtt.transports.sound_card.loudspeaker import Loudspeaker

    changes: SimpleQueue[str | None] = SimpleQueue()
    with closing(Loudspeaker(config.audio.device)) as speaker:
        speaker.start(changes.put, lambda *_: None)
        try:
            if problem := changes.get(timeout=_DEVICE_SECONDS):
                raise AudioError(problem)
        except Empty:
            raise AudioError("the speaker does not answer") from None
        samples = np.concatenate([soxr.resample(each.samples, each.rate, speaker.rate) for each in pieces])
        speaker.play(Clip(samples))
        deadline = time.monotonic() + len(samples) / speaker.rate + _DEVICE_SECONDS
        while speaker.played < len(samples):
            if time.monotonic() > deadline:
                raise AudioError("the speaker takes no sound")
            time.sleep(0.05)
        return speaker.describe()
