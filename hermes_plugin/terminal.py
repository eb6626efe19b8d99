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
        # The chat makes its queue anew when its prompt appears, and would lose what came before.
        is_up = getattr(getattr(self._chat, "_app", None), "is_running", True) and getattr(
            self._chat, "_app", True
        )
        typed = getattr(self._chat, "_pending_input", None)
        is_working = any(getattr(self._chat, flag, False) for flag in ("_agent_running", "_command_running"))
        return not is_up or is_working or bool(typed and not typed.empty())

    def speaks_for_itself(self) -> bool:
        return bool(getattr(self._chat, "_voice_tts", False))

    def submit(self, prompt: str, lesson: str | None, attachments: tuple[Attachment, ...]) -> None:
        self._inject(f"{prompt}\n\n({lesson})" if lesson else prompt)

    def interrupt(self) -> None:
        close_prompts = getattr(self._chat, "_clear_active_overlays_for_interrupt", None)
        if close_prompts and getattr(self._chat, "_clarify_state", None):
            # The chat holds a `/stop` back for as long as its question is open.
            self._chat.agent.interrupt()
            close_prompts()
        else:
            self._inject("/stop")

    def reset(self) -> None:
        self._inject("/new now")
