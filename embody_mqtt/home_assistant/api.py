"""Home Assistant's WebSocket API. Hermes may lack the library, so the plugin's bundle leaves this out."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import count
from typing import Any

from pydantic import SecretStr
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidStatus, WebSocketException

from embody_mqtt.errors import EmbodyError

_OPEN_SECONDS = 5
_PING_SECONDS = 10
# The states of a large house come to some megabytes.
_LARGEST_ANSWER = 64 * 2**20
# At DEBUG the library logs what it sends, and with that the token.
_library_log = logging.getLogger(f"{__name__}.websockets")
_library_log.setLevel(logging.INFO)


class HomeAssistantError(EmbodyError):
    """Home Assistant cannot be reached, or it refused a request."""


class TokenError(HomeAssistantError):
    """Home Assistant refused the token."""


class Api:
    """One logged-in connection, for one event loop. Requests may overlap."""

    def __init__(self, connection: ClientConnection, version: str) -> None:
        self._connection, self.version = connection, version
        self._ids = count(1)
        self._waiting: dict[int, asyncio.Future[dict[str, Any]]] = {}
        # It ends with the connection.
        self.reading = asyncio.create_task(self._read())

    async def send(self, kind: str, **fields: object) -> asyncio.Future[dict[str, Any]]:
        """Returns what `result_of` waits for."""
        if self.reading.done():
            raise HomeAssistantError("the connection to Home Assistant was lost")
        number = next(self._ids)
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        # The reader sees a broken connection too, and tells all who wait.
        with suppress(WebSocketException, OSError):
            await self._connection.send(json.dumps({"id": number, "type": kind, **fields}))
        return answer

    async def ask(self, kind: str, **fields: object) -> Any:
        return await result_of(await self.send(kind, **fields))

    async def _read(self) -> None:
        try:
            with suppress(WebSocketException, ValueError, TypeError, KeyError):
                async for text in self._connection:
                    message = json.loads(text)
                    if (answer := self._waiting.pop(message["id"], None)) and not answer.done():
                        answer.set_result(message)
        finally:
            for answer in self._waiting.values():
                if not answer.done():
                    answer.set_result({})


async def result_of(answer: asyncio.Future[dict[str, Any]]) -> Any:
    if not (message := await answer):
        raise HomeAssistantError("the connection to Home Assistant was lost")
    if not message.get("success"):
        raise HomeAssistantError("Home Assistant refused a request; its log says why")
    return message.get("result")


class _ConnectWithoutRedirects(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """The token is for the configured address only."""
        return exc


@asynccontextmanager
async def open_api(url: str, token: SecretStr) -> AsyncIterator[Api]:
    """No error quotes the address or the server, since either could hold a secret."""
    connection = None
    try:
        try:
            async with asyncio.timeout(_OPEN_SECONDS):
                connection = await _ConnectWithoutRedirects(
                    f"ws{url[len('http') :]}/api/websocket",
                    proxy=None,
                    ping_interval=_PING_SECONDS,
                    ping_timeout=_PING_SECONDS,
                    close_timeout=1,
                    max_size=_LARGEST_ANSWER,
                    logger=_library_log,
                )
                version = await _log_in(connection, token)
        except TimeoutError:
            raise HomeAssistantError(f"home_assistant.url gave no answer in {_OPEN_SECONDS} s") from None
        except OSError as error:
            raise HomeAssistantError(f"home_assistant.url cannot be reached: {error}") from None
        except InvalidStatus as error:
            status = error.response.status_code
            raise HomeAssistantError(f"home_assistant.url answers with HTTP status {status}") from None
        except (WebSocketException, ValueError, TypeError, KeyError):
            raise HomeAssistantError("home_assistant.url does not answer as Home Assistant does") from None
        yield Api(connection, version)
    finally:
        if connection:
            await connection.close()


async def _log_in(connection: ClientConnection, token: SecretStr) -> str:
    version = str(json.loads(await connection.recv())["ha_version"])
    await connection.send(json.dumps({"type": "auth", "access_token": token.get_secret_value().strip()}))
    if json.loads(await connection.recv())["type"] != "auth_ok":
        raise TokenError("Home Assistant refuses home_assistant.token")
    return version
