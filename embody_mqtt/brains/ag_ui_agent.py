"""An agent that speaks AG-UI: a run is one POST, answered with a stream of events."""

from copy import deepcopy
from functools import cache
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter, ValidationError

from embody_mqtt.agent.refusals import parsed
from embody_mqtt.brains.ag_ui_interrupts import resume_entry
from embody_mqtt.brains.ag_ui_thread import Json, Run, Thread, new_id
from embody_mqtt.brains.brain import Request
from embody_mqtt.brains.remote_agent import MOST_PAUSES, RemoteAgent, Turn

if TYPE_CHECKING:
    import httpx

_REFUSAL_CHARACTERS = 64_000
# Other events are not even checked, so that an older or a newer agent may send any.
_USED = ("TEXT_MESSAGE_", "TOOL_CALL_", "MESSAGES_", "STATE_", "RUN_FINISHED", "RUN_ERROR")


@cache
def _events() -> TypeAdapter[Any]:
    from ag_ui.core import Event

    return TypeAdapter(Event)


def _content(request: Request) -> str | list[Json]:
    pictures = [
        {"type": "image", "source": {"type": "data", "value": each.data, "mimeType": each.media_type}}
        for each in request.images
    ]
    return [{"type": "text", "text": request.text}, *pictures] if pictures else request.text


class AgUiAgent(RemoteAgent):
    libraries = ("ag_ui", "jsonpatch")

    def _begin_conversation(self, request: Request) -> None:
        self._thread = Thread(messages=[{"id": new_id(), **dict(each)} for each in request.history])

    async def _take_turn(self, turn: Turn, http: "httpx.AsyncClient") -> None:
        # A copy, so that a turn that is stopped or fails leaves nothing half done.
        thread = deepcopy(self._thread)
        thread.messages.append({"id": new_id(), "role": "user", "content": _content(turn.request)})
        resume: list[Json] = []
        approved: list[str] = []
        for _ in range(MOST_PAUSES):
            interrupts = await self._run(http, thread, turn, resume, approved)
            if not interrupts:
                self._thread = thread.kept(self._settings.history)
                return
            # A thread with an open interrupt takes no new ask. If this turn ends early, another goes on.
            self._thread.id = new_id()
            resume = [await resume_entry(each, thread, turn) for each in interrupts]
            approved = [
                each.get("toolCallId", "")
                for each, entry in zip(interrupts, resume, strict=True)
                if entry.get("payload") in (True, {"approved": True})
            ]
        raise self._error(f"asked for input {MOST_PAUSES} times in one turn")

    async def _run(
        self, http: "httpx.AsyncClient", thread: Thread, turn: Turn, resume: list[Json], approved: list[str]
    ) -> list[Json]:
        """Returns the interrupts that it ended with. Closing the connection is how a run is cancelled."""
        from httpx_sse import aconnect_sse

        run, body = Run(thread, turn), _run_input(thread, turn.request, resume)
        async with aconnect_sse(http, "POST", self._url, json=body) as source:
            response = source.response
            if not response.is_success:
                text = await anext(response.aiter_text(_REFUSAL_CHARACTERS), "")
                raise self._refusal(response.status_code, text)
            if "text/event-stream" not in response.headers.get("Content-Type", ""):
                raise self._error("sent no event stream; see brain.base_url")
            run.resume_tools(approved)
            async for sent in source.aiter_sse():
                if not (event := self._event(sent.data)):
                    continue
                if event["type"] == "RUN_ERROR":
                    raise self._error("failed", event["message"])
                run.apply(event)
                if event["type"] == "RUN_FINISHED":
                    outcome = event.get("outcome", {})
                    if outcome.get("type") == "cancelled":
                        raise self._error("cancelled the run")
                    return list(outcome.get("interrupts", ()))
        raise self._error("ended its stream before the run had finished")

    def _event(self, data: str) -> Json | None:
        from ag_ui.core import EventType

        found = parsed(data)
        kind = str(found.get("type")) if isinstance(found, dict) else ""
        if not kind.startswith(_USED) or kind not in EventType.__members__:
            return None
        try:
            event: Json = (
                _events().validate_python(found).model_dump(mode="json", by_alias=True, exclude_none=True)
            )
        except ValidationError:
            raise self._error(f"sent a {kind} event that breaks the protocol") from None
        # A null in the state is a value, and must stay.
        return found if kind.startswith("STATE_") else event


def _run_input(thread: Thread, request: Request, resume: list[Json]) -> Json:
    from ag_ui.core import PROTOCOL_VERSION

    whereabouts = {"description": "Where and how the user meets you", "value": request.whereabouts}
    return {
        "protocolVersion": PROTOCOL_VERSION,
        "threadId": thread.id,
        "runId": new_id(),
        # An activity is for a screen, and is never sent back.
        "messages": [each for each in thread.messages if each["role"] != "activity"],
        "context": [whereabouts] if request.whereabouts else [],
        # Agents from before 1.0 require these three.
        "state": thread.state,
        "tools": [],
        "forwardedProps": {},
        **({"resume": resume} if resume else {}),
    }
