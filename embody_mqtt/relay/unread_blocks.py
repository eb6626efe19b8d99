"""Puts the tables and the code that a voice leaves out on the faces of its room."""

from collections.abc import Callable

from embody_mqtt.member import Member
from embody_mqtt.protocol import limits, topics
from embody_mqtt.protocol.commands import Say, Show
from embody_mqtt.protocol.messages import Reply
from embody_mqtt.speech.words import Words


class _Text:
    def __init__(self) -> None:
        self._words = Words()
        self._shown = ""

    def read(self, text: str, *, is_final: bool) -> str:
        """All the blocks so far, whenever one more is whole."""
        list(self._words.feed(text))
        if is_final:
            list(self._words.finish())
        blocks = self._words.blocks
        if (blocks.open and not is_final) or blocks.markdown.rstrip() == self._shown:
            return ""
        self._shown = blocks.markdown.rstrip()
        return self._shown


class UnreadBlocks:
    """For the member's own thread. Nothing is published, so a room needs no right to `cmd/show`."""

    def __init__(self, member: Member, show: Callable[[Show], object]) -> None:
        self._member, self._show = member, show
        self._replies: dict[str, _Text] = {}
        member.on_message(topics.REPLY, Reply, self._on_reply)
        member.on_command(Say, self._on_say)

    def _on_reply(self, _topic: str, reply: Reply) -> None:
        text = self._replies.pop(reply.id, None) or _Text()
        if reply.stopped or not reply.speak:
            return
        self._put(text.read(reply.text, is_final=reply.final), reply.node)
        if not reply.final:
            self._replies[reply.id] = text
            # An agent that dies leaves its reply open.
            if len(self._replies) > limits.MEMBERS:
                del self._replies[next(iter(self._replies))]

    def _on_say(self, say: Say) -> None:
        snapshot = self._member.snapshot
        if say.urgent or not (snapshot and snapshot.sleep):
            self._put(_Text().read(say.text, is_final=True), say.node)

    def _put(self, markdown: str, node: str | None) -> None:
        if markdown:
            self._show(Show(content=markdown, format="markdown", node=node))
