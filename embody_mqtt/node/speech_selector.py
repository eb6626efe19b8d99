"""Picks from the bus what a room, or a browser's own voice, is to say. It loads no audio library."""

from collections import deque
from collections.abc import Callable, Iterable
from math import inf
from time import monotonic
from typing import Protocol

from embody_mqtt.member import Member
from embody_mqtt.protocol import topics
from embody_mqtt.protocol.aside import AnyReply
from embody_mqtt.protocol.commands import Ask, Say, Stop
from embody_mqtt.protocol.messages import QuestionEvent, QuestionKind, Snapshot
from embody_mqtt.protocol.vocabulary import ALL_NODES, NONE
from embody_mqtt.speech import ReplyReader, spoken_sentences
from embody_mqtt.speech.speech_queue import Utterance

MOST_WAITING = 20
# After this long with no more text, a stop at the very end is taken for the sentence's end.
_PAUSE_SECONDS = 0.5
# And after this long, what there is gets said, and announcements need wait no longer.
_SILENCE_SECONDS = 5
_IDS_KEPT = 64
# A reply that ended while someone cut in is still said, if an aside follows within this time.
_CUT_IN_SECONDS = 15


class SpeechOutlet(Protocol):
    """Where the chosen speech goes, such as a `SpeechQueue`."""

    @property
    def waiting(self) -> int: ...
    def add(self, utterance: Utterance) -> None: ...
    def extend(
        self, utterance: Utterance, lines: Iterable[str], *, is_open: bool, holds_floor: bool
    ) -> None: ...
    def cancel(self, which: Callable[[Utterance], bool]) -> None: ...


