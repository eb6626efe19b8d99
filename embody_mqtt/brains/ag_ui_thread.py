"""An AG-UI conversation, which the client keeps and sends with each run. It does no I/O."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from embody_mqtt.brains.remote_agent import Turn

# A message or an event, as it is on the wire.
Json = dict[str, Any]


def new_id() -> str:
    return str(uuid4())


@dataclass
class Thread:
    id: str = field(default_factory=new_id)
    messages: list[Json] = field(default_factory=list)
    state: Any = field(default_factory=dict)

    def call(self, call_id: str | None) -> Json | None:
        """The name and the arguments of a tool call."""
        calls = (call for each in reversed(self.messages) for call in each.get("toolCalls", ()))
        return next((call["function"] for call in calls if call["id"] == call_id), None)

    def kept(self, exchanges: int) -> "Thread":
        """What later turns are told. Models refuse a tool call that has no result."""
        asks = [at for at, each in enumerate(self.messages) if each["role"] == "user"]
        start = [*asks, len(self.messages)][len(asks) - exchanges] if len(asks) > exchanges else 0
        messages = deepcopy(self.messages[start:])
        answered = {each.get("toolCallId") for each in messages}
        for each in messages:
            if calls := [call for call in each.pop("toolCalls", ()) if call["id"] in answered]:
                each["toolCalls"] = calls
            if each["role"] == "user" and isinstance(each["content"], list):
                each["content"] = "\n".join(part["text"] for part in each["content"] if "text" in part)
        messages = [
            each for each in messages if each["role"] != "assistant" or each.keys() & {"content", "toolCalls"}
        ]
        return Thread(self.id, messages, self.state)


class Run:
    """Applies one run's events to the thread, and shows them on the bodies."""

    def __init__(self, thread: Thread, turn: Turn) -> None:
        self._thread, self._turn = thread, turn
        self._known = {each["id"] for each in thread.messages}
        self._has_streamed = False
        # A chunk with no id continues these.
        self._message_id, self._call_id = new_id(), ""
        self._running: set[str] = set()
        self._called: set[str] = set()

    def apply(self, event: Json) -> None:
        match event["type"]:
            case "TEXT_MESSAGE_START" | "TEXT_MESSAGE_CONTENT" | "TEXT_MESSAGE_CHUNK":
                self._on_text(event)
            case "TOOL_CALL_START" | "TOOL_CALL_ARGS" | "TOOL_CALL_CHUNK":
                self._on_call(event)
            case "TOOL_CALL_END":
                # Only its arguments have ended. The tool runs now.
                self._called.add(event["toolCallId"])
            case "TOOL_CALL_RESULT":
                result = {key: event[key] for key in ("toolCallId", "content")}
                self._thread.messages.append({"id": event["messageId"], "role": "tool", **result})
                self._end_tools({event["toolCallId"]})
            case "MESSAGES_SNAPSHOT":
                self._thread.messages = event["messages"]
            case "STATE_SNAPSHOT":
                self._thread.state = event.get("snapshot")
            case "STATE_DELTA":
                self._on_delta(event["delta"])
            case "RUN_FINISHED":
                self._on_finish(event.get("result"))

    def resume_tools(self, call_ids: list[str]) -> None:
        """Approved tools run now, and the agent need not say so again."""
        for call_id in call_ids:
            if call := self._thread.call(call_id):
                self._called.add(call_id)
                self._show_tool(call_id, call["name"])

    def _show_tool(self, call_id: str, name: str) -> None:
        self._running.add(call_id)
        self._turn.request.progress.start_tool(call_id, name)

    def _end_tools(self, call_ids: set[str]) -> None:
        for call_id in self._running & call_ids:
            self._running.remove(call_id)
            self._turn.request.progress.end_tool(call_id)

    def _message(self, message_id: str, event: Json) -> Json:
        for each in reversed(self._thread.messages):
            if each["id"] == message_id:
                return each
        message = {"id": message_id, "role": event.get("role", "assistant")}
        if "subagentRunId" in event:
            message["subagentRunId"] = event["subagentRunId"]
        self._thread.messages.append(message)
        return message

    def _on_text(self, event: Json) -> None:
        self._message_id = event.get("messageId", self._message_id)
        message, text = self._message(self._message_id, event), event.get("delta", "")
        if text or message["role"] != "assistant":
            message["content"] = message.get("content", "") + text
        if text and _is_answer(message):
            # Some agents never report a tool's result.
            self._end_tools(self._called)
            self._has_streamed = True
            self._turn.say(text, self._message_id)

    def _on_call(self, event: Json) -> None:
        self._call_id = call_id = event.get("toolCallId", self._call_id)
        name = event.get("toolCallName")
        if name and (event["type"] == "TOOL_CALL_START" or call_id not in self._running):
            self._show_tool(call_id, name)
            if known := self._thread.call(call_id):
                # A resumed run may tell the call again.
                known.update(name=name, arguments="")
            else:
                call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": ""}}
                parent = self._message(event.get("parentMessageId") or new_id(), event)
                parent.setdefault("toolCalls", []).append(call)
        if function := self._thread.call(call_id):
            function["arguments"] += event.get("delta", "")
        if event["type"] == "TOOL_CALL_CHUNK":
            self._called.add(call_id)

    def _on_delta(self, patch: list[Json]) -> None:
        from jsonpatch import JsonPatchException, JsonPointerException, apply_patch

        # A patch that does not fit is no reason to lose the answer. The next snapshot mends the state.
        with suppress(JsonPatchException, JsonPointerException):
            self._thread.state = apply_patch(self._thread.state, patch)

    def _on_finish(self, result: object) -> None:
        """An agent that does not stream gives its answer in a snapshot, or as the result."""
        self._end_tools(self._running)
        if self._has_streamed:
            return
        for each in _since_last_ask(self._thread.messages):
            if each["id"] not in self._known and _is_answer(each):
                self._turn.say(each.get("content", ""), each["id"])
        if isinstance(result, str) and not self._turn.has_spoken:
            self._on_text({"messageId": new_id(), "delta": result})


def _since_last_ask(messages: list[Json]) -> list[Json]:
    return messages[max((at for at, each in enumerate(messages) if each["role"] == "user"), default=0) :]


def _is_answer(message: Json) -> bool:
    """A subagent talks to the agent, and not to the household."""
    return message["role"] == "assistant" and "subagentRunId" not in message
