"""Which row of a pet's sheet plays for each of our states and moods."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from embody_mqtt.protocol.vocabulary import Expression, Mood, State

# As Hermes does, we tell the two layouts apart by their number of rows.
_NINE_ROWS = ("idle", "right", "left", "wave", "jump", "failed", "waiting", "run", "review")
_EIGHT_ROWS = ("idle", "wave", "run", "failed", "review", "jump")

# The first of these rows that the sheet has plays, or else the idle one.
OF_STATE: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(State, ()),
    State.WAITING: ("waiting", "wave"),
    State.WORKING: ("run", "right"),
    State.THINKING: ("review",),
    State.ERROR: ("failed",),
}
OF_MOOD: dict[str, tuple[str, ...]] = {
    Mood.HAPPY: ("wave", "jump"),
    Mood.EXCITED: ("jump", "wave"),
    Mood.LOVING: ("wave",),
    Mood.PLAYFUL: ("right", "jump"),
    Mood.CURIOUS: ("review",),
    Mood.SAD: ("failed",),
    Mood.SURPRISED: ("jump",),
    Mood.CONCERNED: ("waiting", "review"),
    Expression.SHOCKED: ("jump",),
    Expression.ANGRY: ("failed",),
    Expression.MAD: ("failed",),
    Expression.FRUSTRATED: ("failed",),
    Expression.EXASPERATED: ("waiting", "failed"),
    Expression.SILLY: ("right", "jump"),
    Expression.GOOFY: ("left", "jump"),
}


class Strip(NamedTuple):
    """The first `cells` cells of a row, of which none is empty."""

    row: int
    cells: int


def strips(wishes: Mapping[str, tuple[str, ...]], cells: Sequence[int]) -> dict[str, Strip]:
    """`cells` counts the drawn cells of each row, and the first row has some."""
    layout = _NINE_ROWS if len(cells) >= len(_NINE_ROWS) else _EIGHT_ROWS
    drawn = {name: Strip(row, cells[row]) for row, name in enumerate(layout[: len(cells)]) if cells[row]}
    return {
        str(look): next(drawn[name] for name in (*names, "idle") if name in drawn)
        for look, names in wishes.items()
    }
