"""What `embody run` and `embody demo` start."""

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from embody_mqtt.cli.terminal import tell
from embody_mqtt.config import Config, state_folder
from embody_mqtt.errors import BrainError, BrokerError, ConfigError
from embody_mqtt.node.leds import outputs

if TYPE_CHECKING:
    from embody_mqtt.member import Member
    from embody_mqtt.node.node import Node
    from embody_mqtt.node.saved import SavedSettings
    from embody_mqtt.relay.server import Server

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Process:
    """What a part is started with. Whatever it enters on `stack` is left when the program ends."""

    config: Config
    member: "Member"
    node: "Node"
    saved: "SavedSettings"
    server: "Server | None"
    stack: ExitStack
    demo: bool
    # Called for each press of Enter in the terminal.
    on_enter: list[Callable[[], object]] = field(default_factory=list)


Describe = Callable[[], str]


class Part(NamedTuple):
    # The reason that this machine cannot serve the part, or None.
    why_not: Callable[[Config], str | None]
    start: Callable[[Process], Describe]


def _start_face(process: Process) -> Describe:
    from embody_mqtt.relay.kiosk import Kiosk
    from embody_mqtt.relay.relay import Relay

    server = process.server
    assert server
    process.stack.enter_context(Relay(process.member, server, demo=process.demo))
    remark = ""
    if process.config.face.kiosk.enabled:
        try:
            process.stack.enter_context(Kiosk(process.config))
        except ConfigError as error:
            remark = f" (kiosk off: {error})"
    return lambda: server.link + (f" (view only: {server.view_link})" if server.view_link else "") + remark


def _why_no_voice(config: Config) -> str | None:
    if not config.voice.enabled and not config.voice_input.enabled:
        return "voice.enabled and voice_input.enabled are false"
    return None if find_spec("sounddevice") else "install the extra `voice`"


def _start_voice(process: Process) -> Describe:
    from embody_mqtt.engines.stt import open_recogniser
    from embody_mqtt.voice.listening import Listener
    from embody_mqtt.voice.speaking import Speaker

    speaker = process.stack.enter_context(Speaker(process.node)) if process.config.voice.enabled else None
    listener = None
    if process.config.voice_input.enabled:
        listener = process.stack.enter_context(
            Listener(process.node, open_recogniser(process.config), speaker)
        )
        process.on_enter.append(listener.toggle)
    return lambda: "; ".join(each.describe() for each in (speaker, listener) if each)


def _start_brain(process: Process) -> Describe:
    from embody_mqtt.brains.api import Agent
    from embody_mqtt.brains.catalogue import open_brain

    name = process.config.brain.name or ""
    brain = open_brain(name, process.config)
    agent = process.stack.enter_context(Agent(brain, config=process.config))
    try:
        brain.check()
    except BrainError as error:
        return partial(str, f"{name} cannot answer: {error}")
    return lambda: f"{name}; {agent.why_no_asks() or 'bodies may ask it'}"


def _start_leds(process: Process) -> Describe:
    from embody_mqtt.node.leds.strip import Strip

    return process.stack.enter_context(Strip(process.node, process.saved)).describe


def _start_controls(process: Process) -> Describe:
    from embody_mqtt.node.controls import Controls

    return process.stack.enter_context(Controls(process.node, process.saved)).describe


PARTS = {
    "face": Part(lambda config: None if config.face.enabled else "face.enabled is false", _start_face),
    "controls": Part(lambda _: None, _start_controls),
    "leds": Part(lambda config: outputs.why_not(config.leds), _start_leds),
    "voice": Part(_why_no_voice, _start_voice),
    "brain": Part(lambda config: None if config.brain.name else "none chosen; see --brain", _start_brain),
}


def choose_parts(only: str | None) -> Collection[str]:
    if only is None:
        return PARTS.keys()
    names = only.lower().replace(",", " ").split()
    if not names or not set(names) <= PARTS.keys():
        raise ConfigError(f"--only takes some of: {', '.join(PARTS)}; it was given {only!r}")
    # A brain is chosen by its own option. A microphone must have its mute switch.
    return [*names, "brain", *["controls"] * ("voice" in names)]


def with_options(config: Config, **options: object) -> Config:
    """`face__port=1` sets `face.port`. None leaves a key as it is."""
    for name, value in options.items():
        if value is not None:
            section, key = name.split("__")
            config = config.model_copy(
                update={section: getattr(config, section).model_copy(update={key: value})}
            )
    return config


def with_brain(config: Config, name: str | None) -> Config:
    """The model, address and key in the file belong to the file's brain, and stay behind."""
    if name and config.brain.name not in (None, name.lower()):
        unset = config.brain.model_copy(update=dict.fromkeys(("model", "base_url", "api_key")))
        config = config.model_copy(update={"brain": unset})
    return with_options(config, brain__name=name and name.lower())


@contextmanager
def serving(config: Config, wanted: Collection[str], *, demo: bool = False) -> Iterator[Process]:
    """Says what runs only once all of it does, so that a failure is the one line printed."""
    off = {
        name: part.why_not(config) if name in wanted else "left out by --only" for name, part in PARTS.items()
    }
    with ExitStack() as stack:
        server = None if off["face"] else _start_server(config, stack)
        broker = _start_broker(config, stack)
        process = _make_process(config, server, stack, demo)
        lines = {
            name: partial(str, f"off: {off[name]}") if off[name] else part.start(process)
            for name, part in PARTS.items()
        }
        _await_broker(stack.enter_context(process.member))
        tell("persona", f"{config.persona.name} ({config.persona.id})")
        tell("broker", broker)
        for subject, describe in lines.items():
            tell(subject, describe())
        yield process


def _start_server(config: Config, stack: ExitStack) -> "Server":
    from embody_mqtt.relay.server import Server

    return stack.enter_context(Server(config))


def _make_process(config: Config, server: "Server | None", stack: ExitStack, demo: bool) -> Process:
    from embody_mqtt.member import Member
    from embody_mqtt.node.node import Node
    from embody_mqtt.node.saved import SavedSettings, settings_file
    from embody_mqtt.protocol.report import Profile, Rank

    sleep_file = None if demo else state_folder() / f"{config.persona.id}.sleep"
    member = Member(config, Profile(kind="relay", rank=Rank.RUN), sleep_file=sleep_file)
    saved = SavedSettings(None if demo else settings_file(config))
    return Process(config, member, Node(member), saved, server, stack, demo)


def _start_broker(config: Config, stack: ExitStack) -> str:
    endpoint = config.mqtt.endpoint
    if not config.mqtt.embedded:
        return str(endpoint)
    from embody_mqtt.broker import SharedBroker

    broker = stack.enter_context(SharedBroker(endpoint.port))
    return f"{endpoint} ({'already running' if broker.is_borrowed else 'embedded'})"


def _await_broker(member: "Member") -> None:
    """A missing broker may only be booting, as after a power cut. A wrong password stays wrong."""
    try:
        member.wait_connected()
    except BrokerError as error:
        if "refused the login" in str(error):
            raise
        log.warning("%s; trying again", error)
