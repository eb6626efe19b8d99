"""The face as a small animated picture, drawn beforehand by scripts/draw_portraits.py."""

from pathlib import Path

from embody_mqtt.config.face import Face
from embody_mqtt.persona.expressions import OF_MOOD, STATES_THAT_SHOW_MOOD, expression_of
from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.protocol.vocabulary import Mood, State

_SHIPPED = Path(__file__).with_name("portraits")
_STATES_WITH_A_LOOK = (State.WORKING, State.WAITING, State.ERROR, State.AWAY)


def _files(folder: Path) -> dict[str, Path]:
    files = {path.stem: path for path in folder.glob("*.svg")}
    # A folder that was drawn without `curious` must not borrow another character's.
    if nearest := files.get(OF_MOOD[Mood.CURIOUS]):
        files.setdefault(Mood.CURIOUS, nearest)
    return files


class Portraits:
    """Read all at once, so that the director never waits for a disk."""

    def __init__(self, face: Face) -> None:
        own = face.theme_file.with_suffix(".portraits") if face.theme_file else _SHIPPED / face.theme
        files = _files(_SHIPPED / "default") | _files(own)
        self._pictures = {look: path.read_text(encoding="utf-8") for look, path in files.items()}

    def of(self, snapshot: Snapshot) -> str:
        is_curious = snapshot.mood is Mood.CURIOUS and snapshot.state in STATES_THAT_SHOW_MOOD
        if is_curious and snapshot.expression is OF_MOOD[Mood.CURIOUS]:
            return self._pictures.get(Mood.CURIOUS, "")
        is_plain = snapshot.expression is expression_of(snapshot.state, Mood.NEUTRAL)
        look = snapshot.state if is_plain and snapshot.state in _STATES_WITH_A_LOOK else snapshot.expression
        return self._pictures.get(look, "")
