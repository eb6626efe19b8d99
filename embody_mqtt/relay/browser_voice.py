"""While no node can speak, gives the words to the faces that have offered the browser's voice."""

from embody_mqtt.member import Member
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.commands import Say, Stop
from embody_mqtt.protocol.messages import Reply
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.relay.feed import Feed
from embody_mqtt.speech import ReplyReader, spoken_sentences


class BrowserVoice:
    def __init__(self, member: Member, feed: Feed) -> None:
        self._feed = feed
        self._reader = ReplyReader(block=member.config.voice.block)
        feed.on_speakers = lambda is_offered: member.offer(Ability.BROWSER_VOICE, is_offered)
        member.on_message(topics.REPLY, Reply, self._on_reply)
        member.on_command(Say, self._on_say)
        member.on_command(Stop, self._on_stop)

    @property
    def _is_needed(self) -> bool:
        return self._feed.has_speaker and not self._feed.rooms.has_voice

    def _on_say(self, say: Say) -> None:
        if self._is_needed and (say.urgent or not (self._feed.snapshot and self._feed.snapshot.sleep)):
            self._speak(spoken_sentences(say.text))

    def _on_reply(self, _topic: str, reply: Reply) -> None:
        if self._is_needed and (reading := self._reader.read(reply)):
            if reading.cuts_off:
                self._tell({"stop": True})
            self._speak(reading.sentences)

    def _on_stop(self, stop: Stop) -> None:
        if not stop.id:
            self._reader.drop()
            self._tell({"stop": True})

    def _speak(self, sentences: list[str]) -> None:
        if sentences:
            self._tell({"text": "\n".join(sentences)})

    def _tell(self, speech: object) -> None:
        self._feed.tell(speech, "speech", to=lambda viewer: viewer.speaks)
