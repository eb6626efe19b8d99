"""Which connections the relay keeps. A newcomer always gets a seat, at the cost of its own kind alone."""

import threading
from collections import Counter
from enum import Enum, auto
from typing import Protocol


class Kind(Enum):
    # It has not shown that it may control: it is new, silent, refused or view-only.
    GUEST = auto()
    OWNER = auto()
    # The feed limits these, so none is put out.
    STREAM = auto()


class Client(Protocol):
    @property
    def address(self) -> str: ...

    def hang_up(self) -> None: ...


class Seats:
    def __init__(self, for_each_kind: int) -> None:
        self._limit = for_each_kind
        # In the order of their last requests.
        self._taken: dict[Client, Kind] = {}
        self._lock = threading.Lock()

    def add(self, client: Client) -> None:
        with self._lock:
            self._seat(client, Kind.GUEST)

    def move(self, client: Client, kind: Kind) -> None:
        """Also makes it the last of its kind to be put out."""
        with self._lock:
            if self._taken.pop(client, None):
                self._seat(client, kind)

    def remove(self, client: Client) -> None:
        """After this, nobody hangs up on it, so its descriptor may be closed and used again."""
        with self._lock:
            self._taken.pop(client, None)

    def free_one(self) -> None:
        with self._lock:
            if clients := self._all(Kind.GUEST) or self._all(Kind.OWNER):
                self._put_out_one(clients)

    def clear(self) -> None:
        with self._lock:
            while self._taken:
                self._taken.popitem()[0].hang_up()

    def _all(self, kind: Kind) -> list[Client]:
        return [client for client, its_kind in self._taken.items() if its_kind is kind]

    def _seat(self, client: Client, kind: Kind) -> None:
        if kind is not Kind.STREAM and len(others := self._all(kind)) >= self._limit:
            self._put_out_one(others)
        self._taken[client] = kind

    def _put_out_one(self, clients: list[Client]) -> None:
        """The stalest of the machine that holds the most, so that a flood from one pushes out no other."""
        held = Counter(client.address for client in clients)
        client = max(clients, key=lambda each: held[each.address])
        del self._taken[client]
        client.hang_up()
