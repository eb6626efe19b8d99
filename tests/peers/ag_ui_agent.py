"""An agent made with AG-UI's own SDK. The last ask's first word picks what it does, in place of a model."""

import asyncio
import threading

from ag_ui import core
from ag_ui.encoder import EventEncoder
from starlette.applications import Starlette
from starlette.responses import HTMLResponse, StreamingResponse
from starlette.routing import Route

FORM = {
    "type": "object",
    "properties": {"size": {"enum": ["Small", "Large"]}, "count": {"type": "integer"}, "note": {}},
    "required": ["size", "count"],
}


def _text(message_id, *pieces, **fields):
    yield core.TextMessageStartEvent(message_id=message_id, **fields)
    yield from (core.TextMessageContentEvent(message_id=message_id, delta=each) for each in pieces)
    yield core.TextMessageEndEvent(message_id=message_id)


def _call(call_id, name, *arguments):
    yield core.ToolCallStartEvent(tool_call_id=call_id, tool_call_name=name)
    yield from (core.ToolCallArgsEvent(tool_call_id=call_id, delta=each) for each in arguments)
    yield core.ToolCallEndEvent(tool_call_id=call_id)


class AgUiAgent:
    def __init__(self):
        self.runs, self.cancelled, self.go_on = [], threading.Event(), threading.Event()
        page = Route("/page", lambda _: HTMLResponse("<p>Hello"), methods=["POST"])
        self.app = Starlette(routes=[Route("/", self._serve, methods=["POST"]), page])

    async def _serve(self, request):
        self.runs.append(run := core.RunAgentInput.model_validate(await request.json()))
        return StreamingResponse(self._stream(run), media_type=EventEncoder().get_content_type())

    async def _stream(self, run):
        try:
            for each in self._script(run):
                if isinstance(each, threading.Event):
                    while not each.is_set():
                        await asyncio.sleep(0.01)
                else:
                    yield each if isinstance(each, str) else EventEncoder().encode(each)
        except asyncio.CancelledError:
            self.cancelled.set()
            raise

    def _script(self, run):
        ids, own = {"thread_id": run.thread_id, "run_id": run.run_id}, run.run_id
        ask = [each.content for each in run.messages if each.role == "user"][-1]
        interrupt = None
        yield core.RunStartedEvent(**ids)
        match "resume" if run.resume else ask.split()[0] if isinstance(ask, str) else "picture":
            case "weather":
                yield core.ReasoningMessageChunkEvent(message_id="r", delta="Hmm.")
                yield 'data: {"type": "THINKING_START"}\n\n'
                yield from _text(own + "a", "Let me ", "look.")
                yield from _text(own + "s", "Psst.", subagent_run_id="helper")
                yield from _call(own, "forecast", '{"day":', "1}")
                yield self.go_on
                yield core.ToolCallResultEvent(message_id=own + "t", tool_call_id=own, content="rain")
                yield core.StateSnapshotEvent(snapshot={"asked": 1})
                yield core.StateDeltaEvent(delta=[{"op": "add", "path": "/sky", "value": None}])
                yield core.TextMessageChunkEvent(message_id=own + "b", delta="It ")
                yield core.TextMessageChunkEvent(delta="rains.")
            case "slow":
                yield from _text(own, "Once upon a time. ")
                yield threading.Event()
            case "snapshot":
                whole = core.AssistantMessage(id=own, content="All at once.")
                yield core.MessagesSnapshotEvent(messages=[*run.messages, whole])
            case "wipe":
                yield from _call(own, "delete", '{\n"path": "café"}')
                interrupt = core.Interrupt(id="i", reason="tool_call", tool_call_id=own, message="Tidy up?")
            case "order":
                interrupt = core.Interrupt(
                    id="i", reason="input_required", message="Pizza?", response_schema=FORM
                )
            case "fail":
                yield core.RunErrorEvent(message="no credit for hunter2-hunter2")
                return
            case "cut":
                return
            case "garble":
                yield 'data: {"type": "TEXT_MESSAGE_CONTENT"}\n\n'
            case _:
                yield from _text(own, "Done.")
        outcome = interrupt and core.RunFinishedInterruptOutcome(interrupts=[interrupt])
        yield core.RunFinishedEvent(**ids, outcome=outcome)
