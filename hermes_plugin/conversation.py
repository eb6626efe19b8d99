"""Gives asks to Hermes, and sends the words of its turns to the bodies."""

from dataclasses import dataclass, field
from math import inf
from time import monotonic
from typing import Literal, Protocol

from embody_mqtt.agent.house import House
from embody_mqtt.agent.replies import Replies, ReplyStream
from embody_mqtt.agent.whereabouts import whereabouts
from embody_mqtt.agent.wording import PROMPT_PREFIX, with_past
from embody_mqtt.member import Member
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.commands import Ask, Attachment, Utterance
from embody_mqtt.protocol.messages import OpenAsk
from embody_mqtt.protocol.wire import fresh_id

from .draft import Draft
from .host import CRON, PLATFORM

_POLL_SECONDS = 0.02
# Hermes is idle this long after it took a prompt only if it has dropped it.
_DROPPED_SECONDS = 2


class Channel(Protocol):
    """A way into Hermes. No method blocks."""

    platform_name: str
    # The last thing that Hermes told the user which was no reply.
    last_notice: str

    def is_busy(self) -> bool: ...
    def speaks_for_itself(self) -> bool: ...
    def submit(self, prompt: str, whereabouts: str, attachments: tuple[Attachment, ...]) -> None: ...
    def interrupt(self) -> None: ...
    def reset(self) -> None: ...


@dataclass
class Speech:
    """The words of one turn, on their way out."""

    reply: ReplyStream
    platform: str
    draft: Draft = field(default_factory=Draft)
    is_asked: bool = False
    # Hermes may give the same words as tokens and as edits. The way that comes first serves the whole turn.
    source: Literal["tokens", "edits"] | None = None

    def extend(self, message: object, delta: str) -> None:
        self.source = self.source or "tokens"
        if self.source == "tokens":
            self.reply.write(self.draft.extend(message, delta))

    def show(self, message: object, whole: str, *, is_complete: bool) -> None:
        self.source = self.source or "edits"
        if self.source == "edits":
            self.reply.write(self.draft.show(message, whole, is_complete=is_complete))


@dataclass
class _Job:
    ask: Ask
    speech: Speech
    prompt: str
    idle_since: float = inf
    is_submitted: bool = False
    has_turn: bool = False

    def was_dropped(self) -> bool:
        """Call it while Hermes is idle."""
        self.idle_since = min(self.idle_since, monotonic())
        return monotonic() > self.idle_since + _DROPPED_SECONDS


