"""The far end of benchmarks.asks, for Hermes's own Python: the installed plugin and its real adapter.

A handler stands where the gateway's would run the model, and answers with the times that it saw.
"""

import asyncio
import time

from gateway.config import PlatformConfig
from gateway.platform_registry import platform_registry
from gateway.platforms.base import BasePlatformAdapter
from hermes_cli.plugins import discover_plugins, invoke_hook


async def main() -> None:
    discover_plugins()
    adapter = platform_registry.create_adapter("embody", PlatformConfig(enabled=True))
    handed_over = {}
    hermes_handles = BasePlatformAdapter.handle_message

    async def note_time(self: BasePlatformAdapter, event: object) -> None:
        handed_over["at"] = time.perf_counter()
        await hermes_handles(self, event)

    async def answer(event) -> None:
        turn = {"turn_id": event.message_id, "session_id": "session", "platform": "embody"}
        invoke_hook("pre_llm_call", user_message=event.text, **turn)
        await asyncio.sleep(0.01)
        times = f"{handed_over['at']} {time.perf_counter()}"
        await adapter.send("home", times, metadata={"expect_edits": True})
        await asyncio.sleep(0.01)
        invoke_hook("on_session_end", interrupted=True, **turn)

    BasePlatformAdapter.handle_message = note_time
    adapter.set_message_handler(answer)
    await adapter.connect()
    await asyncio.Event().wait()


asyncio.run(main())
