"""One ask, as a stream of what a terminal has to show."""

import threading
from collections.abc import Generator
from queue import SimpleQueue

from embody_mqtt.bus.asking import Asker
from embody_mqtt.bus.client import Client
from embody_mqtt.protocol.commands import Ask
from embody_mqtt.protocol.messages import Reply, Snapshot

# None: the persona is lost.
News = Reply | Snapshot | None


class Turns:
    def __init__(self, client: Client) -> None:
        self.snapshot: Snapshot | None = None
        self._news: SimpleQueue[News | Exception] | None = None
        self._asker = Asker(client)
        client.follow(self._on_snapshot)

    def take(self, ask: Ask) -> Generator[News, None, None]:
        """Up to the final reply. Raises AskError and BrokerError."""
        news = self._news = SimpleQueue()
        news.put(self.snapshot)
        threading.Thread(target=self._ask, args=(ask, news), daemon=True).start()
        try:
            while True:
                if isinstance(item := news.get(), Exception):
                    raise item
                yield item
                if isinstance(item, Reply) and item.final:
                    return
        finally:
            self._news = None

    def _ask(self, ask: Ask, news: SimpleQueue[News | Exception]) -> None:
        try:
            for reply in self._asker.ask(ask):
                news.put(reply)
        except Exception as error:
            news.put(error)

    def _on_snapshot(self, snapshot: Snapshot | None) -> None:
        self.snapshot = snapshot
        if news := self._news:
            news.put(snapshot)
