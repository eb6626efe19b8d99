"""What a hook event of Claude Code or Codex means for the persona. No I/O, and no memory between events."""

from collections.abc import Mapping
from hashlib import sha256

from embody_mqtt.persona.labels import tool_label
from embody_mqtt.persona.mood import infer_mood
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.commands import Command, SetMood, SetState
from embody_mqtt.protocol.vocabulary import Mood, State
from embody_mqtt.protocol.wire import one_line

Event = Mapping[str, object]

# An interrupted or killed session sends no end, so everything expires. Thinking lasts as long as working,
# since one tool's end reports it while a parallel tool may still run.
_SECONDS = {State.THINKING: 180, State.WORKING: 180, State.WAITING: 300, State.IDLE: 300, State.ERROR: 5}

_TOOLS_OF_LABEL = {
    "running a command…": ("Bash", "PowerShell", "shell", "shell_command", "local_shell", "exec_command"),
    "checking on a command…": ("BashOutput", "TaskOutput", "write_stdin"),
    "reading a file…": ("Read", "read_file"),
    "writing a file…": ("Write",),
    "editing code…": ("Edit", "MultiEdit", "NotebookEdit", "apply_patch"),
    "searching the code…": ("Glob", "Grep", "LS", "LSP", "grep_files", "list_dir"),
    "searching the web…": ("WebSearch", "web_search"),
    "reading a web page…": ("WebFetch",),
    "looking at a picture…": ("view_image",),
    "delegating…": ("Agent", "Task", "spawn_agent", "wait_agent"),
    "planning…": ("TodoWrite", "TaskCreate", "TaskUpdate", "EnterPlanMode", "update_plan"),
    "using a skill…": ("Skill",),
}
_LABELS = {tool: label for label, tools in _TOOLS_OF_LABEL.items() for tool in tools}
_TOOLS_THAT_ASK = frozenset({"AskUserQuestion", "ExitPlanMode", "request_user_input"})
_COMPACTING = "tidying its memory…"
_LEGACY_STOP = "agent-turn-complete"


def commands_for(event: Event, own_labels: Mapping[str, str]) -> list[Command]:
    """Of the event's own words, only the tool's name is passed on."""
    if event.get("type") == _LEGACY_STOP:
        event = {
            "hook_event_name": "Stop",
            "session_id": event.get("thread-id"),
            "last_assistant_message": event.get("last-assistant-message"),
        }
    state = _state_after(event)
    if state is None:
        return []
    name, subagent = _text(event, "hook_event_name"), _text(event, "agent_id")
    if subagent and state is State.IDLE:
        state = State.AWAY
    tool = label = None
    if name == "PreCompact":
        label = _COMPACTING
    elif state is State.WORKING:
        tool = _tool(event) or None
        label = tool_label(tool or "", own_labels, _LABELS)
    # A subagent has a source of its own, so that neither its end nor its parent's ends the other.
    source = "hook-" + sha256(ascii((_text(event, "session_id"), subagent)).encode()).hexdigest()[:16]
    commands: list[Command] = [
        SetState(state=state, tool=tool, label=label, source=source, ttl=_SECONDS.get(state))
    ]
    if name == "Stop" and not subagent:
        mood = infer_mood(_text(event, "last_assistant_message")[: limits.TEXT_BYTES])
        if mood is not Mood.NEUTRAL:
            commands.append(SetMood(mood=mood))
    return commands


def _state_after(event: Event) -> State | None:
    match _text(event, "hook_event_name"):
        # Compacting also starts a session, in the middle of a turn.
        case "SessionStart" if event.get("source") != "compact":
            return State.IDLE
        case "UserPromptSubmit" | "PostToolUse":
            return State.THINKING
        case "PreToolUse":
            return State.WAITING if _tool(event) in _TOOLS_THAT_ASK else State.WORKING
        case "PostToolUseFailure":
            return State.IDLE if event.get("is_interrupt") is True else State.THINKING
        case "PermissionRequest":
            return State.WAITING
        # `permission_prompt` only repeats PermissionRequest, and later.
        case "Notification":
            kinds = {"elicitation_dialog": State.WAITING, "idle_prompt": State.IDLE}
            return kinds.get(_text(event, "notification_type"))
        case "PreCompact":
            return State.WORKING
        case "PostCompact":
            return State.IDLE if event.get("trigger") == "manual" else State.THINKING
        case "SubagentStart" if _text(event, "agent_id"):
            return State.THINKING
        case "SubagentStop" if _text(event, "agent_id"):
            return State.AWAY
        case "Stop" | "Interrupt":
            return State.IDLE
        case "StopFailure":
            return State.ERROR
        case "SessionEnd":
            return State.AWAY
    return None


def _tool(event: Event) -> str:
    return one_line(_text(event, "tool_name"), limits.TOOL_CHARACTERS)


def _text(event: Event, field: str) -> str:
    value = event.get(field)
    return value if isinstance(value, str) else ""
