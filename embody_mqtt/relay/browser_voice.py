"""Gives the faces the words that no node says for them: for the browser's voice, or else for captions."""

from collections import deque
from collections.abc import Callable, Iterable

from embody_mqtt.conversation.approvals import ApprovalLines
from embody_mqtt.member import Member
from embody_mqtt.node.speech_selector import MOST_WAITING, SpeechSelector
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.messages import Refusal
from embody_mqtt.protocol.vocabulary import ALL_NODES, Ability
from embody_mqtt.relay.feed import Feed, Viewer
from embody_mqtt.speech.speech_queue import Utterance


class BrowserVoice:
    """A `SpeechOutlet`. The browser keeps the queue, so nothing waits here."""

    waiting = 0

    def __init__(self, member: Member, feed: Feed) -> None:
        self._member, self._feed = member, feed
        # A browser does not tell how far it has come, so any of these may still sound.
        self._given: deque[Utterance] = deque(maxlen=2 * MOST_WAITING)
        feed.on_speakers = self._on_speakers
        member.when_members_change.append(self._tell_who_speaks)
        SpeechSelector(member, self, self._lacks_voice, self._refuse)
        ApprovalLines(member, self, lambda _: self._is_needed)

    @property
    def _is_needed(self) -> bool:
        return self._feed.has_speaker and not self._feed.rooms.has_voice

    def add(self, utterance: Utterance) -> None:
        self._given.append(utterance)
        self._give(utterance, utterance.lines)

    def extend(self, utterance: Utterance, lines: Iterable[str], *, is_open: bool, holds_floor: bool) -> None:
        if not utterance.is_cancelled:
            self._give(utterance, lines)

    def cancel(self, which: Callable[[Utterance], bool]) -> None:
        if cancelled := list(filter(which, self._given)):
            for utterance in cancelled:
                utterance.is_cancelled = True
                self._given.remove(utterance)
            self._tell({"stop": True})
            self._caption({"stop": True}, {each.node for each in cancelled})

    def _lacks_voice(self, node: str | None) -> bool:
        if node in (None, ALL_NODES):
            return not self._feed.rooms.has_voice
        return not self._feed.rooms.can(node, Ability.SPEAK)

    def _give(self, utterance: Utterance, lines: Iterable[str]) -> None:
        if not (text := "\n".join(lines)):
            return
        self._caption({"text": text}, {utterance.node})
        if self._is_needed:
            # Loaded here, since a face that never speaks must stay small.
            from embody_mqtt.speech.verbal import verbalize

            language = self._member.config.voice.language
            words = "\n".join(verbalize(line, language) for line in text.split("\n"))
            # A browser knows a region only after a hyphen.
            speech = {"text": text, "language": language.replace("_", "-")}
            self._tell(speech | ({"words": words} if words != text else {}))

    def _caption(self, caption: object, nodes: set[str | None]) -> None:
        """For the faces of these nodes that get no `said` for it, and do not say it themselves."""
        rooms, roster = self._feed.rooms, self._member.roster
        speakers = {node: roster.speaker_for(node) for node in (None if n == ALL_NODES else n for n in nodes)}

        def is_left_out(viewer: Viewer) -> bool:
            return (rooms.has_voice or not viewer.speaks) and any(
                rooms.follows(viewer.node, node) and not (speaker and rooms.follows(viewer.node, speaker))
                for node, speaker in speakers.items()
            )

        self._feed.tell(caption, "unspoken", to=is_left_out)

    def _on_speakers(self, is_offered: bool) -> None:
        self._member.offer(Ability.BROWSER_VOICE, is_offered)
        self._tell_who_speaks()

    def _tell_who_speaks(self) -> None:
        able = sorted(node for node, each in self._feed.rooms.abilities.items() if Ability.SPEAK in each)
        self._feed.tell({"nodes": able}, "voices", to=lambda viewer: viewer.speaks)

    def _tell(self, speech: object) -> None:
        self._feed.tell(speech, "speech", to=lambda viewer: viewer.speaks)

    def _refuse(self, about: str, problem: str) -> None:
        self._member.publish(topics.ERRORS, Refusal(topic=self._member.whole(about), error=problem).encode())
