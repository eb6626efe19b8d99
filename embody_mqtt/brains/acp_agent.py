"""An agent that speaks the Agent Client Protocol. One process serves the whole conversation."""

import asyncio
import shlex
import shutil
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from embody_mqtt.agent.redaction import redacted
from embody_mqtt.brains.brain import Brain, Request
from embody_mqtt.brains.program_run import end_group
from embody_mqtt.config import Config
from embody_mqtt.errors import BrainError
from embody_mqtt.protocol import limits

DEFAULT_COMMAND = ("hermes-acp",)
_POLL_SECONDS = 0.05
# An agent that ignores a cancel for this long is ended.
_CANCEL_SECONDS = 5
_QUIET_SECONDS = 0.5
_HERMES = "hermes-agent"
# Longer than a streamed token, and shorter than any account of a failure.
_NOTICE_CHARACTERS = 12


class _Words:
    """A turn's text.

    Hermes gives a failed model call as ordinary text, whose wording and language vary. What marks it is
    that it comes in one piece, and that no tokens were used. So a long first piece waits for the next.
    """

    def __init__(self) -> None:
        self.queue: SimpleQueue[str | None] = SimpleQueue()
        self.suspect = ""
        self._has_begun = False

    def put(self, text: str, *, may_be_failure: bool = False) -> None:
        if may_be_failure and not self._has_begun and len(text.strip()) >= _NOTICE_CHARACTERS:
            self.suspect = text
        elif text:
            self.queue.put(self.suspect + text)
            self.suspect = ""
        self._has_begun |= bool(text.strip())

    @property
    def cause(self) -> str:
        """Advice on Hermes's own commands may fill the first line, and the service's words come last."""
        first, *rest = self.suspect.strip().splitlines()
        return f"{first[:200]} {rest[-1]}" if rest else first


def _command_of(tool_call: Any) -> str:
    """Unredacted, since only that tells what redaction would hide. Empty where the agent names nothing."""
    given = tool_call.raw_input if isinstance(tool_call.raw_input, dict) else {}
    command, arguments = given.get("command"), given.get("args")
    if not command:
        return str(tool_call.title or "")
    line = shlex.join(map(str, command)) if isinstance(command, list) else str(command)
    return f"{line} {shlex.join(map(str, arguments))}" if arguments and isinstance(arguments, list) else line


