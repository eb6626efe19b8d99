"""Makes turns of the asks, replies and notes on the bus. It does no I/O, and is given the time."""

from collections.abc import Callable
from dataclasses import dataclass
from difflib import SequenceMatcher

from embody_mqtt.bus.asking import ACKNOWLEDGE_SECONDS
from embody_mqtt.conversation.history.book import Book
from embody_mqtt.conversation.history.turn import CUT_OFF, LOST, UNTAKEN, Turn, TurnState
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.aside import AnyReply
from embody_mqtt.protocol.commands import Ask, Hear, Stop
from embody_mqtt.protocol.messages import KeptAnswer
from embody_mqtt.protocol.node import Dropped, TurnNote
from embody_mqtt.protocol.wire import fresh_id
from embody_mqtt.speech.transcript import letters_of

# Stands where pieces of an answer were missed.
GAP = " […] "
# Longer than a slow step of the route, and than an agent holds its answer for a broker that is away.
SILENT_SECONDS = 20
_HALF_SECONDS = 60
_HALF_LETTERS = 200
_HALF_LIKENESS = 0.6


@dataclass
class _Progress:
    """Of an open turn."""

    deadline: float
    # That of the last piece. None until an agent has taken the ask.
    seq: int | None = None
    # An ask with no id, whose reply will have one of the agent's making.
    nameless: Ask | None = None


