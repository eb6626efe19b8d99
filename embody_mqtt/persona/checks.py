"""Why a well-formed command would do nothing, so that its sender can be told."""

from embody_mqtt.errors import PayloadError
from embody_mqtt.persona.roster import Roster
from embody_mqtt.protocol.commands import Answer, Command, Deny, Say, Show
from embody_mqtt.protocol.messages import APPROVE, DENY, Question, QuestionKind
from embody_mqtt.protocol.node import NodeCommand
from embody_mqtt.protocol.vocabulary import ALL_NODES, Ability


def check_someone_can(command: Command, node: str | None, roster: Roster, *, is_night: bool) -> None:
    """Raises PayloadError."""
    if isinstance(command, NodeCommand) and not command.ends_something:
        abilities = roster.nodes().get(node or "")
        if abilities is None:
            raise PayloadError(f"the node {node} is not connected")
        if command.needs not in abilities:
            raise PayloadError(f"the node {node} does not offer {command.needs}")
    elif isinstance(command, Show) and command.room and not command.hide:
        if command.room not in roster.nodes():
            raise PayloadError(f"the node {command.room} is not connected")
    elif isinstance(command, Say):
        room = None if command.node == ALL_NODES else command.node
        if room and room not in roster.nodes():
            raise PayloadError(f"the node {room} is not connected")
        if not roster.speaker_for(room) and not roster.best(Ability.BROWSER_VOICE):
            raise PayloadError("no node can speak; `embody doctor` says why")
        if is_night and not command.urgent:
            raise PayloadError("night mode is on, so only urgent announcements are said")


def why_unanswerable(command: Answer | Deny, showing: Question | None) -> str | None:
    """An answer to a question that is no longer showing is only late, which is no fault."""
    if isinstance(command, Deny):
        if showing is None or showing.kind is QuestionKind.CHOICE:
            return "there is no approval to deny"
        choice = DENY
    elif showing and showing.id == command.id and showing.kind is QuestionKind.NOTICE:
        choice = (command.choice or APPROVE).lower()
    else:
        return None
    return None if choice in showing.choices else f"a body cannot answer that: {showing.text}"
