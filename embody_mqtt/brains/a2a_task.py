"""Follows one A2A task, and shows its words and tools. It does no I/O. Importing it loads the SDK."""

import json
from collections.abc import Iterable

from a2a.types import Artifact, Message, Part, Role, StreamResponse, Task, TaskState, TaskStatus
from google.protobuf.json_format import MessageToDict

from embody_mqtt.brains.remote_agent import Turn

_RUNNING = (TaskState.TASK_STATE_UNSPECIFIED, TaskState.TASK_STATE_SUBMITTED, TaskState.TASK_STATE_WORKING)
_PAUSED = (TaskState.TASK_STATE_INPUT_REQUIRED, TaskState.TASK_STATE_AUTH_REQUIRED)
# The tool that stands for an agent's note on its progress.
_WORKING = "working"


def text_of(parts: Iterable[Part], between: str = "\n") -> str:
    """Google's Agent Development Kit marks the parts that are reasoning."""
    return between.join(
        each.text for each in parts if each.text and not MessageToDict(each.metadata).get("adk_thought")
    )


class FollowedTask:
    def __init__(self, turn: Turn) -> None:
        self._turn, self._progress = turn, turn.request.progress
        self.id = self.context_id = ""
        self.status = TaskStatus()
        self._answered: TaskStatus | None = None
        self._artifacts: dict[str, str] = {}
        self._notes: list[str] = []
        # What stands for results that are not text.
        self._others: dict[str, str] = {}
        self._tools: set[str] = set()

    @property
    def is_running(self) -> bool:
        return self.status.state in _RUNNING

    @property
    def is_open(self) -> bool:
        return self.is_running or self.status.state in _PAUSED

    def resume(self) -> None:
        """Its question has been answered."""
        self._answered, self.status = self.status, TaskStatus()

    def apply(self, event: StreamResponse) -> None:
        if event.HasField("task"):
            self.catch_up(event.task)
        elif event.HasField("message"):
            self.context_id = event.message.context_id or self.context_id
            self._on_status(TaskStatus(state=TaskState.TASK_STATE_COMPLETED, message=event.message))
        elif event.HasField("status_update"):
            self.id, self.context_id = event.status_update.task_id, event.status_update.context_id
            self._on_status(event.status_update.status)
        elif event.HasField("artifact_update"):
            self.id, self.context_id = event.artifact_update.task_id, event.artifact_update.context_id
            self._on_artifact(event.artifact_update.artifact, is_more=event.artifact_update.append)

    def catch_up(self, task: Task) -> None:
        self.id, self.context_id = task.id, task.context_id
        for each in task.artifacts:
            self._on_artifact(each, is_more=False)
        if task.status != self.status and not self._is_answered(task.status):
            self._on_status(task.status)

    def _is_answered(self, status: TaskStatus) -> bool:
        """Until the agent takes an answer up, its task still shows the question."""
        old = self._answered
        return (
            old is not None
            and (status.state, status.timestamp) == (old.state, old.timestamp)
            and status.message.message_id in ("", old.message.message_id)
        )

    def _on_artifact(self, artifact: Artifact, *, is_more: bool) -> None:
        name, text = artifact.artifact_id, text_of(artifact.parts, "")
        known = self._artifacts.get(name, "")
        self._on_other_parts(name, artifact.parts)
        # Some agents end by sending all that they have streamed, as an artifact of its own.
        is_repeat = not known and not is_more and text in self._artifacts.values()
        self._artifacts[name] = whole = known + text if is_more else text
        if whole != known and not is_repeat:
            self._end_tools({_WORKING})
            is_longer = whole.startswith(known)
            self._turn.say(whole.removeprefix(known), name if is_longer else object())

    def _on_status(self, status: TaskStatus) -> None:
        self.status, text = status, text_of(status.message.parts)
        if self.is_running:
            self._on_other_parts(None, status.message.parts)
            if text and status.message.role != Role.ROLE_USER:
                self._notes.append(text)
                if not self._tools:
                    self._start_tool(_WORKING, _WORKING)
            return
        self._end_tools(self._tools)
        if status.state == TaskState.TASK_STATE_COMPLETED:
            self._on_completed(status.message)

    def _on_completed(self, message: Message) -> None:
        text = text_of(message.parts)
        self._on_other_parts(message.message_id, message.parts)
        if text.strip() not in "".join(self._artifacts.values()):
            self._turn.say(text, object())
        if not self._turn.has_spoken:
            # Notes with spaces at their ends are the pieces of a streamed answer.
            is_streamed = any(each != each.strip() for each in self._notes)
            notes = "".join(self._notes if is_streamed else self._notes[-1:])
            self._turn.say("\n\n".join(filter(None, [notes, *self._others.values()])), object())

    def _on_other_parts(self, result_id: str | None, parts: Iterable[Part]) -> None:
        """A2A has no event for a tool. These are the marks of Google's Agent Development Kit."""
        for at, part in enumerate(parts):
            data = MessageToDict(part.data) if part.HasField("data") else None
            kind = MessageToDict(part.metadata).get("adk_type")
            if isinstance(data, dict) and kind in ("function_call", "function_response"):
                call_id = str(data.get("id") or data.get("name"))
                self._end_tools({_WORKING, call_id})
                if kind == "function_call":
                    self._start_tool(call_id, str(data.get("name") or "tool"))
            elif result_id is not None and data is not None:
                self._others[f"{result_id} {at}"] = f"```json\n{json.dumps(data, ensure_ascii=False)}\n```"
            elif result_id is not None and (part.url or part.raw):
                self._others[f"{result_id} {at}"] = f"The agent made a file: {part.url or part.filename}"

    def _start_tool(self, call_id: str, name: str) -> None:
        self._tools.add(call_id)
        self._progress.start_tool(call_id, name)

    def _end_tools(self, call_ids: set[str]) -> None:
        for call_id in self._tools & call_ids:
            self._tools.remove(call_id)
            self._progress.end_tool(call_id)