class AcpAgent(Brain):
    """It is also the protocol's client. The library is asynchronous, so it has an event loop of its own."""

    takes_images = True

    def __init__(self, _name: str, config: Config) -> None:
        self._argv = config.brain.command or DEFAULT_COMMAND
        self._folder = config.brain.folder or Path.cwd()
        self._loop = asyncio.new_event_loop()
        self._one_at_a_time = asyncio.Lock()
        self._process: asyncio.subprocess.Process | None = None
        self._session: str | None = None
        self._turn: tuple[Request, _Words] | None = None
        self._updates, self._wants_new_session = 0, False
        self._is_hermes = False
        # The session, and the whereabouts that it has been told.
        self._told: tuple[str | None, str] | None = None
        self._starting = threading.Lock()

    def check(self) -> None:
        if not shutil.which(self._argv[0]):
            raise BrainError(f"the program {self._argv[0]} is not installed; see brain.command")

    def forget(self) -> None:
        # The session stays until its running turn has been cancelled.
        self._wants_new_session = True

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            end_group(process.pid)

    def answer(self, request: Request) -> Iterator[str]:
        # Never released: the loop's thread starts with the first ask, and only then.
        if self._starting.acquire(blocking=False):
            threading.Thread(target=self._loop.run_forever, name="embody-acp", daemon=True).start()
        words = _Words()
        turn = asyncio.run_coroutine_threadsafe(self._take_turn(request, words), self._loop)
        turn.add_done_callback(lambda _: words.queue.put(None))
        yield from iter(words.queue.get, None)
        has_used_tokens = turn.result()
        if words.suspect:
            if not has_used_tokens:
                raise BrainError(redacted(f"{self._argv[0]} failed: {words.cause}"))
            yield words.suspect

    async def _take_turn(self, request: Request, words: _Words) -> bool:
        """Returns whether the agent reported the tokens that it used."""
        from acp import RequestError

        async with self._one_at_a_time:
            self._turn = request, words
            prompting = asyncio.ensure_future(self._prompt(request))
            try:
                while not prompting.done() and not request.stopped.is_set():
                    await asyncio.wait([prompting], timeout=_POLL_SECONDS)
                return await asyncio.wait_for(
                    prompting if prompting.done() else self._cancel(prompting), _CANCEL_SECONDS
                )
            except RequestError as error:
                # Hermes takes such a session to be still running, and would queue every later prompt.
                self._session = None
                cause = words.cause if words.suspect else error
                raise BrainError(redacted(f"{self._argv[0]} refused: {cause}")) from None
            except OSError:
                self.close()
                raise BrainError(f"{self._argv[0]} has ended; it starts again with the next ask") from None
            finally:
                self._turn = None

    async def _cancel(self, prompting: asyncio.Future[bool]) -> bool:
        if self._session:
            await self._agent.cancel(self._session)
        has_used_tokens = await prompting
        # An agent may go on sending after it has confirmed, and those words would open the next answer.
        seen = None
        while seen != self._updates:
            seen = self._updates
            await asyncio.sleep(_QUIET_SECONDS)
        return has_used_tokens

    async def _prompt(self, request: Request) -> bool:
        from acp.schema import ImageContentBlock, TextContentBlock

        if self._process is None or self._process.returncode is not None:
            await self._start()
        text = request.as_prose
        if self._session is None or self._wants_new_session:
            self._wants_new_session = False
            self._session = (await self._agent.new_session(cwd=str(self._folder), mcp_servers=[])).session_id
            text = request.with_history
        pictures = [ImageContentBlock(data=each.data, mime_type=each.media_type) for each in request.images]
        if request.stopped.is_set():
            return False
        # The protocol has no way past the agent's own history, so only a change is told.
        if self._told != (self._session, request.whereabouts):
            self._told, text = (self._session, request.whereabouts), request.with_whereabouts(text)
        response = await self._agent.prompt(
            session_id=self._session, prompt=[TextContentBlock(text=text), *pictures]
        )
        if response.stop_reason == "refusal":
            # Hermes also says so of a session that it has lost.
            self._session = None
            raise BrainError(f"{self._argv[0]} declined to answer")
        return response.usage is not None

    async def _start(self) -> None:
        import acp

        pipe = asyncio.subprocess.PIPE
        self._session = None
        self._process = await asyncio.create_subprocess_exec(
            *self._argv,
            cwd=self._folder,
            stdin=pipe,
            stdout=pipe,
            stderr=asyncio.subprocess.DEVNULL,
            start_new_session=True,
            limit=4 * limits.PACKET_BYTES,
        )
        client: Any = self
        self._agent = acp.connect_to_agent(client, self._process.stdin, self._process.stdout)
        about = (await self._agent.initialize(acp.PROTOCOL_VERSION)).agent_info
        self._is_hermes = about is not None and about.name == _HERMES

    # What the agent calls.

    async def session_update(self, session_id: str, update: Any, **_: object) -> None:
        self._updates += 1
        if not self._turn or session_id != self._session:
            return
        request, words = self._turn
        if update.session_update == "agent_message_chunk":
            words.put(getattr(update.content, "text", ""), may_be_failure=self._is_hermes)
        elif update.session_update == "tool_call":
            words.put("\n\n")
            # Not its title, which holds the tool's arguments.
            request.progress.start_tool(update.tool_call_id, update.name or update.kind or "tool")
        if getattr(update, "status", None) in ("completed", "failed"):
            request.progress.end_tool(update.tool_call_id)

    async def request_permission(
        self, session_id: str, tool_call: Any, options: list[Any], **_: object
    ) -> Any:
        from acp.schema import AllowedOutcome, DeniedOutcome, RequestPermissionResponse

        is_approved = False
        if self._turn:
            decision: Future[bool] = Future()
            progress = self._turn[0].progress
            progress.ask_approval(tool_call.tool_call_id, _command_of(tool_call), decision.set_result)
            is_approved = await asyncio.wrap_future(decision)
        # Never a standing permission.
        with suppress(StopIteration):
            chosen = next(
                each for each in options if each.kind == ("allow_once" if is_approved else "reject_once")
            )
            return RequestPermissionResponse(outcome=AllowedOutcome(option_id=chosen.option_id))
        return RequestPermissionResponse(outcome=DeniedOutcome())