class SpeechSelector:
    """Runs on the member's own thread.

    `is_ours` tells whether speech that is meant for a node is said here. `refuse` gets a topic and a problem.
    With no `node_id`, every stop is meant for us.
    """

    def __init__(
        self,
        member: Member,
        outlet: SpeechOutlet,
        is_ours: Callable[[str | None], bool],
        refuse: Callable[[str, str], object],
        node_id: str | None = None,
    ) -> None:
        self._member, self._outlet, self._node_id = member, outlet, node_id
        self._is_ours, self._refuse = is_ours, refuse
        self._reader = ReplyReader(block=member.config.voice.block, language=member.config.voice.language)
        self._reply = self._question = Utterance()
        self._is_reply_awaited = False
        self._reply_id: str | None = None
        # The open reply has had no piece since a tool ran.
        self._awaits_tool = False
        # When a piece last came for a reply that someone had cut off. Only an aside brings that one back.
        self._unheard_at = -inf
        self._asides: deque[tuple[str, Utterance]] = deque(maxlen=MOST_WAITING)
        # The asks that waited their turn, and those that were stopped by their id.
        self._queued: deque[str] = deque(maxlen=_IDS_KEPT)
        self._withdrawn: deque[str] = deque(maxlen=_IDS_KEPT)
        self._question_id: str | None = None
        self._shown_id: str | None = None
        self._pause = member.loop.alarm(self._on_pause)
        self._silence = member.loop.alarm(self._on_silence)
        member.on_message(topics.REPLY, AnyReply, self._on_reply)
        member.on_message(topics.EVENT, QuestionEvent, self._on_question)
        member.on_command(Ask, self._on_ask)
        member.on_command(Say, self._on_say)
        member.on_command(Stop, self._on_stop)
        member.follow(self._on_snapshot)

    @property
    def has_begun_reply(self) -> bool:
        return not self._is_reply_awaited and self._reply.has_sounded

    def _lines(self, text: str, *, block: bool = False) -> deque[str]:
        return deque(spoken_sentences(text, block=block, language=self._member.config.voice.language))

    def _on_ask(self, ask: Ask) -> None:
        is_busy = any(each.asks for each in self._member.roster.live.values())
        if ask.id and ask.node and is_busy and not ask.interrupt:
            self._queued.append(ask.id)
        if ask.speak and self._is_ours(ask.node):
            self._is_reply_awaited = True

    def _on_reply(self, _topic: str, reply: AnyReply) -> None:
        if reply.id in self._withdrawn:
            return
        if reply.aside:
            self._on_aside(reply)
            return
        if self._shown_id or self._awaits_tool:
            self._resume()
        if reply.id == self._reply_id:
            self._awaits_tool = self._is_tool_running()
        if self._reply.is_cancelled and reply.id == self._reader.open_id:
            self._unheard_at = monotonic()
        if reply.id != self._reader.open_id and not self._is_ours(reply.node) and not reply.stopped:
            return
        lets_finish = reply.id in self._queued and not self._reader.open_id
        if not (reading := self._reader.read(reply)):
            return
        if reading.cuts_off:
            if not lets_finish:
                self._outlet.cancel(lambda each: each is self._reply)
            self._reply_id, self._awaits_tool, self._unheard_at = reply.id, self._is_tool_running(), -inf
            if reply.stopped:
                return
            self._reply, self._is_reply_awaited = Utterance(node=reply.node, is_open=True), False
            self._outlet.add(self._reply)
        self._extend(reading.sentences, holds_floor=True)
        self._pause.at(monotonic() + _PAUSE_SECONDS)
        self._silence.at(monotonic() + _SILENCE_SECONDS)

    def _on_aside(self, reply: AnyReply) -> None:
        """Whoever cut in for something that the route answers has not replaced the agent's turn."""
        if not (reply.speak and self._is_ours(reply.node)):
            return
        lines = self._lines(reply.text or reply.error or "")
        if lines and self._outlet.waiting < MOST_WAITING:
            aside = Utterance(lines, reply.node)
            self._asides.append((reply.id, aside))
            self._outlet.add(aside)
        cut, is_open = self._reply, bool(self._reader.open_id)
        if cut.is_cancelled and (is_open or monotonic() < self._unheard_at + _CUT_IN_SECONDS):
            self._reply = Utterance(deque(cut.lines), cut.node, is_open=is_open, has_sounded=cut.has_sounded)
            self._unheard_at = -inf
            self._outlet.add(self._reply)

    def _is_tool_running(self) -> bool:
        snapshot = self._member.snapshot
        return snapshot is not None and snapshot.tool != NONE

    def _resume(self) -> None:
        """Whoever cut in to answer a question, or while a tool ran, still wants the rest of the reply."""
        if self._reply.is_cancelled and self._reader.open_id and self._unheard_at == -inf:
            self._reply = Utterance(node=self._reply.node, is_open=True, has_sounded=self._reply.has_sounded)
            self._outlet.add(self._reply)

    def _on_pause(self) -> None:
        self._extend(self._reader.take_ended(), holds_floor=True)

    def _on_silence(self) -> None:
        self._extend(self._reader.take_rest(), holds_floor=False)

    def _extend(self, lines: list[str], *, holds_floor: bool) -> None:
        self._outlet.extend(self._reply, lines, is_open=bool(self._reader.open_id), holds_floor=holds_floor)

    def _on_say(self, say: Say) -> None:
        if not self._is_ours(say.node):
            return
        if self._outlet.waiting >= MOST_WAITING and not (
            say.urgent and self._outlet.waiting < 2 * MOST_WAITING
        ):
            self._refuse(topics.command(Say.name), f"{MOST_WAITING} announcements are waiting already")
        else:
            lines = self._lines(say.text, block=self._member.config.voice.block)
            self._outlet.add(Utterance(lines, say.node, say.mood, is_announcement=True, is_urgent=say.urgent))

    def _on_question(self, _topic: str, asked: QuestionEvent) -> None:
        if asked.kind is QuestionKind.CHOICE and asked.speak and self._is_ours(asked.node):
            self._outlet.cancel(lambda each: each is self._question)
            self._question = Utterance(self._lines(asked.to_read_out()), asked.node)
            self._question_id = asked.id
            self._outlet.add(self._question)

    def _on_snapshot(self, snapshot: Snapshot | None) -> None:
        """A question that has been answered is not read to its end."""
        if snapshot:
            self._awaits_tool |= snapshot.tool != NONE
            before, self._shown_id = self._shown_id, snapshot.question.id if snapshot.question else None
            if before and before != self._shown_id:
                self._resume()
                if before == self._question_id:
                    self._outlet.cancel(lambda each: each is self._question)

    def _on_stop(self, stop: Stop) -> None:
        if stop.id:
            # The agent may have finished already, and then it has nothing to stop.
            self._withdrawn.append(stop.id)
            self._outlet.cancel(lambda each: (stop.id, each) in self._asides)
            if stop.id == self._reply_id:
                self._outlet.cancel(lambda each: each is self._reply)
                self._drop_reply()
        else:
            is_for_all = self._node_id is None or stop.node in (None, ALL_NODES, self._node_id)
            self._outlet.cancel(lambda each: is_for_all or stop.node == each.node)
            if self._reply.is_cancelled:
                self._drop_reply()

    def _drop_reply(self) -> None:
        self._reader.drop()
        self._unheard_at = -inf
