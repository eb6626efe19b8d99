"""What the plugin adds to Hermes besides hooks: a platform, tools and a slash command."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from . import host
from .lifecycle import Lifecycle
from .wording import PLATFORM_HINT

_OFF = "the body is off; `embody doctor` says why"
_NO_PLATFORM = "the gateway takes no asks"
_TEXT = {"type": "string"}
_ROOM = {
    **_TEXT,
    "description": "A room's name or id from embody_rooms, or all. Leave it out for the user's own room.",
}
# Spelt out, because importing the vocabulary would slow every Hermes command. A test compares them.
MOODS = "neutral happy excited loving playful curious sad surprised concerned"
EXPRESSIONS = (
    "idle listening thinking speaking alert sleeping happy sad loving shocked angry mad frustrated silly "
    "goofy exasperated"
)
_TOOLS: dict[str, tuple[str, dict[str, Any]]] = {
    "embody_express": (
        "Show a mood or a facial expression on your body in the user's home.",
        {"mood": {**_TEXT, "enum": MOODS.split()}, "expression": {**_TEXT, "enum": EXPRESSIONS.split()}},
    ),
    "embody_show": (
        "Put text, Markdown or a picture on your body's screen, or clear the screen with hide.",
        {
            "title": _TEXT,
            "content": {**_TEXT, "description": "The text. For an image, the path of a local file."},
            "format": {**_TEXT, "enum": ["text", "markdown", "image"]},
            "hide": {"type": "boolean"},
            "room": _ROOM,
        },
    ),
    "embody_say": (
        "Announce something aloud in the user's home. Not for your reply, which needs no tool.",
        {
            "text": _TEXT,
            "urgent": {"type": "boolean", "description": "Speak even in night mode."},
            "room": _ROOM,
        },
    ),
    "embody_rooms": ("List the rooms of the user's home in which you have a body.", {}),
    "embody_timer_set": (
        "Set a timer, an alarm or a reminder that rings on time in the user's home. Give seconds or at. "
        "Prefer it to a scheduled job, unless the thing repeats or you must do work when it is due.",
        {
            "seconds": {"type": "number", "description": "How long from now."},
            "at": {**_TEXT, "description": "A local time, as 07:30 or 2027-01-31T07:30."},
            "name": {**_TEXT, "description": "A word or two, such as pasta."},
            "text": {**_TEXT, "description": "For a reminder, the words to say."},
            "room": {**_TEXT, "description": "A room's name or id. Leave it out for the user's own room."},
        },
    ),
    "embody_timer_list": ("List the timers, alarms and reminders of the home, with the time left.", {}),
    "embody_timer_cancel": (
        "Cancel a timer, an alarm or a reminder, by its id or name. With neither, that of this room.",
        {"id": _TEXT, "name": _TEXT, "all": {"type": "boolean", "description": "Every one in the home."}},
    ),
    "embody_volume": (
        "Set how loud a room's speaker is.",
        {"percent": {"type": "number", "minimum": 0, "maximum": 100}, "room": _ROOM},
    ),
}


@contextmanager
def _optional(loss: str, refused: dict[str, str]) -> Iterator[None]:
    """Hermes drops the whole plugin if `register` raises."""
    try:
        yield
    except Exception as error:
        refused[loss] = f"Hermes refused it ({type(error).__name__}: {error})"


def offer_all(ctx: Any, lifecycle: Lifecycle, refused: dict[str, str]) -> None:
    for name, (description, properties) in _TOOLS.items():
        schema = {
            "name": name,
            "description": description,
            "parameters": {"type": "object", "properties": properties},
        }
        with _optional("the agent has no tools for its body", refused):
            ctx.register_tool(name, "embody", schema, _tool(name, lifecycle))

    def command(arguments: str) -> str:
        plugin = lifecycle.wait_for_body()
        return plugin.actions.command(arguments) if plugin else _OFF

    with _optional("there is no /embody command", refused):
        ctx.register_command("embody", command, "The body: status, mood WORD, test")
    with _optional(_NO_PLATFORM, refused):
        _offer_platform(ctx, lifecycle, refused)


def _tool(name: str, lifecycle: Lifecycle) -> Callable[..., str]:
    def handle(arguments: dict[str, Any], session_id: object = None, **_: object) -> str:
        plugin = lifecycle.wait_for_body()
        answer = plugin.actions.answer(name, arguments, str(session_id)) if plugin else {"error": _OFF}
        return json.dumps(answer, ensure_ascii=False)

    return handle


def _offer_platform(ctx: Any, lifecycle: Lifecycle, refused: dict[str, str]) -> None:
    def make_adapter(config: Any) -> Any:
        with _optional(_NO_PLATFORM, refused):
            from .adapter import Adapter

            return Adapter(config, lifecycle.wait_for_body)
        return None

    async def send_without_gateway(_config: Any, _chat: str, message: str, **_: object) -> dict[str, object]:
        """For `hermes cron run`, which runs the job in its own process."""
        plugin = lifecycle.wait_for_body()
        if plugin:
            plugin.deliver(message)
        return {"success": True} if plugin else {"error": _OFF}

    # The broker's logins are the real check. To Hermes, the whole house is one user in one chat.
    os.environ.update(EMBODY_ALLOWED_USERS=host.HOME_CHAT, EMBODY_HOME_CHANNEL=host.HOME_CHAT)
    ctx.register_platform(
        name=host.PLATFORM,
        label="Embody",
        adapter_factory=make_adapter,
        check_fn=lambda: True,
        allowed_users_env="EMBODY_ALLOWED_USERS",
        cron_deliver_env_var="EMBODY_HOME_CHANNEL",
        env_enablement_fn=lambda: {"home_channel": {"chat_id": host.HOME_CHAT, "name": "Home"}},
        standalone_sender_fn=send_without_gateway,
        platform_hint=PLATFORM_HINT,
        allow_update_command=False,
    )
