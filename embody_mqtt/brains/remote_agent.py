"""What the agents at `brain.base_url` share: the address, the key, and a turn that a stop cancels."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from importlib.util import find_spec
from queue import SimpleQueue
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

from embody_mqtt.agent.refusals import cause_in, parsed, safe_to_show
from embody_mqtt.brains.brain import Brain, Request
from embody_mqtt.config import Config
from embody_mqtt.errors import BrainError

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")

# An agent that asks again after each denial would otherwise go round until the time limit.
MOST_PAUSES = 20
_POLL_SECONDS = 0.05
_CONNECT_SECONDS = 10


class Turn:
    """A request, as a coroutine uses it."""

    def __init__(self, request: Request, write: Callable[[str], None]) -> None:
        self.request, self._write = request, write
        self.has_spoken = False
        self._source: object = None

    def say(self, text: str, source: object) -> None:
        """Text from another message or artifact begins a paragraph."""
        if text:
            self._write("\n\n" + text if self.has_spoken and source != self._source else text)
            self.has_spoken, self._source = True, source

    async def ask(self, call_id: str, text: str, choices: list[str]) -> str:
        """Empty where nobody answers."""
        return await self._wait(lambda hear: self.request.progress.ask_question(call_id, text, choices, hear))

    async def approve(self, call_id: str, command: str) -> bool:
        return await self._wait(lambda decide: self.request.progress.ask_approval(call_id, command, decide))

    async def _wait(self, ask: Callable[[Callable[[T], object]], None]) -> T:
        answer: Future[T] = Future()
        # A running future cannot be cancelled, so a late answer does not raise on the member's thread.
        answer.set_running_or_notify_cancel()
        ask(answer.set_result)
        given = await asyncio.wrap_future(answer)
        if self.request.stopped.is_set():
            raise asyncio.CancelledError
        return given


class RemoteAgent(Brain):
    """Each turn has an event loop of its own, where a stop can break any wait. The extra has its name."""

    takes_images = True
    libraries: tuple[str, ...] = ()

    def __init__(self, name: str, config: Config) -> None:
        settings = config.brain
        self._name, self._url = name, (settings.base_url or "").strip()
        self._key = settings.api_key.get_secret_value().strip() if settings.api_key else ""
        self._settings = settings
        self._wants_new_conversation = True

    def check(self) -> None:
        if not all(map(find_spec, self.libraries)):
            raise BrainError(f"the {self._name} brain is not installed; install the extra `{self._name}`")
        if not self._url:
            raise BrainError(f"the {self._name} brain has no address; set brain.base_url")
        if not _is_web_address(self._url):
            raise BrainError("brain.base_url must be an address such as http://localhost:8000")
        if not (self._key.isascii() and self._key.isprintable()):
            raise BrainError("brain.api_key has a character that HTTP cannot carry")

    def forget(self) -> None:
        self._wants_new_conversation = True

    def answer(self, request: Request) -> Iterator[str]:
        if self._wants_new_conversation:
            self._wants_new_conversation = False
            self._begin_conversation(request)
        words: SimpleQueue[str | Exception | None] = SimpleQueue()
        unread = threading.Event()

        def run() -> None:
            try:
                asyncio.run(self._until_stopped(Turn(request, words.put), unread))
            except Exception as error:
                words.put(error)
            finally:
                words.put(None)

        thread = threading.Thread(target=run, name=f"embody-{self._name}", daemon=True)
        thread.start()
        try:
            for each in iter(words.get, None):
                if isinstance(each, Exception):
                    raise each
                yield each
        finally:
            # The next turn must not begin while this one is being cancelled.
            unread.set()
            thread.join()

    def _begin_conversation(self, request: Request) -> None:
        raise NotImplementedError

    async def _take_turn(self, turn: Turn, http: "httpx.AsyncClient") -> None:
        raise NotImplementedError

    async def _until_stopped(self, turn: Turn, unread: threading.Event) -> None:
        import httpx

        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        # The runner keeps the time, and stops the turn.
        timeout = httpx.Timeout(None, connect=_CONNECT_SECONDS)
        async with httpx.AsyncClient(headers=headers, timeout=timeout) as http:
            taking = asyncio.ensure_future(self._take_turn(turn, http))
            while not (taking.done() or turn.request.stopped.is_set() or unread.is_set()):
                await asyncio.wait([taking], timeout=_POLL_SECONDS)
            taking.cancel()
            try:
                with suppress(asyncio.CancelledError):
                    await taking
            except (httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError):
                raise self._error("dropped the connection") from None
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                cause = f"cannot be reached ({type(error).__name__}); see brain.base_url"
                raise self._error(cause) from None

    def _error(self, what: str, quote: str = "") -> BrainError:
        shown = safe_to_show(quote, self._key)
        return BrainError(f"the {self._name} agent {what}" + (f" ({shown})" if shown else ""))

    def _refusal(self, status: int, body: str = "") -> BrainError:
        hint = ""
        if status in (401, 403):
            hint = "; see brain.api_key"
        elif status < 400 or status in (404, 405):
            hint = "; see brain.base_url"
        return self._error(f"answered {status}{hint}", cause_in(parsed(body), status))


def _is_web_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
