"""Turns `cmd/show` into what the page puts on its stage."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from embody_mqtt.errors import PayloadError
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.commands import Show

_Piece = TypeVar("_Piece")
# One text at a time, so that the limits bound the whole process.
_rendering = threading.Lock()


def render(markdown: str) -> str:
    """Raises PayloadError."""
    # Loaded on first use, so that the face is up sooner.
    from embody_mqtt.relay.markdown import html_of

    with _rendering:
        return html_of(markdown)


def _html_of(show: Show) -> str | None:
    """None for what is shown as it is. Raises PayloadError."""
    # Rendering megabytes would starve the thread that keeps the face true.
    if show.hide or show.format != "markdown" or len(show.content) > limits.MESSAGE_BYTES:
        return None
    return render(show.content)


def check(show: Show) -> None:
    """Raises PayloadError for Markdown past a limit."""
    _html_of(show)


def staged(show: Show, refuse: Callable[[PayloadError], object] = lambda _: None) -> dict[str, str] | None:
    """Markdown that is not rendered is shown as text, so that no word is lost."""
    if show.hide:
        return None
    content = {"title": show.title, "content": show.content, "format": show.format}
    if show.format != "markdown":
        return content
    try:
        html = _html_of(show)
    except PayloadError as error:
        refuse(error)
        html = None
    return content | ({"format": "text"} if html is None else {"html": html})


def put_on_stage(by_room: dict[str | None, _Piece], room: str | None, piece: _Piece) -> None:
    """The newest comes last. What is for every room, under None, replaces all that came before."""
    if room is None:
        by_room.clear()
    by_room.pop(room, None)
    by_room[room] = piece
    for oldest in [each for each in by_room if each][: -limits.MEMBERS]:
        del by_room[oldest]


class Stage:
    """Renders on a thread of its own, and skips whatever was replaced while it waited."""

    def __init__(
        self,
        deliver: Callable[[dict[str, str] | None, str | None], object],
        refuse: Callable[[PayloadError], object] = lambda _: None,
    ) -> None:
        self._deliver, self._refuse = deliver, refuse
        # By room, in the order in which they came.
        self._waiting: dict[str | None, Show] = {}
        self._lock = threading.Lock()
        self._worker = ThreadPoolExecutor(1, "embody-stage")

    def show(self, command: Show) -> None:
        with self._lock:
            if not self._waiting:
                self._worker.submit(self._render)
            put_on_stage(self._waiting, command.room, command)

    def _render(self) -> None:
        with self._lock:
            command = self._waiting.pop(next(iter(self._waiting)))
            if self._waiting:
                self._worker.submit(self._render)
        self._deliver(staged(command, self._refuse), command.room)
