"""Plans for wiring `embody hook` into Claude Code and Codex, whose hook files have one shape."""

import json
import os
import shlex
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

from embody_mqtt.install.startup import earlier_texts, overrides_in_shell, own_command, writing
from embody_mqtt.install.steps import InstallError, Plan


class CodingAgent(NamedTuple):
    folder_variable: str
    usual_folder: str
    file_name: str
    events: tuple[str, ...]

    @property
    def file(self) -> Path:
        return Path(os.environ.get(self.folder_variable) or self.usual_folder, self.file_name).expanduser()


_EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "PreCompact",
    "PostCompact",
    "SubagentStart",
    "SubagentStop",
    "Stop",
    "SessionEnd",
)
CLAUDE = CodingAgent(
    "CLAUDE_CONFIG_DIR",
    "~/.claude",
    "settings.json",
    (*_EVENTS, "PostToolUseFailure", "Notification", "StopFailure"),
)
CODEX = CodingAgent("CODEX_HOME", "~/.codex", "hooks.json", (*_EVENTS, "Interrupt"))

# In our command, wherever Python and the configuration are.
_MARK = " -m embody_mqtt hook"
# The agent's own limit on a hook. It is short where the user is waiting to leave.
_TIMEOUT_SECONDS = 10
_SHORT_TIMEOUTS = {"SessionEnd": 3, "Interrupt": 3}


def plan_hooks(agent: CodingAgent, config: Path | None) -> Plan:
    python, *arguments = own_command("hook", config)
    # Hooks run in the user's project. Without -P, its files would be imported in place of ours.
    command = shlex.join([python, "-P", *arguments])
    wanted = {
        event: {
            "type": "command",
            "command": command,
            "timeout": _SHORT_TIMEOUTS.get(event, _TIMEOUT_SECONDS),
        }
        for event in agent.events
    }
    plan = _plan(agent.file, wanted)
    if hidden := overrides_in_shell():
        plan.notes.append(
            f"The hook sees {' and '.join(hidden)} only if the agent does; use the configuration file."
        )
    return plan


def plan_no_hooks(agent: CodingAgent) -> Plan:
    return _plan(agent.file, {})


def _plan(path: Path, wanted: dict[str, dict[str, Any]]) -> Plan:
    before = _read(path)
    settings = deepcopy(before)
    original_text, original = _before_our_hooks(path)
    hooks = settings.get("hooks", {})
    for event in dict.fromkeys([*hooks, *wanted]):
        groups = hooks.get(event, [])
        ours = [each for group in groups for each in group.get("hooks", []) if _is_ours(each)]
        # One that is right keeps its place, by which Codex remembers what the user trusts.
        if ours == ([wanted[event]] if event in wanted else []):
            continue
        hooks[event] = _without_ours(groups) + ([{"hooks": [wanted[event]]}] if event in wanted else [])
        settings["hooks"] = hooks
        if not hooks[event] and event not in original.get("hooks", {}):
            del hooks[event]
    if settings == before:
        return Plan()
    if not hooks and "hooks" not in original:
        del settings["hooks"]
    # Compared as text, in which `true` is not 1.
    if original_text is not None and json.dumps(settings) == json.dumps(original):
        return Plan(writing(path, original_text, mode=None))
    text = json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
    # Half an emoji is valid JSON, but only as an escape.
    return Plan(writing(path, text.encode(errors="backslashreplace").decode(), mode=None))


def _before_our_hooks(path: Path) -> tuple[str | None, dict[str, Any]]:
    """The newest backup with no hook of ours, as text and as settings. An empty list there is the user's."""
    for text in earlier_texts(path):
        with suppress(ValueError, RecursionError):
            settings = _parsed(text)
            if all(_without_ours(groups) == groups for groups in settings.get("hooks", {}).values()):
                return text, settings
    return None, {}


def _is_ours(handler: dict[str, Any]) -> bool:
    return _MARK in str(handler.get("command"))


def _without_ours(groups: list[dict[str, Any]]) -> list[dict[str, Any]]:
    kept = []
    for group in groups:
        handlers = group.get("hooks", [])
        others = [each for each in handlers if not _is_ours(each)]
        if others == handlers:
            kept.append(group)
        elif others:
            kept.append(group | {"hooks": others})
    return kept


def _read(path: Path) -> dict[str, Any]:
    try:
        return _parsed(path.read_text(encoding="utf-8"))
    except FileNotFoundError:
        return {}
    except OSError as error:
        problem = f"cannot read it ({error.strerror})"
    except UnicodeDecodeError:
        problem = "it is not UTF-8 text"
    except json.JSONDecodeError as error:
        problem = f"line {error.lineno} is not valid JSON ({error.msg})"
    except (ValueError, RecursionError) as error:
        problem = str(error)
    raise InstallError(f"{path}: {problem}; nothing was changed")


def _parsed(text: str) -> dict[str, Any]:
    settings = json.loads(text.removeprefix("\ufeff").rstrip() or "{}")
    if not isinstance(settings, dict):
        raise ValueError("it must hold one JSON object")
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict):
        raise ValueError("`hooks` must be an object")
    for event, groups in hooks.items():
        if not _are_objects(groups) or not all(_are_objects(group.get("hooks", [])) for group in groups):
            raise ValueError(f"`hooks.{event}` must be a list of objects, each with a list of `hooks`")
    return settings


def _are_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, dict) for each in value)
