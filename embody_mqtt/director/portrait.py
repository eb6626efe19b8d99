"""The face as a small animated picture: which look a snapshot has, and the pictures that are ready.

Drawing them is for `embody_mqtt.characters`, which does not run inside Hermes.
"""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path

from embody_mqtt.config import Config
from embody_mqtt.config.face import Face
from embody_mqtt.director.portrait_file import read_portraits
from embody_mqtt.persona.expressions import OF_MOOD, STATES_THAT_SHOW_MOOD, expression_of
from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.protocol.vocabulary import Mood, State

log = logging.getLogger(__name__)

# An SVG for each look.
Portraits = Mapping[str, str]

SHIPPED = Path(__file__).with_name("portraits")
# A light with the marks of each look. It stands in for a character, since it is nobody's picture.
# The dot keeps it apart from every character's name.
PLAIN = "plain.light"
_STATES_WITH_A_LOOK = (State.WORKING, State.WAITING, State.ERROR, State.AWAY)


def look_of(snapshot: Snapshot) -> str:
    is_curious = snapshot.mood is Mood.CURIOUS and snapshot.state in STATES_THAT_SHOW_MOOD
    if is_curious and snapshot.expression is OF_MOOD[Mood.CURIOUS]:
        return Mood.CURIOUS
    is_plain = snapshot.expression is expression_of(snapshot.state, Mood.NEUTRAL)
    return snapshot.state if is_plain and snapshot.state in _STATES_WITH_A_LOOK else snapshot.expression


def shipped_portraits(name: str) -> dict[str, str]:
    """Empty unless the name is one of ours."""
    folder = SHIPPED / name
    return _read(folder.glob("*.svg")) if folder in SHIPPED.iterdir() else {}


def users_portraits(face: Face) -> dict[str, str]:
    """Those in NAME.portraits beside a theme file, unless the theme has changed since."""
    if not face.theme_file:
        return {}
    try:
        changed = face.theme_file.stat().st_mtime
        files = face.theme_file.with_suffix(".portraits").glob("*.svg")
        pictures = _read(file for file in files if file.stat().st_mtime >= changed)
    except (OSError, UnicodeError) as error:
        log.warning("cannot read the portraits beside %s: %s", face.theme_file, error)
        return {}
    if nearest := pictures.get(OF_MOOD[Mood.CURIOUS]):
        pictures.setdefault(Mood.CURIOUS, nearest)
    return pictures


def ready_portraits(config: Config) -> Portraits:
    """For a member that cannot draw. They are read all at once, so that a director never waits for a disk."""
    if ours := shipped_portraits(config.face.theme):
        return ours
    stored = read_portraits(config)
    return shipped_portraits(PLAIN) | (stored.pictures if stored else {}) | users_portraits(config.face)


def _read(files: Iterable[Path]) -> dict[str, str]:
    return {file.stem: file.read_text(encoding="utf-8") for file in files}
