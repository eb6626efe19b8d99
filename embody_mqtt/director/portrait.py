"""The face as a small animated picture, drawn beforehand by scripts/draw_portraits.py."""

from pathlib import Path

from embody_mqtt.config.face import Face
from embody_mqtt.persona.expressions import expression_of
from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.protocol.vocabulary import Mood, State

_SHIPPED = Path(__file__).with_name("portraits")
_STATES_WITH_A_LOOK = (State.WORKING, State.WAITING, State.ERROR, State.AWAY)


class Portraits:
    """Read all at once, so that the director never waits for a disk."""

    def __init__(self, face: Face) -> None:
        own = face.theme_file.with_suffix(".portraits") if face.theme_file else _SHIPPED / face.theme
        files = {path.stem: path for folder in (_SHIPPED / "default", own) for path in folder.glob("*.svg")}
        self._pictures = {look: path.read_text(encoding="utf-8") for look, path in files.items()}

    def of(self, snapshot: Snapshot) -> str:
        is_plain = snapshot.expression is expression_of(snapshot.state, Mood.NEUTRAL)
        look = snapshot.state if is_plain and snapshot.state in _STATES_WITH_A_LOOK else snapshot.expression
        return self._pictures.get(look, "")
