"""An agent's answers on the `reply` topic. For the member's own thread."""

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
    """Lists the open replies in our report, so that the director can end them if we die."""

    def __init__(self, member: Member) -> None:
        self._member = member
        self._open: dict[str, ReplyStream] = {}
        member.when_lost.append(self._abandon_all)

    def open(self, ask: OpenAsk) -> ReplyStream:
        return ReplyStream(self, ask)

    def send(self, stream: ReplyStream, reply: Reply) -> None:
        # The report goes first: an ask that was acknowledged but not on record would have nobody to end it.
        if not reply.final and reply.id not in self._open:
            self._open[reply.id] = stream
            self._report()
        self._member.write(topics.REPLY, reply.encode())

    def release(self, stream: ReplyStream) -> None:
        if self._open.pop(stream.ask.id, None):
            self._report()

    def _report(self) -> None:
        self._member.update(asks=tuple(stream.ask for stream in self._open.values()))

    def _abandon_all(self) -> None:
        """The director takes us for dead, and tells the askers. Newest first, so that none gets to start."""
        for stream in reversed(list(self._open.values())):
            stream.abandon()
