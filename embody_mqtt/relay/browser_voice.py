"""While no node can speak, gives the words to the faces that have offered the browser's voice."""

from collections import deque
from collections.abc import Callable, Iterable

from embody_mqtt.conversation.approvals import ApprovalLines
from embody_mqtt.member import Member
from embody_mqtt.node.speech_selector import MOST_WAITING, SpeechSelector
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.messages import Refusal
from embody_mqtt.protocol.vocabulary import Ability
from embody_mqtt.relay.feed import Feed
from embody_mqtt.speech.speech_queue import Utterance


class BrowserVoice:
    """A `SpeechOutlet`. The browser keeps the queue, so nothing waits here."""

    waiting = 0

    def __init__(self, member: Member, feed: Feed) -> None:
        self._member, self._feed = member, feed
        # A browser does not tell how far it has come, so any of these may still sound.
        self._given: deque[Utterance] = deque(maxlen=2 * MOST_WAITING)
        feed.on_speakers = lambda is_offered: member.offer(Ability.BROWSER_VOICE, is_offered)
        SpeechSelector(member, self, lambda _: self._is_needed, self._refuse)
        ApprovalLines(member, self, lambda _: self._is_needed)

    @property
    def _is_needed(self) -> bool:
        return self._feed.has_speaker and not self._feed.rooms.has_voice

    def add(self, utterance: Utterance) -> None:
        self._given.append(utterance)
        self._speak(utterance.lines)

    def extend(self, utterance: Utterance, lines: Iterable[str], *, is_open: bool, holds_floor: bool) -> None:
        if not utterance.is_cancelled:
            self._speak(lines)

    def cancel(self, which: Callable[[Utterance], bool]) -> None:
        if cancelled := list(filter(which, self._given)):
            for utterance in cancelled:
                utterance.is_cancelled = True
                self._given.remove(utterance)
            self._tell({"stop": True})

    def _speak(self, lines: Iterable[str]) -> None:
        if self._is_needed and (text := "\n".join(lines)):
            # Loaded here, since a face that never speaks must stay small.
            from embody_mqtt.speech.verbal import verbalize

            language = self._member.config.voice.language
            words = "\n".join(verbalize(line, language) for line in text.split("\n"))
            self._tell({"text": text} | ({"words": words} if words != text else {}))

    def _tell(self, speech: object) -> None:
        self._feed.tell(speech, "speech", to=lambda viewer: viewer.speaks)

    def _refuse(self, about: str, problem: str) -> None:
        self._member.publish(topics.ERRORS, Refusal(topic=self._member.whole(about), error=problem).encode())
