"""One room that a tab holds open: its two devices, and the session of the tab that has them."""

import secrets
from dataclasses import dataclass, field
from math import inf
from time import monotonic

from werkzeug.exceptions import TooManyRequests

from embody_mqtt.audio.samples import RATE
from embody_mqtt.protocol import limits
from embody_mqtt.relay.feed import Feed
from embody_mqtt.relay.stream import Stream
from embody_mqtt.transports.browser.device import PATIENCE_SECONDS
from embody_mqtt.transports.browser.sink import TabSpeaker
from embody_mqtt.transports.browser.source import TabMicrophone

# Reviews that lie further apart than this show that the whole process stood still.
_STALL_SECONDS = 1.5


@dataclass
class Session:
    """One tab's hold on the room, which ends with its event stream."""

    tab: str
    stream: Stream
    id: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    status_due_at: float = field(default_factory=lambda: monotonic() + PATIENCE_SECONDS)
    # The time at which the sound so far would have ended, had it come at the fastest pace allowed.
    paced_until: float = 0

    def admit(self, samples: int) -> None:
        now = monotonic()
        seconds = max(samples / RATE, 1 / limits.AUDIO_POSTS_PER_SECOND) / limits.AUDIO_SPEED
        until = max(self.paced_until, now) + seconds
        if until > now + limits.AUDIO_BURST_SECONDS:
            raise TooManyRequests("the audio comes faster than a microphone makes it")
        self.paced_until = until


class TabRoom:
    """Not for two threads at once."""

    def __init__(self, node: str, name: str, feed: Feed) -> None:
        self.node, self.name, self._feed = node, name, feed
        self.microphone, self.speaker = TabMicrophone(), TabSpeaker()
        self.session: Session | None = None
        self._left_at = self._reviewed_at = monotonic()
        self._excused_until = -inf

    @property
    def is_deserted(self) -> bool:
        """No tab has had it for longer than a reload takes."""
        return not self.session and self._is_past(self._left_at + PATIENCE_SECONDS)

    def give_to(self, tab: str, stream: Stream) -> None:
        if self.session and self.session.tab == tab:
            self.hang_up()
        self.dismiss(replaced=True)
        self.session = Session(tab, stream)

        def send(event: str, data: object) -> None:
            self._feed.tell_one(stream, data, event)

        self._feed.point(stream, self.node)
        send("room", {"node": self.node, "name": self.name, "session": self.session.id})
        self.microphone.connect(send)
        self.speaker.connect(send)

    def report(self, microphone: str | None, speaker: str | None, *, cancels_echo: bool) -> None:
        if self.session:
            self.session.status_due_at = inf
        self.microphone.report(microphone, cancels_echo=cancels_echo)
        self.speaker.report(speaker)

    def review(self) -> None:
        """A tab that sleeps, or has lost its Wi-Fi, closes nothing. One that is alive connects again."""
        now = monotonic()
        if now > self._reviewed_at + _STALL_SECONDS:
            # The silence was ours, as while a model loads, and the tab's requests may be waiting to be read.
            self._excused_until = now + _STALL_SECONDS
        self._reviewed_at = now
        owed = (self.microphone.due_at, self.speaker.due_at)
        if self.session and self._is_past(min(self.session.status_due_at, *owed)):
            self.hang_up()

    def hang_up(self) -> None:
        if stream := self._end_session():
            stream.end()

    def dismiss(self, **why: object) -> None:
        """The tab goes on as a plain face."""
        if stream := self._end_session():
            self._feed.tell_one(stream, why, "room")
            self._feed.point(stream, None)

    def _is_past(self, deadline: float) -> bool:
        return self._reviewed_at > max(deadline, self._excused_until)

    def _end_session(self) -> Stream | None:
        session, self.session = self.session, None
        if not session:
            return None
        self._left_at = monotonic()
        for device in (self.microphone, self.speaker):
            device.disconnect("the tab has gone")
        return session.stream
