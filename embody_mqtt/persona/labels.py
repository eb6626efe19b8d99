"""A few friendly words for what the persona is doing."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase

from embody_mqtt.protocol import limits
from embody_mqtt.protocol.vocabulary import State
from embody_mqtt.protocol.wire import one_line

OF_STATE = {
    State.LISTENING: "listening…",
    State.WAITING: "needs you",
    State.WORKING: "working…",
    State.THINKING: "thinking…",
    State.ERROR: "something went wrong",
}

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")


def tool_label(tool: str, *tables: Mapping[str, str]) -> str:
    """The first table that knows the tool, by name or by a pattern such as `browser_*`, gives its label."""
    for table in tables:
        label = table.get(tool) or next((table[key] for key in table if fnmatchcase(tool, key)), None)
        if label:
            return one_line(label, limits.LABEL_CHARACTERS)
    words = _WORD_BREAK.sub(" ", tool.removeprefix("mcp_")).strip().lower()
    return one_line(f"using {words or 'a tool'}…", limits.LABEL_CHARACTERS)
