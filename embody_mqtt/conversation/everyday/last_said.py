"""What each room said last, for "say that again"."""

from contextlib import ExitStack
from typing import TypeVar

from embody_mqtt.agent.house import is_satellite
from embody_mqtt.member import Member
from embody_mqtt.protocol import limits, topics
from embody_mqtt.protocol.commands import Say
from embody_mqtt.protocol.messages import Event, QuestionKind, Reply
from embody_mqtt.protocol.vocabulary import ALL_NODES, Ability

_Key = TypeVar("_Key")


class LastSaid:
    """Follows what a room is given to say, and not its captions. Those stop where someone cuts in,
    and they include the "Yes?" that comes between an answer and the wish to hear it again.
    """

    def __init__(self) -> None:
        # By the node that speaks. Written on the followed member's thread, and read on any.
        self._said: dict[str | None, str] = {}
        # The text so far of each open reply, by its id. Another answer may come between its pieces.
        self._replies: dict[str, str] = {}

    def follow(self, member: Member, owner: ExitStack) -> None:
        for registration in (
            member.on_message(topics.REPLY, Reply, lambda _, reply: self._on_reply(member, reply)),
            member.on_message(topics.EVENT, Event, lambda _, event: self._on_event(member, event)),
            member.on_command(Say, lambda say: self._on_say(member, say)),
        ):
            owner.enter_context(registration)

    def in_room(self, member: Member, node: str | None) -> str:
        return self._said.get(_speaker(member, node), "").strip()

    def _on_reply(self, member: Member, reply: Reply) -> None:
        error = f"\n{reply.error}" if reply.error else ""
        text = _cut(self._replies.pop(reply.id, "") + reply.text + error)
        if not reply.final:
            _put(self._replies, reply.id, text)
        if (reply.text or reply.error) and (reply.speak or is_satellite(member.roster, reply.node)):
            _put(self._said, _speaker(member, reply.node), text)

    def _on_say(self, member: Member, say: Say) -> None:
        if member.snapshot and member.snapshot.sleep and not say.urgent:
            return
        everyone = [node for node, abilities in member.roster.nodes().items() if Ability.SPEAK in abilities]
        for node in everyone if say.node == ALL_NODES else [say.node]:
            _put(self._said, _speaker(member, node), say.text)

    def _on_event(self, member: Member, event: Event) -> None:
        details = event.model_dump()
        text, node = details.get("text"), details.get("node")
        is_question = details.get("kind") == QuestionKind.CHOICE and details.get("speak")
        is_said = is_question or event.event_type == "timer_finished"
        if is_said and text and isinstance(text, str) and isinstance(node, str | None):
            _put(self._said, _speaker(member, node), _cut(text))


def _cut(text: str) -> str:
    """To what one piece of a reply may hold."""
    return text.encode(errors="ignore")[: limits.TEXT_BYTES].decode(errors="ignore")


def _speaker(member: Member, node: str | None) -> str | None:
    return node if is_satellite(member.roster, node) else member.roster.speaker_for(node) or node


def _put(texts: dict[_Key, str], key: _Key, text: str) -> None:
    """Tabs come and go under new names, and a reply may never end, so the oldest is forgotten."""
    if key not in texts and len(texts) >= limits.MEMBERS:
        del texts[next(iter(texts))]
    texts.pop(key, None)
    texts[key] = text
