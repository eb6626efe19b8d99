"""The parts that a process can have, and how each starts. A part imports its libraries only then."""

from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

from embody_mqtt.app.process import Process
from embody_mqtt.app.rooms import why_no_voice
from embody_mqtt.config import Config
from embody_mqtt.errors import BrainError, ConfigError
from embody_mqtt.node.controls import Controls
from embody_mqtt.node.leds import outputs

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
    process.stack.enter_context(
        Relay(
            process.member,
            server,
            demo=process.demo,
            rooms=process.rooms,
            keeper=process.keeper,
            recorder=process.recorder,
        )
    )
    remark = ""
    if process.config.face.kiosk.enabled:
        try:
            process.stack.enter_context(Kiosk(process.config))
        except ConfigError as error:
            remark = f" (kiosk off: {error})"
    return lambda: server.link + (f" (view only: {server.view_link})" if server.view_link else "") + remark


def _start_voice(process: Process) -> Describe:
    from embody_mqtt.transports.sound_card.loudspeaker import Loudspeaker
    from embody_mqtt.transports.sound_card.microphone import Microphone

    source, sink = Microphone(process.config.voice_input.mic_source), Loudspeaker(process.config.audio.device)
    room = process.stack.enter_context(process.rooms.make_room(process.node, source, sink))

    def on_enter() -> None:
        if not process.keeper.dismiss(process.node.id) and room.listener:
            room.listener.toggle()

    process.on_enter.append(on_enter)
    return room.describe


def _start_brain(process: Process) -> Describe:
    from embody_mqtt.agent.reporter import Reporter
    from embody_mqtt.agent.trust import why_no_asks
    from embody_mqtt.brains.catalogue import open_brain
    from embody_mqtt.brains.runner import TOOL_LABELS, Runner

    config, member = process.config, process.member
    name = config.brain.name or ""
    brain = open_brain(name, config)
    process.before_leaving.append(Runner(member, Reporter(member, TOOL_LABELS), brain).close)
    try:
        brain.check()
    except BrainError as error:
        return partial(str, f"{name} cannot answer: {error}")
    return lambda: f"{name}; {why_no_asks(config, member.link.admits_strangers) or 'bodies may ask it'}"


def _start_wyoming(process: Process) -> Describe:
    from embody_mqtt.transports.wyoming.assistant import Assistant
    from embody_mqtt.transports.wyoming.port import Port

    cause = process.rooms.why_not()
    hearing, tts = (None, None) if cause else process.rooms.models()
    assistant = process.stack.enter_context(Assistant(process.member, process.route))
    port = process.stack.enter_context(Port(process.member, assistant, hearing, tts))
    process.before_leaving.append(port.hang_up)
    return lambda: port.describe() + (f" (no recogniser or voice: {cause})" if cause else "")


def _start_leds(process: Process) -> Describe:
    from embody_mqtt.node.leds.strip import Strip

    return process.stack.enter_context(Strip(process.node, process.saved, process.keeper)).describe


def _start_controls(process: Process) -> Describe:
    return process.stack.enter_context(Controls(process.node, process.saved)).describe


PARTS = {
    "face": Part(lambda config: None if config.face.enabled else "face.enabled is false", _start_face),
    "controls": Part(lambda _: None, _start_controls),
    "leds": Part(lambda config: outputs.why_not(config.leds), _start_leds),
    "voice": Part(why_no_voice, _start_voice),
    "brain": Part(lambda config: None if config.brain.name else "none chosen; see --brain", _start_brain),
    "wyoming": Part(
        lambda config: None if config.wyoming.enabled else "wyoming.enabled is false", _start_wyoming
    ),
}


def choose_parts(only: str | None) -> Collection[str]:
    if only is None:
        return PARTS.keys()
    names = only.lower().replace(",", " ").split()
    if not names or not set(names) <= PARTS.keys():
        raise ConfigError(f"--only takes some of: {', '.join(PARTS)}; it was given {only!r}")
    # A brain is chosen by its own option. A microphone must have its mute switch.
    return [*names, "brain", *["controls"] * ("voice" in names)]
