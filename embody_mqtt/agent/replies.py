"""An agent's answers on the `reply` topic. For the member's own thread."""

from time import monotonic

from embody_mqtt.bus.loop import Action
from embody_mqtt.member import Member
from embody_mqtt.protocol import limits, topics
from embody_mqtt.protocol.messages import OpenAsk, Reply
from embody_mqtt.protocol.wire import one_line

# A character takes four bytes at most.
_PIECE_CHARACTERS = limits.TEXT_BYTES // 4
_ERROR_CHARACTERS = 400


class ReplyStream:
    """It ends exactly once. Whatever is written after that is dropped."""

    def __init__(self, replies: "Replies", ask: OpenAsk) -> None:
        self._replies, self.ask = replies, ask
        self._seq = 0
        self.text = ""
        self.is_closed = self.owes_acknowledgement = False
        self.when_closed: Action = lambda: None

    def acknowledge(self) -> None:
        """Once, and before any other piece."""
        if self.owes_acknowledgement and not self.is_closed:
            self.owes_acknowledgement = False
            self._send()

    def write(self, text: str) -> None:
        self.acknowledge()
        for piece in self._pieces(text):
            self._seq += 1
            self._send(text=piece)

    def finish(self, text: str = "") -> None:
        """The last words travel with `final`, so that a voice need not wait for more."""
        self.write(text[:-_PIECE_CHARACTERS])
        self._end(text="".join(self._pieces(text[-_PIECE_CHARACTERS:])))

    def fail(self, error: str) -> None:
        self._end(error=one_line(error, _ERROR_CHARACTERS))

    def stop(self) -> None:
        self._end(stopped=True, speak=False)

    def abandon(self) -> None:
        """Ends it without a word."""
        if not self.is_closed:
            self.is_closed = True
            self._replies.release(self)
            self.when_closed()

    def _pieces(self, text: str) -> list[str]:
        if self.is_closed:
            return []
        # A model can produce half of a surrogate pair, which is not UTF-8.
        text = text.encode(errors="replace").decode()
        self.text += text
        return [text[start : start + _PIECE_CHARACTERS] for start in range(0, len(text), _PIECE_CHARACTERS)]

    def _end(self, **fields: object) -> None:
        if self.is_closed:
            return
        self.acknowledge()
        self._seq += 1
        kept = self.text.encode()[: limits.TEXT_BYTES].decode(errors="ignore") if self.ask.keep else None
        self._send(final=True, kept=kept, **fields)
        self.abandon()

    def _send(self, **fields: object) -> None:
        ask = self.ask
        reply = Reply.of({"id": ask.id, "seq": self._seq, "speak": ask.speak, "node": ask.node, **fields})
        self._replies.send(self, reply)


class Replies:
    """Lists the open replies in our report, so that the director can end them if we die.

    While the broker is away, pieces are held until everyone has had time to come back.
    """

    def __init__(self, member: Member) -> None:
        self._member = member
        self._open: dict[str, ReplyStream] = {}
        # None while pieces go straight out.
        self._held: list[tuple[OpenAsk, Reply]] | None = None
        self._patience = member.loop.alarm(self._give_up)
        # Called when the askers have been told, or must assume, that no answer will come.
        self.when_given_up: list[Action] = []
        member.when_lost.append(self._hold)
        member.when_connected.append(self._patience.cancel)
        member.when_members_change.append(self._resume)

    def open(self, ask: OpenAsk) -> ReplyStream:
        return ReplyStream(self, ask)

    def send(self, stream: ReplyStream, reply: Reply) -> None:
        # The report goes first: an ask that was acknowledged but not on record would have nobody to end it.
        if not reply.final and reply.id not in self._open:
            self._open[reply.id] = stream
            self._report()
        if self._held is None:
            self._member.write(topics.REPLY, reply.encode())
        else:
            self._held.append((stream.ask, reply))

    def release(self, stream: ReplyStream) -> None:
        if self._open.pop(stream.ask.id, None):
            self._report()

    def _report(self) -> None:
        """A reply whose end is held is still open for everyone else."""
        ended = [ask for ask, reply in self._held or () if reply.final]
        asks = [*ended, *(stream.ask for stream in self._open.values())]
        self._member.update(asks=tuple(asks[: limits.SOURCES]))

    def _hold(self) -> None:
        """Each failed dial comes here too. Nobody waits for what begins during an outage."""
        if self._held is None and self._open:
            self._held = []
        if self._held is not None:
            self._patience.no_later_than(monotonic() + self._member.timing.outage)

    def _resume(self) -> None:
        if self._held is None or not self._member.is_ready:
            return
        # If only our own connection was lost, the director took us for dead, and has told the askers.
        ended = self._member.roster.given_up()
        for _, reply in self._held:
            if reply.id not in ended:
                self._member.write(topics.REPLY, reply.encode())
        self._held = None
        self._abandon([stream for ask_id, stream in self._open.items() if ask_id in ended])

    def _give_up(self) -> None:
        self._held = None
        self._abandon(list(self._open.values()))

    def _abandon(self, streams: list[ReplyStream]) -> None:
        """Newest first, so that none gets to start."""
        for stream in reversed(streams):
            stream.abandon()
        self._report()
        for action in self.when_given_up if streams else ():
            action()
