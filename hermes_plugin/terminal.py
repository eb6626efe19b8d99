"""The way into an interactive `hermes chat`."""

from typing import Any

from embody_mqtt.protocol.commands import Attachment

from . import host


class Terminal:
    platform_name = "cli"
    last_notice = "Its terminal may say why."

    def __init__(self, ctx: Any) -> None:
        self._inject, self._chat = ctx.inject_message, host.chat_of(ctx)

    def is_busy(self) -> bool:
        return host.is_chat_busy(self._chat)

    def speaks_for_itself(self) -> bool:
        return host.chat_speaks(self._chat)

    def submit(self, prompt: str, lesson: str | None, attachments: tuple[Attachment, ...]) -> None:
        self._inject(f"{prompt}\n\n({lesson})" if lesson else prompt)

    def interrupt(self) -> None:
        # The chat holds a `/stop` back for as long as its question is open.
        if not host.interrupt_chat_question(self._chat):
            self._inject("/stop")

    def reset(self) -> None:
        self._inject("/new now")