class Conversation:
    """For the member's own thread.

    A prompt is submitted only to an idle session. A busy one would merge it with another, or take it for
    the answer to a question.
    """

    def __init__(self, member: Member, replies: Replies) -> None:
        self._member, self._voice, self._replies = member, member.config.voice, replies
        self.channel: Channel | None = None
        self.speeches: dict[str, Speech] = {}
        self._job: _Job | None = None
        # A prompt that was stopped before its turn had begun.
        self._recalled: _Job | None = None
        # What Hermes later says by itself, such as a subagent's result, goes where the last answer went.
        self._last_ask = OpenAsk(id=fresh_id())
        self._past: tuple[Utterance, ...] = ()
        self._owes_reset = False
        self._poll = member.loop.alarm(self._advance)

    # From the bodies.

    def start(self, ask: Ask, reply: ReplyStream) -> None:
        assert self.channel
        if ask.attachments and self.channel.platform_name != PLATFORM:
            reply.fail("`hermes chat` takes no attachments from a body; run `hermes gateway run`")
            return
        if self.channel.speaks_for_itself():
            reply.ask = reply.ask.model_copy(update={"speak": False})
        prompt = PROMPT_PREFIX + with_past(ask.text, self._past, limits.TEXT_BYTES)
        self._past, self._last_ask = (), reply.ask
        self._job = _Job(ask, Speech(reply, self.channel.platform_name, is_asked=True), prompt)
        self._advance()

    def stop(self) -> None:
        job, self._job = self._job, None
        ours = [each for each in self.speeches.values() if each.is_asked or each.platform == PLATFORM]
        for speech in ours:
            if not speech.is_asked:
                self._end_unasked(speech)
        if job and job.is_submitted and not job.has_turn:
            # Hermes would take a stop now, and yet run the turn, out of reach. So it is stopped as it begins.
            self._recalled = job
        if self.channel and ours and not self._recalled:
            self.channel.interrupt()

    def forget(self, past: tuple[Utterance, ...]) -> None:
        self._past, self._owes_reset = past, True
        self._advance()

    def _advance(self) -> None:
        job, channel = self._job, self.channel
        if job and (job.has_turn or job.speech.reply.is_closed):
            job = None
        if not channel or not (job or self._owes_reset):
            return
        self._poll.after(_POLL_SECONDS)
        if channel.is_busy():
            for each in filter(None, (job, self._recalled)):
                each.idle_since = inf
        elif self._recalled:
            self._recalled = None if self._recalled.was_dropped() else self._recalled
        elif self._owes_reset:
            self._owes_reset = False
            channel.reset()
        elif job and not job.is_submitted:
            job.is_submitted = True
            config, house = self._member.config, House.of(self._member.roster)
            told = whereabouts(config, house, job.ask, speaks_for_itself=channel.speaks_for_itself())
            channel.submit(job.prompt, told, job.ask.attachments)
        elif job and job.was_dropped():
            job.speech.reply.fail(f"Hermes did not start a turn. {channel.last_notice}")

    # From Hermes's hooks.

    def begin(self, turn_id: str, platform: str, user_message: object) -> None:
        job, channel = self._job, self.channel
        # Hermes adds to a prompt, and expands what it refers to, but keeps our prefix.
        is_from_a_body = channel and platform == channel.platform_name and PROMPT_PREFIX in str(user_message)
        if is_from_a_body and job and job.is_submitted and not job.has_turn:
            job.has_turn = True
            self.speeches[turn_id] = job.speech
        elif channel and is_from_a_body and self._recalled:
            # Its reply is closed, so its words go nowhere.
            self.speeches[turn_id], self._recalled = self._recalled.speech, None
            channel.interrupt()
        # A scheduled job's words are an announcement, which may have to wait for the morning.
        elif platform in self._voice.speak_platforms and platform != CRON:
            self.speeches[turn_id] = Speech(self._replies.open(self._unasked(platform)), platform)

    def _unasked(self, platform: str) -> OpenAsk:
        if platform == PLATFORM:
            return OpenAsk(id=fresh_id(), speak=self._last_ask.speak, node=self._last_ask.node)
        channel = self.channel
        speak = not (channel and platform == channel.platform_name and channel.speaks_for_itself())
        return OpenAsk(id=fresh_id(), speak=speak)

    def add_token(self, turn_id: str, message: object, delta: str) -> None:
        if speech := self.speeches.get(turn_id):
            speech.extend(message, delta)

    def pause(self, turn_id: str) -> None:
        """A tool is about to run. Unlike edits, tokens do not say that their message is complete."""
        if (speech := self.speeches.get(turn_id)) and speech.source == "tokens":
            speech.reply.write(speech.draft.pause())

    def conclude(self, turn_id: str, text: str) -> None:
        speech = self.speeches.pop(turn_id, None)
        if speech and (text or speech.is_asked or speech.reply.text):
            speech.reply.finish(speech.draft.conclude(text))

    def end(self, turn_id: str, error: str | None) -> None:
        """The turn is over with no last message: it failed, or, with no error, it was interrupted."""
        speech = self.speeches.pop(turn_id, None)
        if speech and not speech.is_asked:
            self._end_unasked(speech)
        elif speech and error:
            speech.reply.fail(error)
        elif speech:
            speech.reply.stop()

    def _end_unasked(self, speech: Speech) -> None:
        """Nobody waits for it, so only what was begun needs an end."""
        if speech.reply.text:
            speech.reply.stop()
        speech.reply.abandon()

    # From Hermes's threads.

    def room_of(self, platform: str | None) -> str | None:
        """The room whose ask Hermes is working on, in a conversation of this platform."""
        job = self._job
        if job and job.is_submitted and job.speech.platform == platform and not job.speech.reply.is_closed:
            return job.ask.node
        return self._last_ask.node if platform == PLATFORM else None

    def current_speech(self) -> Speech | None:
        return next((each for each in reversed(self.speeches.values()) if each.platform == PLATFORM), None)
