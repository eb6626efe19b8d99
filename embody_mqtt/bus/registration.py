"""Lets a handler leave with its owner."""

from collections.abc import Callable
from typing import Self


class Registration:
    """What registering a handler returns. An owner that ends before the connection does enters it, in a
    `with` or on its `ExitStack`. Left alone, the handler lasts as long as the connection.
    """

    def __init__(self, remove: Callable[[], object]) -> None:
        self._remove: Callable[[], object] | None = remove

    def remove(self) -> None:
        """From any thread. A call that has begun on the connection's thread may still finish."""
        remove, self._remove = self._remove, None
        if remove:
            remove()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()
