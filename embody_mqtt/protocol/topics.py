"""Topic names. Everything else in the package names a topic relative to the persona's prefix."""

STATUS = "status"
STATE = "state"
MOOD = "mood"
EXPRESSION = "expression"
TOOL = "tool"
LABEL = "label"
SLEEP = "sleep"
SNAPSHOT = "snapshot"
QUESTION = "question"
INFO = "info"
AGENT = "agent"
AGENTS = "agents"
PORTRAIT = "portrait"
TIMERS = "timers"

REPLY = "reply"
EVENT = "event"
ERRORS = "errors"
HEARTBEAT = "heartbeat"
ROLL = "roll"

NODES = "nodes/"
# Under nodes/<node id>/.
SETTINGS = "settings"
LIGHT = "light"
LEVEL = "level"
HEARD = "heard"
SAID = "said"
WAKE = "wake"
TURN = "turn"

ANY = "+"


def prefix(root: str, persona: str) -> str:
    return f"{root}/{persona}/"


def member(member_id: str) -> str:
    return f"members/{member_id}"


def command(name: str) -> str:
    return f"cmd/{name}"


def answer(ask_id: str) -> str:
    return f"answers/{ask_id}"


def node(node_id: str, leaf: str) -> str:
    return f"{NODES}{node_id}/{leaf}"


def node_command(node_id: str, name: str) -> str:
    return node(node_id, command(name))


def last_level(topic: str) -> str:
    """The member's id in a report's topic, or the command's name in a command's."""
    return topic.rpartition("/")[2]


def node_of(topic: str) -> str:
    return topic.split("/")[1]
