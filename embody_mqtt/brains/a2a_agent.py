"""An agent that speaks A2A. A conversation is a context, and each ask is a task in it."""

import asyncio
import logging
from base64 import b64decode
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING, cast
from uuid import uuid4

from embody_mqtt.brains.brain import Request
from embody_mqtt.brains.remote_agent import MOST_PAUSES, RemoteAgent, Turn

if TYPE_CHECKING:
    import httpx
    from a2a.client import Client
    from a2a.types import Part

    from embody_mqtt.brains.a2a_task import FollowedTask

log = logging.getLogger(__name__)

_BINDINGS = ["JSONRPC", "HTTP+JSON"]
_CARD_PATH = "/.well-known/agent-card.json"
_POLL_SECONDS = 0.25
# For the task to get an id, and again for the agent to confirm.
_CANCEL_SECONDS = 3


class A2aAgent(RemoteAgent):
    libraries = ("a2a",)

    def _begin_conversation(self, _request: Request) -> None:
        # The agent names the context. `_told` is the whereabouts that it has been given there.
        self._context_id = self._told = ""

    async def _take_turn(self, turn: Turn, http: "httpx.AsyncClient") -> None:
        import httpx
        from a2a.utils.errors import A2AError
        from google.protobuf.json_format import ParseError

        from embody_mqtt.brains.a2a_task import FollowedTask

        try:
            client, task = await self._connect(http), FollowedTask(turn)
            talking = asyncio.ensure_future(self._talk(client, task, turn))
            try:
                await asyncio.shield(talking)
            finally:
                winding_up = asyncio.ensure_future(self._wind_up(client, task, talking, turn.request))
                try:
                    await asyncio.shield(winding_up)
                finally:
                    # The stop may come only now, and must not keep the cancel from the agent.
                    await winding_up
        except A2AError as error:
            cause = error.__cause__
            if isinstance(cause, httpx.HTTPStatusError):
                raise self._refusal(cause.response.status_code, cause.response.text) from None
            if isinstance(cause, httpx.HTTPError):
                raise cause from None
            # It may have lost the context. The next ask opens another, and tells it the past.
            self._begin_conversation(turn.request)
            raise self._error("refused", str(error)) from None
        except (ParseError, ValueError):
            raise self._error("sent an answer that breaks the protocol") from None

    async def _connect(self, http: "httpx.AsyncClient") -> "Client":
        """The card is read for each ask, since the agent may have been restarted with another."""
        import httpx
        from a2a.client import ClientConfig, ClientFactory
        from a2a.client.card_resolver import parse_agent_card
        from google.protobuf.json_format import ParseError

        address = httpx.URL(self._url)
        if not address.path.endswith(".json"):
            address = address.copy_with(path=address.path.rstrip("/") + _CARD_PATH)
        if address.userinfo:
            http.auth = address.username, address.password
        response = await http.get(address)
        if not response.is_success:
            raise self._refusal(response.status_code, response.text)
        try:
            card = parse_agent_card(response.json())
        except (ParseError, ValueError, TypeError, AttributeError):
            raise self._error("has no agent card there; see brain.base_url") from None
        usable = [each for each in card.supported_interfaces if each.protocol_binding in _BINDINGS]
        if not usable:
            raise self._error(f"offers neither {' nor '.join(_BINDINGS)} in its card")
        # Only the user says where the household's words and the key go. A card also often names the
        # address that its agent listens on, such as 0.0.0.0, which is of no use on another machine.
        for each in usable:
            each.url = str(address.copy_with(userinfo=b"", raw_path=httpx.URL(each.url).raw_path))
        # With polling, a task that does not stream has an id at once, so that it can be cancelled.
        config = ClientConfig(httpx_client=http, supported_protocol_bindings=_BINDINGS, polling=True)
        return ClientFactory(config).create(card)

    async def _talk(self, client: "Client", task: "FollowedTask", turn: Turn) -> None:
        from a2a.types import Part, TaskState

        from embody_mqtt.brains.a2a_task import text_of

        parts = self._opening(turn.request)
        for _ in range(MOST_PAUSES):
            await self._send(client, task, parts)
            text = text_of(task.status.message.parts)
            match task.status.state:
                case TaskState.TASK_STATE_COMPLETED:
                    return
                case TaskState.TASK_STATE_INPUT_REQUIRED:
                    if not (words := await turn.ask(task.id, text or "The agent needs an answer.", [])):
                        raise self._error("got no answer to its question")
                    parts = [Part(text=words)]
                    task.resume()
                case TaskState.TASK_STATE_AUTH_REQUIRED:
                    raise self._error("needs a login that a body cannot give", text)
                case TaskState.TASK_STATE_REJECTED:
                    raise self._error("declined", text)
                case TaskState.TASK_STATE_CANCELED:
                    raise self._error("cancelled the task", text)
                case _:
                    raise self._error("failed", text)
        raise self._error(f"asked for input {MOST_PAUSES} times in one turn")

    def _opening(self, request: Request) -> list["Part"]:
        from a2a.types import Part

        text = request.as_prose if self._context_id else request.with_history
        # The agent keeps all that it is sent, so only a change is told.
        if request.whereabouts != self._told:
            text = request.with_whereabouts(text)
        files = [
            Part(raw=b64decode(each.data), media_type=each.media_type, filename=each.name)
            for each in request.images
        ]
        return [Part(text=text), *files]

    async def _send(self, client: "Client", task: "FollowedTask", parts: list["Part"]) -> None:
        """Returns when the task has ended or paused."""
        from a2a.types import GetTaskRequest, Message, Role, SendMessageRequest

        message = Message(
            message_id=str(uuid4()),
            role=Role.ROLE_USER,
            parts=parts,
            task_id=task.id,
            context_id=task.context_id or self._context_id,
        )
        events = client.send_message(SendMessageRequest(message=message))
        async with aclosing(cast(AsyncGenerator[object], events)):
            async for event in events:
                task.apply(event)
                # An agent may keep the stream open while its task is paused.
                if not task.is_running:
                    return
        if not task.id:
            raise self._error("sent no answer")
        while task.is_running:
            await asyncio.sleep(_POLL_SECONDS)
            task.catch_up(await client.get_task(GetTaskRequest(id=task.id)))

    async def _wind_up(
        self, client: "Client", task: "FollowedTask", talking: asyncio.Future[None], request: Request
    ) -> None:
        """A task outlives its connection, so one that nobody follows any more must be cancelled."""
        from a2a.types import CancelTaskRequest

        with suppress(TimeoutError):
            async with asyncio.timeout(_CANCEL_SECONDS):
                while not (task.id or talking.done()):
                    await asyncio.wait([talking], timeout=_POLL_SECONDS)
        talking.cancel()
        await asyncio.gather(talking, return_exceptions=True)
        if task.context_id:
            self._context_id, self._told = task.context_id, request.whereabouts
        if task.id and task.is_open:
            try:
                await asyncio.wait_for(client.cancel_task(CancelTaskRequest(id=task.id)), _CANCEL_SECONDS)
            except Exception as error:
                # The turn's own outcome matters more.
                log.warning("the a2a agent did not cancel its task (%s)", type(error).__name__)
