"""The tables that pick an expression, so that every body agrees."""

from typing import NamedTuple

from embody_mqtt.protocol.vocabulary import Expression, Mood, State, Zone

OF_STATE = {
    State.LISTENING: Expression.LISTENING,
    State.SPEAKING: Expression.SPEAKING,
    State.WAITING: Expression.ALERT,
    State.WORKING: Expression.THINKING,
    State.THINKING: Expression.THINKING,
    State.ERROR: Expression.FRUSTRATED,
    State.SLEEPING: Expression.SLEEPING,
    State.IDLE: Expression.IDLE,
    State.AWAY: Expression.IDLE,
}

OF_MOOD = {
    Mood.HAPPY: Expression.HAPPY,
    Mood.EXCITED: Expression.HAPPY,
    Mood.LOVING: Expression.LOVING,
    Mood.PLAYFUL: Expression.SILLY,
    Mood.CURIOUS: Expression.THINKING,
    Mood.SAD: Expression.SAD,
    Mood.SURPRISED: Expression.SHOCKED,
    Mood.CONCERNED: Expression.SAD,
}

# In every other state the face has something more urgent to tell than its mood.
STATES_THAT_SHOW_MOOD = frozenset({State.SPEAKING, State.IDLE, State.AWAY})


class Reaction(NamedTuple):
    mood: Mood
    expression: Expression


_CARESSED = Reaction(Mood.LOVING, Expression.LOVING)
_TEASED = Reaction(Mood.PLAYFUL, Expression.SILLY)

OF_TOUCH = {
    Zone.NOSE: Reaction(Mood.SURPRISED, Expression.SHOCKED),
    Zone.FOREHEAD: Reaction(Mood.CURIOUS, Expression.THINKING),
    Zone.CHEEK: _CARESSED,
    Zone.CHEEK_LEFT: _CARESSED,
    Zone.CHEEK_RIGHT: _CARESSED,
    Zone.GLASSES: _TEASED,
    Zone.EYE: _TEASED,
    Zone.EYE_LEFT: _TEASED,
    Zone.EYE_RIGHT: _TEASED,
    Zone.DOUBLE_TAP: Reaction(Mood.PLAYFUL, Expression.GOOFY),
}

# Poking the same spot again and again wears its patience out: the look from the nth poke on.
OF_PESTERING = {4: Expression.EXASPERATED, 6: Expression.MAD, 8: Expression.ANGRY}


def expression_of(state: State, mood: Mood) -> Expression:
    if state in STATES_THAT_SHOW_MOOD and mood in OF_MOOD:
        return OF_MOOD[mood]
    return OF_STATE[state]


def reaction_to(zone: Zone, times_in_a_row: int) -> Reaction:
    reaction = OF_TOUCH[zone]
    reached = [times for times in OF_PESTERING if times <= times_in_a_row]
    if reached and reaction is not _CARESSED:
        return Reaction(Mood.CONCERNED, OF_PESTERING[max(reached)])
    return reaction
