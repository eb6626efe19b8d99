"""Agents that are run once for each ask, with no shell."""

import codecs
import os
import re
import selectors
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from embody_mqtt.brains.brain import Brain, Request
from embody_mqtt.brains.redaction import redacted
from embody_mqtt.config import Config
from embody_mqtt.errors import BrainError
from embody_mqtt.protocol import limits


class Row(NamedTuple):
    argv: str
    # Added where there is a model.
    model: str = ""
    # Whether it keeps the conversation by itself.
    remembers: bool = False
    without_target: str | None = None


HERMES_CLI, HERMES_AGENT = "hermescli", "hermes-agent"
PROGRAMS = {
    "claude": Row("claude -p {text} --output-format text", "--model {model}"),
    "codex": Row("codex exec --skip-git-repo-check {text}", "-m {model}"),
    "opencode": Row("opencode run {text}", "-m {model}"),
    "gemini": Row("gemini -p {text}", "-m {model}"),
    "paseo": Row("paseo send {target} {text} --json", remembers=True),
    "orca": Row(
        "orca terminal send --terminal {target} --text {text} --enter",
        remembers=True,
        without_target="orca worktree create --name embody --no-parent --agent codex --prompt {text} --json",
    ),
    HERMES_CLI: Row(
        "hermes chat --no-markdown --once on --llm_commands_execution off --text {text}", "--model {model}"
    ),
    "command": Row("", remembers=True),
}
_COLOURS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.5


def hermes_programs() -> dict[str, str]:
    """Two programs are called `hermes`. Each launcher names its own module, so neither has to be run."""
    found: dict[str, str] = {}
    for folder in os.get_exec_path():
        if path := shutil.which("hermes", path=folder):
            with suppress(OSError), Path(path).open("rb") as file:
                found.setdefault(HERMES_CLI if b"hermes.main" in file.read(4096) else HERMES_AGENT, path)
    return found


def end_group(process_id: int, number: int = signal.SIGKILL) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process_id, number)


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
        # These would run any later line that starts with a slash.
        text = " ".join(text.split()) if self._name in (HERMES_CLI, "orca") else text
        values = {
            "text": text,
            "model": self._settings.model,
            "target": self._settings.target,
        }
        words = [
            re.sub(r"\{(text|model|target)\}", lambda slot: values[slot[1]] or "", word)
            for word in self._words[1:]
        ]
        size, limit = max((len(os.fsencode(word)) for word in words), default=0), _longest_argument()
        if size > limit:
            raise BrainError(
                f"the prompt has {size:,} bytes with its attachments, but a command line carries at most "
                f"{limit:,} to {self._words[0]}; send less, or choose a chat service or acp as the brain"
            )
        output = self._output([self._program(), *words], request)
        return self._answer_in(output) if self._name == HERMES_CLI else output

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

    def _output(self, argv: list[str], request: Request) -> Iterator[str]:
        pipe = subprocess.PIPE
        try:
            process = subprocess.Popen(
                argv,
                cwd=self._settings.folder,
                stdin=subprocess.DEVNULL,
                stdout=pipe,
                stderr=pipe,
                start_new_session=True,
            )
        except OSError as error:
            raise BrainError(f"cannot start {self._words[0]}: {error.strerror}") from None
        decoder, complaint, blank, has_begun = (
            codecs.getincrementaldecoder("utf-8")("replace"),
            b"",
            "",
            False,
        )
        with process, selectors.DefaultSelector() as selector:
            assert process.stdout and process.stderr
            selector.register(process.stdout, selectors.EVENT_READ)
            selector.register(process.stderr, selectors.EVENT_READ)
            try:
                # A child that it leaves behind may hold the pipes, so their end is not waited for.
                while not request.stopped.is_set():
                    has_exited = process.poll() is not None
                    ready = selector.select(0 if has_exited else _POLL_SECONDS)
                    if has_exited and not ready:
                        break
                    for key, _ in ready:
                        if not (data := os.read(key.fd, 65536)):
                            selector.unregister(key.fileobj)
                        elif key.fileobj is process.stderr:
                            complaint = (complaint + data)[-1000:]
                        else:
                            # White space is held back until more text follows it.
                            text = blank + _COLOURS.sub("", decoder.decode(data))
                            text = text if has_begun else text.lstrip()
                            blank, has_begun = text[len(text.rstrip()) :][:1000], has_begun or bool(text)
                            yield text.rstrip()
            finally:
                if process.poll() is None or request.stopped.is_set():
                    end_group(process.pid, signal.SIGTERM)
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(_GRACE_SECONDS)
                    end_group(process.pid)
        if process.returncode:
            last_line = _COLOURS.sub("", complaint.decode(errors="replace")).strip().rpartition("\n")[2]
            raise BrainError(redacted(f"{self._words[0]} exited with {process.returncode}. {last_line}"))

    def _answer_in(self, output: Iterator[str]) -> Iterator[str]:
        """HermesCLI prints notices and its reasoning too, and exits with 0 after an error."""
        printed = ""
        for text in output:
            if len(printed := printed + text) > limits.REPLY_CHARACTERS:
                raise BrainError("HermesCLI does not stop printing; check its configuration")
        _, label, answer = printed.partition("assistant:")
        if not label or not answer.strip():
            raise BrainError("HermesCLI gave no answer; check its model and key")
        yield re.sub(r"\A(?:\s*> .*\n)*", "", answer).strip()
