"""While no node can speak, gives the words to the faces that have offered the browser's voice."""

from markdown_it import MarkdownIt

from embody_mqtt.director.presence import Presence
from embody_mqtt.protocol import limits, topics
from embody_mqtt.protocol.commands import Say, Stop
from embody_mqtt.protocol.messages import Reply
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.relay.feed import Feed


class BrowserVoice:
    def __init__(self, presence: Presence, feed: Feed) -> None:
        self._feed = feed
        self._reply_id, self._text = "", ""
        feed.on_speakers = lambda is_offered: presence.offer(Ability.BROWSER_VOICE, is_offered)
        presence.on_message(topics.REPLY, Reply, self._on_reply)
        presence.on_command(Say, self._on_say)
        presence.on_command(Stop, lambda _: self._tell({"stop": True}))

    def _on_say(self, say: Say) -> None:
        if say.urgent or not (self._feed.snapshot and self._feed.snapshot.sleep):
            self._speak(say.text)

    def _on_reply(self, _topic: str, reply: Reply) -> None:
        if reply.speak and reply.seq:
            earlier = self._text if reply.id == self._reply_id else ""
            self._reply_id, self._text = reply.id, (earlier + reply.text)[: limits.TEXT_BYTES]
            if reply.final:
                self._speak(reply.error or self._text)

    def _speak(self, markdown: str) -> None:
        if self._feed.has_speaker and not self._feed.rooms.has_voice:
            blocks = [token.children or () for token in MarkdownIt().parse(markdown)]
            lines = (
                "".join(each.content or " " * (each.type == "softbreak") for each in block)
                for block in blocks
            )
            self._tell({"text": "\n".join(filter(None, lines))})

    def _tell(self, speech: object) -> None:
        self._feed.tell(speech, "speech", to=lambda viewer: viewer.speaks)
