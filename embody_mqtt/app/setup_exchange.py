"""The end of `embody setup`: the real body runs for one spoken question and its answer."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from queue import SimpleQueue
from time import monotonic

from embody_mqtt.app.options import with_brain
from embody_mqtt.app.parts import PARTS
from embody_mqtt.app.process import Process
from embody_mqtt.app.serving import serving
from embody_mqtt.brains.programs import HERMES_AGENT, hermes_programs
from embody_mqtt.bus.client import Client
from embody_mqtt.config import Config
from embody_mqtt.conversation.history.turn import Turn, TurnState
from embody_mqtt.doctor.broker import is_listening
from embody_mqtt.errors import AskError
from embody_mqtt.install.hermes_home import HermesHome
from embody_mqtt.protocol.report import Report
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.setup.dialogue import Dialogue
from embody_mqtt.setup.listening import how_to_ask

_POLL_SECONDS = 0.1
# A Hermes that is running needs a moment to find a broker that has just started.
_JOIN_SECONDS = 5
_PATIENCE_SECONDS = 120
_QUIET_SECONDS = 1
_STOP_SECONDS = 15


def try_exchange(dialogue: Dialogue, config: Config, hermes: HermesHome | None) -> None:
    """Raises EmbodyError."""
    members = _members(config)
    if any(each.node == config.node.id for each in members):
        dialogue.tell(f"The body is running already. Once you have restarted it, {how_to_ask(config)}.")
        return
    if not dialogue.confirm("Try a spoken question now?", default=True):
        return
    if not (hermes or config.brain.name or any(each.takes_asks for each in members)):
        dialogue.tell("There is no agent yet, so the body will repeat your words.")
        config = with_brain(config, "echo")
    with serving(config, PARTS) as running, ExitStack() as stack:
        process = running.process
        if process.server:
            dialogue.tell(f"The face is at {process.server.link}")
        if hermes and not _wait(dialogue, lambda: _has_agent(process), _JOIN_SECONDS):
            _start_hermes(dialogue, process, hermes, stack)
        if not _wait(dialogue, lambda: {Ability.LISTEN, Ability.SPEAK} <= process.node.abilities):
            raise AskError("the microphone and the voice did not get ready; run `embody doctor`")
        _converse(dialogue, process)


def _members(config: Config) -> list[Report]:
    endpoint = config.mqtt.endpoint
    if config.mqtt.embedded and not is_listening(endpoint.host, endpoint.port):
        return []
    with Client(config) as client:
        return list(client.roll_call().members.values())


def _has_agent(process: Process) -> bool:
    # The roster belongs to the member's thread.
    answers: SimpleQueue[bool] = SimpleQueue()
    process.member.loop.call(lambda: answers.put(bool(process.member.roster.best(Ability.ASK))))
    return answers.get()


def _wait(
    dialogue: Dialogue,
    condition: Callable[[], object],
    seconds: float = _PATIENCE_SECONDS,
    on_enter: Callable[[], object] = lambda: None,
) -> bool:
    deadline = monotonic() + seconds
    while not condition():
        if monotonic() > deadline:
            return False
        if dialogue.pressed_enter(_POLL_SECONDS):
            on_enter()
    return True


def _start_hermes(dialogue: Dialogue, process: Process, home: HermesHome, stack: ExitStack) -> None:
    program = hermes_programs().get(HERMES_AGENT) if home.is_this_users else None
    question = "Hermes has not joined. Run `hermes gateway run`, with its chat apps and jobs, for this try?"
    if program and dialogue.confirm(question, default=True):
        dialogue.tell("Starting Hermes.")
        gateway = stack.enter_context(_gateway(program))
        _wait(dialogue, lambda: _has_agent(process) or gateway.poll() is not None)
    while not _has_agent(process):
        dialogue.tell("In another terminal, start `hermes chat`, or run `hermes gateway restart`.")
        if not dialogue.confirm("Wait for Hermes?", default=True):
            raise AskError("Hermes did not join; `embody doctor` may say why")
        _wait(dialogue, lambda: _has_agent(process), _PATIENCE_SECONDS / 4)


@contextmanager
def _gateway(program: str) -> Iterator["subprocess.Popen[bytes]"]:
    """It ends at once if another gateway is running, and leaves that one alone."""
    nowhere = subprocess.DEVNULL
    with subprocess.Popen(
        [program, "gateway", "run"], stdin=nowhere, stdout=nowhere, stderr=nowhere
    ) as gateway:
        try:
            yield gateway
        finally:
            gateway.terminate()
            try:
                gateway.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                gateway.kill()


def _converse(dialogue: Dialogue, process: Process) -> None:
    node, turns = process.node, list[Turn]()
    tell_the_face = process.recorder.on_turn

    def note(turn: Turn) -> None:
        tell_the_face(turn)
        if turn.spoken and turn.text and turn.state is not TurnState.DROPPED:
            turns.append(turn)

    def push_to_talk() -> None:
        for action in process.on_enter:
            action()

    process.recorder.on_turn = note
    spare = " You can also press Enter, and then speak." if process.config.wakeword.enabled else ""
    while True:
        dialogue.tell(f'Now {how_to_ask(process.config)}, such as "Who are you?"{spare}')
        if _wait(dialogue, lambda: turns, _PATIENCE_SECONDS / 4, push_to_talk):
            break
        if not dialogue.confirm("Nothing was heard. Try again?", default=True):
            raise AskError("nothing was heard; check the microphone's level, or set voice_input.mic_source")
    dialogue.tell(f"You said: {turns[-1].text}")
    if not _wait(dialogue, lambda: not turns[-1].is_open, on_enter=push_to_talk):
        raise AskError("no answer came; run `embody doctor`")
    turn = turns[-1]
    if turn.state is not TurnState.DONE:
        raise AskError(turn.error or "the answer was stopped")
    dialogue.tell(f"{process.config.persona.name}: {turn.answer}")
    # The words come before their sound, and there are gaps between sentences.
    _wait(dialogue, lambda: node.settings.speaking, _JOIN_SECONDS * 2)
    while _wait(dialogue, lambda: node.settings.speaking, _QUIET_SECONDS):
        dialogue.pressed_enter(_POLL_SECONDS)