class Scribe:
    """`now` is a monotonic clock, and `date` gives Unix seconds."""

    def __init__(
        self,
        book: Book,
        room_of: Callable[[str | None], str | None],
        now: Callable[[], float],
        date: Callable[[], float],
    ) -> None:
        self._book, self._room_of, self._now, self._date = book, room_of, now, date
        self._open: dict[str, _Progress] = {}
        # By node: its last transcript, and the spoken turn that was last stopped by its id. Each with when.
        self._heard: dict[str | None, tuple[str, float]] = {}
        self._withdrawn: dict[str | None, tuple[str, float]] = {}

    def hear(self, node: str, text: str) -> None:
        """It makes no turn. It only tells that the next one of this node was spoken."""
        _note_down(self._heard, node, (text, self._now()))

    def ask(self, ask: Ask) -> None:
        if ask.id and self._book.knows(ask.id):
            if (turn := self._book.find(ask.id)) and ask.node and not turn.node:
                self._book.change(turn, node=ask.node, room=self._room_of(ask.node))
            return
        is_hear = isinstance(ask, Hear)
        for progress in self._open.values() if not ask.id and not is_hear else ():
            # The route hands a `hear` on as an ask.
            if isinstance(progress.nameless, Hear) and dict(progress.nameless) == dict(ask):
                progress.nameless = ask
                return
        heard = self._take_heard(ask.node, ask.text)
        turn = self._begin(ask.id or fresh_id(), ask.node, heard or ask.text, is_spoken=bool(heard))
        patience = SILENT_SECONDS if is_hear else ACKNOWLEDGE_SECONDS
        self._open[turn.id] = _Progress(self._now() + patience, nameless=None if ask.id else ask)

    def reply(self, reply: AnyReply) -> None:
        turn = self._turn_of(reply)
        if not turn or not _may_go_on(turn):
            return
        progress = self._open.setdefault(turn.id, _Progress(0))
        last = progress.seq or 0
        if 0 < reply.seq <= last and not reply.final:
            return
        progress.seq, progress.deadline = max(last, reply.seq), self._now() + SILENT_SECONDS
        has_gap = reply.seq > last + 1 and not reply.error and not reply.stopped
        answer = _fullest(turn.answer + GAP * has_gap + reply.text, reply.kept)
        if len(answer) > limits.REPLY_CHARACTERS:
            answer = answer[: limits.REPLY_CHARACTERS] + GAP
        if reply.final:
            del self._open[turn.id]
            state = _ending(reply.error, is_stopped=reply.stopped)
        else:
            state = TurnState.ANSWERING if answer or turn.state is TurnState.ANSWERING else TurnState.WAITING
        self._book.change(turn, answer=answer, state=state, error=reply.error, reason=None)

    def recover(self, ask_id: str, kept: KeptAnswer) -> None:
        """The broker still has an answer whose end we missed."""
        turn = self._book.find(ask_id)
        if turn and _may_go_on(turn):
            self._open.pop(turn.id, None)
            is_stopped = kept.error == "stopped"
            error = None if is_stopped else kept.error
            answer = _fullest(max(kept.text, turn.answer, key=len) + GAP * bool(kept.text), kept.text)
            self._book.change(turn, answer=answer, state=_ending(error, is_stopped=is_stopped), error=error)

    def note(self, node: str, note: TurnNote) -> None:
        half = self._book.find(note.replaces or "")
        # A half that has used a tool has run, and stays a turn of its own.
        if note.id and half and not half.tools:
            self._replace(half, note.id)
        note_id = note.id or fresh_id()
        if not self._book.knows(note_id):
            if not note.text and not note.dropped:
                return
            self._heard.pop(node, None)
            is_spoken = bool(note.timings or note.dropped)
            turn_id = self._begin(note_id, node, note.text, is_spoken=is_spoken, dropped=note.dropped).id
            self._open[turn_id] = _Progress(self._now() + SILENT_SECONDS)
        if turn := self._book.find(note_id):
            fields = {"text": note.text or turn.text, "timings": turn.timings | note.timings}
            turn = self._book.change(turn, spoken=turn.spoken or bool(note.timings), **fields)
            if note.dropped and not turn.answer:
                error = turn.error or (UNTAKEN if note.dropped == Dropped.NO_AGENT else None)
                self._open.pop(turn.id, None)
                self._book.change(turn, state=TurnState.DROPPED, reason=note.dropped, error=error)

    def stop(self, stop: Stop) -> None:
        if stop.id and (turn := self._book.find(stop.id)) and turn.spoken:
            _note_down(self._withdrawn, turn.node, (stop.id, self._now()))

    def held(self, ask_id: str, *, is_running: bool) -> Turn | None:
        """An agent reports that it has this ask."""
        turn = self._book.find(ask_id)
        if not turn or not _may_go_on(turn):
            return None
        progress = self._open.setdefault(turn.id, _Progress(0))
        progress.seq, progress.deadline = progress.seq or 0, self._now() + SILENT_SECONDS
        state = TurnState.ANSWERING if is_running or turn.answer else TurnState.WAITING
        return self._book.change(turn, state=state, error=None)

    def running(self) -> list[Turn]:
        """The turns that agents are on, or else the one that is about to begin."""
        turns = [turn for turn_id in self._open if (turn := self._book.get(turn_id)) and turn.is_open]
        return [turn for turn in turns if turn.state is TurnState.ANSWERING] or turns[:1]

    def end_overdue(self) -> None:
        """For when the word of a turn's end is lost, too. A later piece takes it up again."""
        for turn_id, progress in list(self._open.items()):
            if progress.deadline <= self._now():
                del self._open[turn_id]
                if (turn := self._book.get(turn_id)) and turn.is_open:
                    error = UNTAKEN if progress.seq is None else LOST
                    self._book.change(turn, state=TurnState.FAILED, error=error)

    def _turn_of(self, reply: AnyReply) -> Turn | None:
        if self._book.knows(reply.id):
            return self._book.find(reply.id)
        for turn_id, progress in self._open.items():
            ask = progress.nameless
            if ask and ask.node == reply.node and (isinstance(ask, Hear) or not reply.aside):
                progress.nameless = None
                self._book.link(reply.id, turn_id)
                return self._book.get(turn_id)
        heard = self._take_heard(reply.node) if reply.aside else ""
        if heard or reply.text or reply.error:
            return self._begin(reply.id, reply.node, heard, is_spoken=bool(heard))
        return None

    def _begin(
        self, turn_id: str, node: str | None, text: str, *, is_spoken: bool, dropped: str | None = None
    ) -> Turn:
        # The note that names the half comes after the ask, and a room of the first release sends none.
        half_id, when = self._withdrawn.pop(node, ("", 0)) if is_spoken and not dropped else ("", 0)
        half = self._book.find(half_id)
        if half and not half.tools and self._now() < when + _HALF_SECONDS and _goes_on(half.text, text):
            return self._book.change(self._take_over(half, turn_id), text=text)
        state = TurnState.DROPPED if dropped else TurnState.WAITING
        room, at = self._room_of(node), self._date()
        return self._book.add(
            Turn(
                id=turn_id,
                at=at,
                node=node,
                room=room,
                spoken=is_spoken,
                text=text,
                state=state,
                reason=dropped,
            )
        )

    def _replace(self, half: Turn, whole_id: str) -> None:
        whole = self._book.find(whole_id)
        if not self._book.knows(whole_id):
            self._take_over(half, whole_id)
        elif whole and whole.id != half.id:
            # Readers already have both.
            self._book.change(half, state=TurnState.DROPPED, reason=Dropped.WENT_ON, answer="", error=None)

    def _take_over(self, half: Turn, whole_id: str) -> Turn:
        """The whole sentence goes on in the half's place, and what still comes for the half is ignored."""
        self._withdrawn.pop(half.node, None)
        self._book.relink(half.id, whole_id)
        self._open[half.id] = _Progress(self._now() + SILENT_SECONDS)
        return self._book.change(
            half, state=TurnState.WAITING, answer="", error=None, reason=None, timings={}
        )

    def _take_heard(self, node: str | None, asked: str | None = None) -> str:
        """A room may add a hint for the agent to the words that it heard."""
        text, when = self._heard.get(node, ("", 0))
        if self._now() > when + SILENT_SECONDS or (asked is not None and not asked.startswith(text.strip())):
            return ""
        self._heard.pop(node, None)
        return text.strip()


def _note_down(
    by_node: dict[str | None, tuple[str, float]], node: str | None, what: tuple[str, float]
) -> None:
    by_node[node] = what
    if len(by_node) > limits.MEMBERS:
        del by_node[next(iter(by_node))]


def _may_go_on(turn: Turn) -> bool:
    """These failures are only presumed."""
    return turn.is_open or turn.error in (CUT_OFF, LOST, UNTAKEN)


def _ending(error: str | None, *, is_stopped: bool) -> TurnState:
    return TurnState.STOPPED if is_stopped else TurnState.FAILED if error else TurnState.DONE


def _fullest(pieced: str, kept: str | None) -> str:
    """`kept` has no gap, but only the start of a long answer."""
    return kept if kept and len(kept.encode()) < limits.TEXT_BYTES - 4 else pieced


def _goes_on(half: str, whole: str) -> bool:
    """The whole was transcribed anew, so it may spell its start differently."""
    start = letters_of(half[:_HALF_LETTERS])
    likeness = SequenceMatcher(
        None, start, letters_of(whole[: 2 * _HALF_LETTERS])[: len(start)], autojunk=False
    )
    return likeness.ratio() >= _HALF_LIKENESS
