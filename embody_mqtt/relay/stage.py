"""Turns `cmd/show` into what the page puts on its stage."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from embody_mqtt.protocol import limits
from embody_mqtt.protocol.commands import Show


def _html_of(markdown: str) -> str:
    """An image must bring its own bytes. A link stays text: a kiosk that follows one has no way back."""
    # Loaded on first use, so that the face is up sooner.
    from markdown_it import MarkdownIt

    class Closed(MarkdownIt):
        def validateLink(self, url: str) -> bool:  # noqa: N802
            return url.startswith("data:image/") and super().validateLink(url)

    return str(Closed("js-default").disable("link").render(markdown))


def staged(show: Show) -> dict[str, str] | None:
    if show.hide:
        return None
    content = {"title": show.title, "content": show.content, "format": show.format}
    if show.format != "markdown":
        return content
    # Rendering megabytes would starve the thread that keeps the face true.
    if len(show.content) > limits.MESSAGE_BYTES:
        return content | {"format": "text"}
    return content | {"html": _html_of(show.content)}


class Stage:
    """Renders on a thread of its own, and skips whatever was replaced while it waited."""

    def __init__(self, deliver: Callable[[dict[str, str] | None], object]) -> None:
        self._deliver = deliver
        self._newest: deque[Show] = deque(maxlen=1)
        self._lock = threading.Lock()
        self._worker = ThreadPoolExecutor(1, "embody-stage")

    def show(self, command: Show) -> None:
        with self._lock:
            if not self._newest:
                self._worker.submit(self._render)
            self._newest.append(command)

    def _render(self) -> None:
        with self._lock:
            command = self._newest.pop()
        self._deliver(staged(command))
