"""An agent made with A2A's own SDK. A word in the ask picks what it does, in place of a model."""

import asyncio
import threading

from a2a.helpers import new_data_part, new_task_from_user_message, new_text_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill, Part, TaskState
from starlette.applications import Starlette


async def _until(event):
    while not event.is_set():
        await asyncio.sleep(0.01)


def _tool(kind):
    part = new_data_part({"id": "1", "name": "forecast"})
    part.metadata.update({"adk_type": kind})
    return part


class A2aAgent(AgentExecutor):
    def __init__(self, binding="JSONRPC", version="1.0", *, streaming=True):
        self.heard, self.cancelled, self.go_on = [], [], threading.Event()
        # As many cards do, it has the wrong port.
        url = "http://127.0.0.1:0/" + ("rpc" if binding == "JSONRPC" else "rest")
        card = AgentCard(
            name="Scripted",
            description="Follows a script.",
            version="1",
            default_input_modes=["text/plain", "image/png"],
            default_output_modes=["text/plain"],
            skills=[AgentSkill(id="script", name="Script", description="Follows it.", tags=["test"])],
            capabilities=AgentCapabilities(streaming=streaming),
            supported_interfaces=[
                AgentInterface(url=url, protocol_binding=binding, protocol_version=version)
            ],
        )
        handler = DefaultRequestHandler(self, InMemoryTaskStore(), card)
        self.app = Starlette(
            routes=[
                *create_agent_card_routes(card),
                *create_jsonrpc_routes(handler, "/rpc", enable_v0_3_compat=version == "0.3"),
                *create_rest_routes(handler, path_prefix="/rest"),
            ]
        )

    async def execute(self, context, event_queue):
        self.heard.append(context)
        words = context.get_user_input().split("Now: ")[-1].split()
        task = TaskUpdater(event_queue, context.task_id, context.context_id)

        def note(*parts):
            return task.new_agent_message([Part(text=x) if isinstance(x, str) else x for x in parts])

        if context.current_task:
            await task.complete(note(f"Booked for {words[0]}"))
            return
        if "hello" in words:
            await event_queue.enqueue_event(new_text_message("Hi.", context_id=context.context_id))
            return
        if "late" in words:
            await _until(self.go_on)
        await event_queue.enqueue_event(new_task_from_user_message(context.message))
        if "weather" in words:
            await task.add_artifact([Part(text="Let me look. ")], "answer")
            await task.update_status(TaskState.TASK_STATE_WORKING, note(_tool("function_call")))
            await _until(self.go_on)
            await task.update_status(TaskState.TASK_STATE_WORKING, note(_tool("function_response")))
            await task.add_artifact([Part(text="It rains.")], "answer", append=True)
            await task.complete(note("It rains."))
        elif "slow" in words or "late" in words:
            await task.start_work(note("Counting sheep"))
            await _until(threading.Event())
        elif "book" in words:
            await task.requires_input(note("Which day?"))
        elif "login" in words:
            await task.requires_auth(note("Sign in first"))
        elif "data" in words:
            await task.add_artifact([new_data_part({"sky": "grey"})])
            await task.complete()
        else:
            await task.failed(note("no credit for hunter2-hunter2"))

    async def cancel(self, context, event_queue):
        self.cancelled.append(context.task_id)
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()
