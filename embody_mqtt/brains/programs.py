"""Agents that are run once for each ask, with no shell."""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from embody_mqtt.agent.redaction import redacted
from embody_mqtt.brains import program_events
from embody_mqtt.brains.brain import Brain, Progress, Request
from embody_mqtt.brains.program_events import Failure, Reader, Step, ToolEnd, ToolStart
from embody_mqtt.brains.program_run import Run, plain
from embody_mqtt.config import Config
from embody_mqtt.errors import BrainError
from embody_mqtt.protocol import limits


def _hermes_cli_answer(printed: str) -> str:
    """HermesCLI prints notices and its reasoning too, and exits with 0 after an error."""
    answer = re.sub(r"\A(?:\s*> .*\n)*", "", printed.partition("assistant:")[2] + "\n").strip()
    if not answer:
        raise BrainError("HermesCLI gave no answer; check its model and key")
    return answer


def _paseo_answer(printed: str) -> str:
    """Its result tells of an agent that failed, timed out or waits for permission."""
    try:
        result = json.loads(printed)
        status, message = result["status"], str(result["message"])
    except (ValueError, LookupError, TypeError):
        return printed
    if status not in ("sent", "completed"):
        raise BrainError(f"paseo failed. {redacted(message)[:_CAUSE_CHARACTERS]}")
    return message


class Row(NamedTuple):
    argv: str
    # Added where there is a model.
    model: str = ""
    # Whether it keeps the conversation by itself.
    remembers: bool = False
    without_target: str | None = None
    # For a program that prints a JSON event on each line.
    reader: Reader | None = None
    # For any other: finds the answer in all that it printed.
    answer_in: Callable[[str], str] = str


HERMES_CLI, HERMES_AGENT = "hermescli", "hermes-agent"
PROGRAMS = {
    "claude": Row(
        "claude -p {text} --output-format stream-json --verbose --include-partial-messages "
        "--append-system-prompt {whereabouts}",
        "--model {model}",
        reader=program_events.claude,
    ),
    "codex": Row(
        "codex exec --skip-git-repo-check --json -c developer_instructions={whereabouts_toml} {text}",
        "-m {model}",
        reader=program_events.codex,
    ),
    "opencode": Row("opencode run --format json {text}", "-m {model}", reader=program_events.opencode),
    "gemini": Row("gemini -p {text} --output-format stream-json", "-m {model}", reader=program_events.gemini),
    "paseo": Row("paseo send {target} {text} --json", remembers=True, answer_in=_paseo_answer),
    "orca": Row(
        "orca terminal send --terminal {target} --text {text} --enter",
        remembers=True,
        without_target="orca worktree create --name embody --no-parent --agent codex --prompt {text} --json",
    ),
    HERMES_CLI: Row(
        "hermes chat --no-markdown --once on --llm_commands_execution off --text {text}",
        "--model {model}",
        answer_in=_hermes_cli_answer,
    ),
    "command": Row("", remembers=True),
}
_GEMINI_UNTRUSTED = 55
# An event may carry a tool's whole result, such as a picture.
_EVENT_BYTES = 32 * 2**20
_CAUSE_CHARACTERS = 1000


def hermes_programs() -> dict[str, str]:
    """Two programs are called `hermes`. Each launcher names its own module, so neither has to be run."""
    found: dict[str, str] = {}
    for folder in os.get_exec_path():
        if path := shutil.which("hermes", path=folder):
            with suppress(OSError), Path(path).open("rb") as file:
                found.setdefault(HERMES_CLI if b"hermes.main" in file.read(4096) else HERMES_AGENT, path)
    return found


def _longest_argument() -> int:
    """In bytes. Linux limits each argument with its closing NUL; other systems only all of them together."""
    return 32 * os.sysconf("SC_PAGE_SIZE") - 1 if sys.platform == "linux" else os.sysconf("SC_ARG_MAX")


