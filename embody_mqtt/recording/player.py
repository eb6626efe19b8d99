"""Acts a recording out as an agent would. Its only command is the mood, so it asks nothing of anyone."""

import time
from collections.abc import Sequence

from embody_mqtt.member import Member
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.commands import SetMood
from embody_mqtt.protocol.messages import Snapshot
from embody_mqtt.protocol.vocabulary import NONE, Mood, State
from embody_mqtt.recording.format import Moment

_AT_REST = Snapshot(state=State.IDLE)
# Night mode is the house's own, and a player that is connected is not away.
_RESTING = {State.IDLE, State.SLEEPING, State.AWAY}
# A mood outlasts its recorded time by this much, so that the next one finds it still showing.
_MOOD_SLACK_SECONDS = 1


def play(moments: Sequence[Moment], member: Member, speed: float = 1) -> None:
    """Blocks until the end, and leaves the persona at rest even when interrupted."""
    began = time.monotonic()
    mood = Mood.NEUTRAL
    try:
        for index, (t, recorded) in enumerate(moments):
            time.sleep(max(0, began + (t - moments[0].t) / speed - time.monotonic()))
            snapshot = recorded or _AT_REST
            if snapshot.mood is not mood:
                mood = snapshot.mood
                ttl = _mood_seconds(moments, index) / speed + _MOOD_SLACK_SECONDS
                member.send(SetMood(mood=mood, ttl=min(ttl, limits.TTL_SECONDS)))
            _act(member, snapshot)
    finally:
        if mood is not Mood.NEUTRAL:
            member.send(SetMood(mood=Mood.NEUTRAL))
        _act(member, _AT_REST)


def _act(member: Member, snapshot: Snapshot) -> None:
    if snapshot.state in _RESTING:
        snapshot = _AT_REST
    tool = None if snapshot.tool == NONE else snapshot.tool
    member.update(state=snapshot.state, tool=tool, label=snapshot.label or None)


def _mood_seconds(moments: Sequence[Moment], index: int) -> float:
    """How long the mood that starts at `index` lasted."""
    start, *later = moments[index:]
    mood = (start.snapshot or _AT_REST).mood
    end = next((each for each in later if (each.snapshot or _AT_REST).mood is not mood), moments[-1])
    return end.t - start.t
