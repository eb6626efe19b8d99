"""The speaker, the microphone and the engines. It plays nothing and downloads nothing."""

import time
from collections.abc import Iterator
from importlib.util import find_spec
from math import log10

from embody_mqtt.config import Config
from embody_mqtt.doctor.findings import Finding, Setup, advice, failure, ok
from embody_mqtt.errors import AudioError, EngineError
from embody_mqtt.node.programs import server_devices
from embody_mqtt.node.saved import SavedSettings, settings_file
from embody_mqtt.transports.sound_card.devices import Kind, find_device, list_devices

# Some microphones send zeros while they wake up.
_LISTEN_SECONDS = 2
_ENOUGH_BLOCKS = 10
_ROLES: dict[Kind, tuple[str, str]] = {
    "output": ("speaker", "audio.device"),
    "input": ("microphone", "voice_input.mic_source"),
}


def probe(setup: Setup) -> Iterator[Finding]:
    config = setup.config
    wanted: dict[Kind, str | None] = {}
    if config.voice.enabled:
        wanted["output"] = config.audio.device
    if config.voice_input.enabled:
        wanted["input"] = config.voice_input.mic_source
    if not wanted:
        yield ok("off: voice.enabled and voice_input.enabled are false")
        return
    if not find_spec("sounddevice"):
        level = failure if any(wanted.values()) else advice
        yield level("this machine can neither speak nor listen", "For that, install the extra `voice`.")
        return
    for kind, name in wanted.items():
        yield from _device(config, kind, name)
    if config.voice.enabled:
        yield from _speaking(config)
    if config.voice_input.enabled:
        yield from _recognition(config)


def _device(config: Config, kind: Kind, name: str | None) -> Iterator[Finding]:
    noun, key = _ROLES[kind]
    try:
        found = find_device(kind, name)["name"]
    except AudioError as error:
        if name:
            yield failure(str(error), f"Plug in {name!r}, or correct {key}.")
        else:
            yield advice(
                str(error), f"Only a machine with a voice needs a {noun}; `embody run` waits for one."
            )
        return
    yield ok(f"{noun}s: {', '.join([*list_devices(kind), *server_devices(kind)])}; using {name or found!r}")
    if kind == "input":
        yield _hearing(config)


def _hearing(config: Config) -> Finding:
    from embody_mqtt.transports.sound_card.microphone import capture

    if SavedSettings(settings_file(config)).settings.mute:
        return advice("this node is muted, so its microphone was not opened", "Unmute it to have it tested.")
    peaks: list[float] = []
    try:
        with capture(config.voice_input.mic_source, lambda block: peaks.append(abs(block.samples).max())):
            deadline = time.monotonic() + _LISTEN_SECONDS
            while time.monotonic() < deadline and not (any(peaks) and len(peaks) >= _ENOUGH_BLOCKS):
                time.sleep(0.05)
    except AudioError as error:
        return failure(str(error), "Stop any program that holds it, such as `embody run`, and try again.")
    if not any(peaks):
        # Even a quiet room moves the lowest bits.
        return failure(
            f"the microphone is dead: it sends {'digital silence' if peaks else 'nothing'}",
            "Check its cable, its mute switch and the system's mixer, or name another in "
            "voice_input.mic_source. On a Mac, let the terminal use the microphone.",
        )
    return ok(f"the microphone is live: the room peaks at {20 * log10(max(peaks)):.0f} dBFS")


def _speaking(config: Config) -> Iterator[Finding]:
    from embody_mqtt.engines.tts.fallback import DOWNLOADED, choices, open_engine

    for choice in choices(config.voice, None):
        try:
            if choice.provider not in DOWNLOADED:
                open_engine(choice)
            elif not find_spec("piper"):
                # Kokoro takes its phonemes from Piper.
                raise EngineError(f"it is missing; install the extra `{choice.provider}`")
        except Exception as error:  # An engine may be anyone's.
            level = failure if choice.provider == config.voice.provider else advice
            yield level(f"{choice.provider} cannot speak: {error}", "Correct that, or change voice.provider.")
        else:
            until = ", until Hermes brings its own voice; its default, Edge, sends the text to Microsoft"
            yield ok(f"speaks with {choice.provider}{'' if config.voice.provider else until}")
            return


def _recognition(config: Config) -> Iterator[Finding]:
    from embody_mqtt.engines.stt import open_recogniser
    from embody_mqtt.engines.wake import WakeDetector
    from embody_mqtt.voice.listening.plan import plan_wake

    try:
        recogniser = open_recogniser(config)
    except EngineError as error:
        yield failure(str(error), "Correct that, or change stt.engine.")
        return
    yield ok(f"recognises speech with {recogniser.name}")
    yield _end_of_turn(config)
    try:
        plan = plan_wake(config, recogniser)
        if plan.model:
            WakeDetector(plan.model, None)
    except (EngineError, ImportError) as error:
        yield failure(str(error), "Correct that, or change wakeword.model.")
        return
    yield (
        failure(plan.description, "Or use a phrase that has a model.")
        if plan.is_refused
        else ok(plan.description)
    )


def _end_of_turn(config: Config) -> Finding:
    from embody_mqtt.engines.turn_model import TurnModel, locate

    if seconds := config.voice_input.closing_silence:
        return ok(f"{seconds:g} s of silence ends a request, as voice_input.closing_silence says")
    file, repository = locate(config)
    without = "the words and silence decide when a request ends"
    if repository and not file.exists():
        return advice(
            f"{without}, because the turn model {repository} has not been downloaded",
            "`embody run` downloads it. With no way to the hub, name its file in voice_input.turn_model.",
        )
    try:
        TurnModel(file)
    except (EngineError, ImportError) as error:
        cure = (
            "Delete that file, to have it downloaded again."
            if repository
            else "Correct voice_input.turn_model."
        )
        return failure(f"{without}: {error}", cure)
    return ok("the sound (Smart Turn) and the words decide when a request ends")
