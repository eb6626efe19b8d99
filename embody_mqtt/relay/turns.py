"""Gives the history to the faces: each turn with its answer as safe HTML."""

import threading
from contextlib import suppress
from html import escape
from time import thread_time
from typing import Self

from embody_mqtt.conversation.history.recorder import Recorder
from embody_mqtt.conversation.history.turn import Turn
from embody_mqtt.errors import PayloadError
from embody_mqtt.relay.feed import Feed
from embody_mqtt.relay.stage import render

_PAUSE_SECONDS = 0.1
# Each event holds the whole answer, so a long one goes out less often, and the cost of a second is bounded.
_CHARACTERS_A_SECOND = 100_000
_REST_PER_WORK = 9
# The time spent on a short answer says little: the first one also loads the parser.
_SHORT_CHARACTERS = 2000


def _html_of(answer: str) -> str:
    """Markdown past a limit is shown as text, so that no word is lost."""
    with suppress(PayloadError):
        return render(answer) if answer else ""
    return f"<pre>{escape(answer)}</pre>"


class TurnFeed:
    """Renders on a thread of its own, and skips whatever was replaced while it waited."""

    def __init__(self, recorder: Recorder, feed: Feed) -> None:
        self._recorder, self._feed = recorder, feed
        self._waiting: dict[str, Turn] = {}
        self._clearings = 0
        self._is_closed = False
        self._changed = threading.Condition()
        # By turn: an answer, and its HTML.
        self._rendered: dict[str, tuple[str, str]] = {}
        self._thread = threading.Thread(target=self._run, name="embody-turns", daemon=True)
        recorder.on_turn, recorder.on_cleared = self.tell, self._on_cleared

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
        self._thread.join()

    def all(self) -> list[dict[str, object]]:
        return [self._served(turn) for turn in self._recorder.turns()]

    def tell(self, turn: Turn) -> None:
        with self._changed:
            waiting = self._waiting.get(turn.id)
            if not waiting or waiting.rev < turn.rev:
                self._waiting[turn.id] = turn
            if not waiting or not turn.is_open:
                self._changed.notify()

    def _on_cleared(self) -> None:
        with self._changed:
            self._waiting.clear()
            self._rendered.clear()
            self._clearings += 1
            self._feed.tell({"cleared": True}, "history")

    def _served(self, turn: Turn) -> dict[str, object]:
        turn = turn.written()
        answer, html = self._rendered.get(turn.id, ("", ""))
        if answer != turn.answer:
            html = _html_of(turn.answer)
            with self._changed:
                self._rendered[turn.id] = turn.answer, html
                if len(self._rendered) > 2 * self._recorder.limit:
                    del self._rendered[next(iter(self._rendered))]
        return turn.model_dump(mode="json") | {"html": html, "in_doubt": turn.is_in_doubt}

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._is_closed)
                if self._is_closed:
                    return
                turns, clearings = list(self._waiting.values()), self._clearings
                self._waiting.clear()
            began = thread_time()
            # A face that connects later fetches the history.
            served = [self._served(turn) for turn in turns] if self._feed.has_viewers else []
            growing = sum(len(turn.answer) for turn in turns if turn.is_open)
            work = thread_time() - began if growing > _SHORT_CHARACTERS else 0
            with self._changed:
                for each in served if clearings == self._clearings else ():
                    self._feed.tell(each, "turn")
                pause = max(_PAUSE_SECONDS, growing / _CHARACTERS_A_SECOND, work * _REST_PER_WORK)
                self._changed.wait_for(lambda: self._is_closed, _PAUSE_SECONDS)
                self._changed.wait_for(self._has_an_end, pause - _PAUSE_SECONDS)

    def _has_an_end(self) -> bool:
        return self._is_closed or any(not turn.is_open for turn in self._waiting.values())