class Program(Brain):
    def __init__(self, name: str, config: Config) -> None:
        self._name, self._settings, self._row = name, config.brain, PROGRAMS[name]
        row, settings = self._row, config.brain
        line = row.argv if settings.target else row.without_target or row.argv
        self._words = [*line.split(), *(row.model.split() if settings.model else ())] or list(
            settings.command
        )

    def check(self) -> None:
        if not any("{text}" in word for word in self._words):
            raise BrainError('set brain.command to a list in which "{text}" stands for the prompt')
        if "{target}" in self._words and not self._settings.target:
            raise BrainError(f"{self._name} needs to know whom to ask; set brain.target")
        self._program()

    def answer(self, request: Request) -> Iterator[str]:
        text = self._prompt(request)
        # A lone word may be the answer to a question in the program's terminal.
        is_lone_answer = self._row.remembers and len(text.split()) == 1
        if self._name != "command" and "{whereabouts" not in self._row.argv and not is_lone_answer:
            text = request.with_whereabouts(text)
        # These would run any later line that starts with a slash.
        text = " ".join(text.split()) if self._name in (HERMES_CLI, "orca") else text
        values = {
            "text": text,
            "model": self._settings.model,
            "target": self._settings.target,
            "whereabouts": request.whereabouts,
            "whereabouts_toml": json.dumps(request.whereabouts, ensure_ascii=False),
        }
        words = [
            re.sub(r"\{(\w+)\}", lambda slot: values.get(slot[1], slot[0]) or "", word)
            for word in self._words[1:]
        ]
        size, limit = max((len(os.fsencode(word)) for word in words), default=0), _longest_argument()
        if size > limit:
            raise BrainError(
                f"the prompt has {size:,} bytes with its attachments, but a command line carries at most "
                f"{limit:,} to {self._words[0]}; send less, or choose a chat service or acp as the brain"
            )
        variables = {"EMBODY_WHEREABOUTS": request.whereabouts}
        run = Run([self._program(), *words], self._settings.folder, request.stopped, variables)
        return self._answer_of(run, request)

    def _prompt(self, request: Request) -> str:
        if self._name == "command" and not request.text.startswith("/"):
            return f" {request.text}" if request.text.startswith("-") else request.text
        if self._row.remembers:
            return request.as_prose
        # A lone word may name a subcommand, as in `codex exec review`.
        return request.with_history if len(request.with_history.split()) > 1 else request.prefixed

    def _program(self) -> str:
        path = hermes_programs().get(HERMES_CLI) if self._name == HERMES_CLI else shutil.which(self._words[0])
        if not path:
            raise BrainError(
                f"the program {'HermesCLI' if self._name == HERMES_CLI else self._words[0]} is not installed"
            )
        return path

    def _answer_of(self, run: Run, request: Request) -> Iterator[str]:
        with closing(run.output()) as output:
            if read := self._row.reader:
                yield from self._streamed(run, read(self._events(output)), request.progress)
            else:
                yield self._whole(run, output)

    def _whole(self, run: Run, output: Iterable[bytes]) -> str:
        """Only the exit status tells plain text that is an answer from plain text that is an error."""
        printed = bytearray()
        for data in output:
            printed += data
            # A character takes up to four bytes. The runner counts them exactly.
            if len(printed) > 4 * limits.REPLY_CHARACTERS:
                raise BrainError(f"the answer is longer than {limits.REPLY_CHARACTERS} characters")
        if run.status:
            last_lines = (plain(each).rpartition("\n")[2] for each in (run.end_of_stderr, printed))
            raise self._error(run, " ".join(last_lines))
        return self._row.answer_in(plain(printed))

    def _events(self, output: Iterable[bytes]) -> Iterator[object]:
        """A line that is not JSON is a notice, and is dropped."""
        line = bytearray()
        for data in chain(output, [b"\n"]):
            *ends, start = data.split(b"\n")
            for end in ends:
                with suppress(ValueError):
                    yield json.loads((line + end).decode(errors="replace"))
                line.clear()
            line += start
            if len(line) > _EVENT_BYTES:
                raise BrainError(f"{self._name} printed a line of over {_EVENT_BYTES // 2**20} MiB")

    def _streamed(self, run: Run, steps: Iterable[Step], progress: Progress) -> Iterator[str]:
        cause: str | None = None
        has_begun, gap = False, ""
        for step in steps:
            if isinstance(step, str):
                if step.strip():
                    cause = None
                    yield gap + step if has_begun else step.lstrip()
                    has_begun, gap = True, ""
                elif has_begun and not gap:
                    yield step
            elif isinstance(step, Failure):
                cause = step.cause or cause or ""
            elif isinstance(step, ToolEnd):
                progress.end_tool(step.call_id)
            else:
                gap = "\n\n"
                if isinstance(step, ToolStart):
                    progress.start_tool(step.call_id, step.name)
        if run.status or cause is not None:
            raise self._error(run, cause or plain(run.end_of_stderr).rpartition("\n")[2])
        if not has_begun:
            raise BrainError(f"{self._name} gave no answer")

    def _error(self, run: Run, cause: str) -> BrainError:
        if self._name == "gemini" and run.status == _GEMINI_UNTRUSTED:
            return BrainError(
                f"Gemini CLI does not trust the folder {Path(self._settings.folder or '.').absolute()}; run "
                '`gemini` there once and choose "Trust folder", or set brain.folder to one that it trusts'
            )
        outcome = f"exited with {run.status}" if run.status else "failed"
        return BrainError(
            f"{self._words[0]} {outcome}. {redacted(cause.strip())[:_CAUSE_CHARACTERS]}".strip()
        )
