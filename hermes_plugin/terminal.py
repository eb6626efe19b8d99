"""The way into an interactive `hermes chat`."""

from collections.abc import Callable
from typing import Any

from embody_mqtt.agent.wording import PROMPT_PREFIX
from embody_mqtt.protocol.commands import Attachment

from . import host


class Terminal:
    platform_name = "cli"
    last_notice = "Its terminal may say why."

    def __init__(self, ctx: Any) -> None:
        self._inject, self._chat = ctx.inject_message, host.chat_of(ctx)
        self._whereabouts: str | None = None
        self._has_told = False

    def is_busy(self) -> bool:
        return host.is_chat_busy(self._chat)

    def speaks_for_itself(self) -> bool:
        return host.chat_speaks(self._chat)

    def submit(self, prompt: str, whereabouts: str, attachments: tuple[Attachment, ...]) -> None:
        self._whereabouts = whereabouts
        self._inject(prompt)

    def before_turn(self, details: dict[str, Any]) -> None:
        """The chat may make its agent anew for any turn, and a typed turn comes from no room."""
        if details.get("platform") != self.platform_name:
            return
        words = self._whereabouts if PROMPT_PREFIX in str(details.get("user_message")) else None
        if words or self._has_told:
            self._has_told = bool(words)
            host.tell_chat(self._chat, words)

    def interrupt(self) -> None:
        # The chat holds a `/stop` back for as long as its question is open.
        if not host.interrupt_chat_question(self._chat):
            self._inject("/stop")

    def denial(self) -> Callable[[str], None] | None:
        """What denies the approval that the chat is about to show, if this Hermes lets us."""
        return (
            (lambda _: host.deny_chat_approval(self._chat)) if host.has_chat_approvals(self._chat) else None
        )

    def reset(self) -> None:
        self._inject("/new now")
