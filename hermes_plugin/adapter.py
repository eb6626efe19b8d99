"""The `embody` platform of Hermes's gateway. Only a gateway imports this."""

import asyncio
import dataclasses
import secrets
from base64 import b64decode
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any

from gateway.config import Platform
from gateway.platforms import base
from gateway.platforms.base import BasePlatformAdapter, SendResult

try:
    from gateway.platforms.event import MessageEvent
except ImportError:
    from gateway.platforms.base import MessageEvent

from embody_mqtt.protocol.commands import Attachment

from . import host, prompts

if TYPE_CHECKING:
    from .conversation import Speech
    from .plugin import Plugin

_POLL_SECONDS = 0.01
_PENDING_POLLS = 500

_Metadata = dict[str, Any] | None
_EVENT_FIELDS = {field.name for field in dataclasses.fields(MessageEvent)}


class Adapter(BasePlatformAdapter):  # type: ignore[misc]
    """Hermes calls the coroutines on its own loop. The rest is a `Channel`, for the member's thread."""

    # A reply is never split, and a whole message is told from one that is still growing.
    MAX_MESSAGE_LENGTH = 1_000_000
    REQUIRES_EDIT_FINALIZE = True

    def __init__(self, config: Any, wait_for_body: Callable[[], "Plugin | None"]) -> None:
        super().__init__(config, Platform(host.PLATFORM))
        self.platform_name = host.PLATFORM
        self.last_notice = ""
        self._wait_for_body = wait_for_body
        self._deliveries: list[Future[None]] = []
        self._in_order = asyncio.Lock()
        self._speech_of: dict[str, Speech | None] = {}
        self._wants_reset = False
        self._whereabouts: str | None = None

    async def connect(self, *, is_reconnect: bool = False) -> bool:
        plugin = await asyncio.to_thread(self._wait_for_body)
        if plugin is None:
            return False
        self._plugin, self._hermes_loop = plugin, asyncio.get_running_loop()
        host.mark_connected(self, True)
        plugin.attach(self)
        return True

    async def disconnect(self) -> None:
        if self.is_connected:
            self._plugin.detach("the Hermes gateway is shutting down")
        host.mark_connected(self, False)

    async def get_chat_info(self, chat_id: str) -> dict[str, str]:
        return {"name": "Home", "type": "dm"}

    async def handle_message(self, event: Any) -> None:
        # After a crash Hermes resumes the turn with an empty message. Its asker was told that it failed.
        if event.text or not getattr(event, "internal", False):
            # Hermes stores no word of this. A turn that it starts by itself goes where the last answer went.
            event.channel_prompt = self._whereabouts
            await super().handle_message(event)

    # What Hermes tells the user.

    async def send(
        self, chat_id: str, content: str, reply_to: str | None = None, metadata: _Metadata = None
    ) -> Any:
        message_id, marks = secrets.token_hex(4), metadata or {}
        if "job_id" in marks:
            await asyncio.to_thread(self._plugin.deliver, content, str(marks["job_id"]))
        elif marks.get("expect_edits"):
            self._plugin.call(partial(self._show, message_id, content, bool(marks.get("notify"))))
        else:
            # A reply that is not streamed reaches us through a hook, so this can only be a notice.
            self.last_notice = content
        return SendResult(success=True, message_id=message_id)

    async def edit_message(
        self, chat_id: str, message_id: str, content: str, *, finalize: bool = False, **_: object
    ) -> Any:
        self._plugin.call(partial(self._show, message_id, content, finalize))
        return SendResult(success=True, message_id=message_id)

    async def send_clarify(
        self,
        chat_id: str,
        question: str,
        choices: list[str] | None,
        clarify_id: str,
        *_: object,
        **__: object,
    ) -> Any:
        self._plugin.call(partial(self._plugin.questions.clarify, clarify_id, question, choices or []))
        return SendResult(success=True, message_id=clarify_id)

    async def send_slash_confirm(self, *, session_key: str, confirm_id: str, **_: object) -> Any:
        resolve = host.RESOLVE_CONFIRMATION.get()
        if resolve is None:
            return SendResult(success=False)
        is_ours, self._wants_reset = self._wants_reset, False
        await resolve(session_key, confirm_id, "once" if is_ours else "cancel")
        return SendResult(success=True)

    def _show(self, message_id: str, content: str, is_complete: bool) -> None:
        """A message belongs to the turn in which it began, however late its edits come."""
        if message_id not in self._speech_of:
            self._speech_of = {message_id: self._plugin.conversation.current_speech()}
        if speech := self._speech_of[message_id]:
            speech.show(message_id, content, is_complete=is_complete)

    # The way in.

    def is_busy(self) -> bool:
        self._deliveries = [each for each in self._deliveries if not each.done()]
        return bool(self._deliveries or host.active_sessions(self) or host.is_gateway_starting())

    def speaks_for_itself(self) -> bool:
        return False

    def submit(self, prompt: str, whereabouts: str, attachments: tuple[Attachment, ...]) -> None:
        self.last_notice, self._whereabouts = "", whereabouts
        self._hand_over(self._deliver(prompt, attachments, allow_gateway_control=False))

    def interrupt(self) -> None:
        self._hand_over(self._stop())

    def reset(self) -> None:
        self._wants_reset = True
        self._hand_over(self._deliver("/new"))

    def _hand_over(self, delivery: Coroutine[Any, Any, None]) -> None:
        self._deliveries.append(asyncio.run_coroutine_threadsafe(delivery, self._hermes_loop))

    async def _stop(self) -> None:
        sessions = host.active_sessions(self)
        for _ in range(_PENDING_POLLS):
            if not any(map(host.is_agent_pending, sessions)):
                break
            await asyncio.sleep(_POLL_SECONDS)
        await self._deliver("/stop")
        for session in sessions:
            prompts.drop_clarifications(session)
            prompts.deny_approvals(session)

    async def _deliver(self, text: str, attachments: tuple[Attachment, ...] = (), **fields: object) -> None:
        async with self._in_order:
            try:
                files = [await asyncio.to_thread(_cached, each) for each in attachments]
            except ValueError as error:
                self.last_notice = str(error)
                return
            message_id = secrets.token_hex(4)
            await self.handle_message(
                MessageEvent(
                    text=text,
                    source=self.build_source(
                        chat_id=host.HOME_CHAT, user_id=host.HOME_CHAT, message_id=message_id
                    ),
                    message_id=message_id,
                    media_urls=[file.path for file in files],
                    media_types=[file.media_type for file in files],
                    **{name: value for name, value in fields.items() if name in _EVENT_FIELDS},
                )
            )


def _cached(attachment: Attachment) -> Any:
    file = base.cache_media_bytes(
        b64decode(attachment.data), filename=attachment.name, mime_type=attachment.media_type
    )
    if file is None:
        raise ValueError(f"It cannot read {attachment.name} as {attachment.media_type}.")
    return file
