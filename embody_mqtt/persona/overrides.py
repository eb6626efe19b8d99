"""The commands in force. Every member holds them, so that a new director loses nothing."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from embody_mqtt.errors import PayloadError
from embody_mqtt.persona.expressions import reaction_to
from embody_mqtt.protocol import limits
from embody_mqtt.protocol.commands import Command, SetExpression, SetMood, SetSleep, SetState, Touch
from embody_mqtt.protocol.report import (
    Activity,
    HeldExpression,
    HeldMood,
    HeldSleep,
    HeldSource,
    HeldSources,
    Holdings,
)
from embody_mqtt.protocol.vocabulary import Expression, Mood, State, Zone

STATE_SECONDS = 60.0
ERROR_SECONDS = 5.0
TOUCH_SECONDS = 3.0


class InForce(NamedTuple):
    sleep: bool = False
    mood: Mood = Mood.NEUTRAL
    expression: Expression | None = None
    sources: tuple[Activity, ...] = ()
    # In the same order.
    source_ids: tuple[str, ...] = ()


class _Source(NamedTuple):
    activity: Activity
    until: float


class Overrides:
    def __init__(
        self, mood_hold: float, *, sleep: bool = False, least_count: Callable[[], int] = int
    ) -> None:
        """`least_count` is a clock, which orders the sleep commands of members that have never met."""
        self._least_count = least_count
        self._mood_hold = mood_hold
        self._sleep = HeldSleep(on=sleep)
        self._mood, self._mood_until = HeldMood(), -inf
        self._expression, self._expression_until = HeldExpression(), -inf
        self._sources: dict[str, _Source] = {}
        self._sources_count = 0
        self._last_touch: tuple[Zone | None, float, int] = (None, -inf, 0)
        self._had_agent = False

    def apply(self, command: Command, now: float) -> None:
        """Commands of other kinds change nothing. Raises PayloadError for one source too many."""
        match command:
            case SetState():
                self._set_source(command, now)
            case SetMood():
                self._set_mood(command.mood, command.ttl, now)
            case SetExpression():
                self._set_expression(command.expression, command.ttl, now)
            case SetSleep():
                count = max(self._sleep.count + 1, self._least_count())
                self._sleep = HeldSleep(count=count, on=command.sleep)
            case Touch():
                self._react(command.zone, now)

    @property
    def sleep(self) -> HeldSleep:
        return self._sleep

    def adopt_sleep(self, theirs: HeldSleep) -> None:
        if theirs.beats(self._sleep):
            self._sleep = theirs

    def adopt(self, theirs: Holdings, now: float) -> None:
        """Take over whatever another member has seen more commands about."""
        self.adopt_sleep(theirs.sleep)
        if theirs.mood.count > self._mood.count:
            self._mood, self._mood_until = theirs.mood, now + theirs.mood.left
        if theirs.expression.count > self._expression.count:
            self._expression, self._expression_until = theirs.expression, now + theirs.expression.left
        if theirs.sources.count > self._sources_count:
            self._sources_count = theirs.sources.count
            self._sources = {
                name: _Source(Activity(state=held.state, tool=held.tool, label=held.label), now + held.left)
                for name, held in theirs.sources.by_name.items()
            }

    def note_speech(self, speaking: bool, now: float) -> None:
        """A mood lasts while the persona speaks; its hold begins when the speech ends."""
        if speaking and self._mood.follows_speech and self._mood_until > now:
            self._mood_until = inf
        elif not speaking and self._mood_until == inf:
            self._mood_until = now + self._mood_hold

    def note_agent(self, is_here: bool, *, speaking: bool) -> None:
        """The mood and the expression end with the last agent, once its last words have been said.

        Every member sees it go, so the counts stay as they are, and a later command still wins.
        """
        if is_here:
            self._had_agent = True
        elif self._had_agent and not speaking:
            self._had_agent = False
            self._mood_until = self._expression_until = -inf

    def in_force(self, now: float) -> InForce:
        sources = sorted(self._live_sources(now).items())
        return InForce(
            self._sleep.on,
            self._mood.word if self._mood_until > now else Mood.NEUTRAL,
            self._expression.word if self._expression_until > now else None,
            tuple(source.activity for _, source in sources),
            tuple(source_id for source_id, _ in sources),
        )

    def next_expiry(self, now: float) -> float:
        ends = [self._mood_until, self._expression_until, *(each.until for each in self._sources.values())]
        return min((end for end in ends if end > now), default=inf)

    def holdings(self, now: float) -> Holdings:
        def left(until: float) -> float:
            return self._mood_hold if until == inf else round(max(0.0, until - now), 3)

        by_name = {
            name: HeldSource(**dict(source.activity), left=left(source.until))
            for name, source in self._live_sources(now).items()
        }
        return Holdings(
            sleep=self._sleep,
            mood=self._mood.model_copy(update={"left": left(self._mood_until)}),
            expression=self._expression.model_copy(update={"left": left(self._expression_until)}),
            sources=HeldSources(count=self._sources_count, by_name=by_name),
        )

    def _live_sources(self, now: float) -> dict[str, _Source]:
        return {name: source for name, source in self._sources.items() if source.until > now}

    def _set_source(self, command: SetState, now: float) -> None:
        sources = self._live_sources(now)
        sources.pop(command.source, None)
        if command.state is not State.AWAY:
            if len(sources) >= limits.SOURCES:
                raise PayloadError(f"at most {limits.SOURCES} sources may hold a state at once")
            usual = ERROR_SECONDS if command.state is State.ERROR else STATE_SECONDS
            activity = Activity(state=command.state, tool=command.tool, label=command.label)
            sources[command.source] = _Source(activity, now + (usual if command.ttl is None else command.ttl))
        self._sources = sources
        self._sources_count += 1

    def _set_mood(self, mood: Mood, ttl: float | None, now: float) -> None:
        self._mood = HeldMood(count=self._mood.count + 1, word=mood, follows_speech=ttl is None)
        self._mood_until = now + (self._mood_hold if ttl is None else ttl)

    def _set_expression(self, expression: Expression, ttl: float | None, now: float) -> None:
        self._expression = HeldExpression(count=self._expression.count + 1, word=expression)
        seconds = self._mood_hold if ttl is None else ttl
        self._expression_until = -inf if expression is Expression.IDLE else now + seconds

    def _react(self, zone: Zone, now: float) -> None:
        last_zone, last_at, times = self._last_touch
        times = times + 1 if zone is last_zone and now - last_at < TOUCH_SECONDS else 1
        self._last_touch = (zone, now, times)
        reaction = reaction_to(zone, times)
        self._set_mood(reaction.mood, TOUCH_SECONDS, now)
        self._set_expression(reaction.expression, TOUCH_SECONDS, now)
