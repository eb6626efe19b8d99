"""The way of a heard sentence: the open question, everyday commands, the home, and the agent."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Protocol

from embody_mqtt.bus.loop import Action
from embody_mqtt.config import Config
from embody_mqtt.conversation.handler import Handler, Sentence
from embody_mqtt.conversation.lines import line
from embody_mqtt.conversation.question import OpenQuestion
from embody_mqtt.conversation.stop import EndRinging, StopTurn
from embody_mqtt.member import Member

if TYPE_CHECKING:
    from embody_mqtt.conversation.timers.keeper import Keeper

log = logging.getLogger(__name__)

# Called on the member's thread before each step, with what gives the sentence to that step.
Gate = Callable[[Handler, Action], object]
# Each is told of every step that gets a sentence in this process, and must not block.
on_offer: list[Callable[[Handler, Sentence], object]] = []


class LastingHandler(Handler, Protocol):
    """One whose work cannot be taken back, so that half a sentence would do harm."""

    def may_match(self, text: str) -> bool:
        """Whether it is likely to carry the text out. Quick, and it asks nobody."""


class Route:
    """One a process. It holds the steps that all rooms share, and each caller brings its own last step."""

    def __init__(
        self,
        config: Config,
        *,
        keeper: "Keeper | None" = None,
        timers: LastingHandler | None = None,
        everyday: LastingHandler | None = None,
        home: LastingHandler | None = None,
    ) -> None:
        self._is_on, self.keeper = config.route, keeper
        self._ringing = EndRinging(keeper) if keeper else None
        self._question = OpenQuestion() if config.route.question else None
        self._stop = StopTurn()
        self._timers, self._everyday, self._home = timers, everyday, home

    def steps(
        self, agent: Handler, *, asks_question: bool = True, reaches_home: bool = True
    ) -> list[Handler]:
        """No key turns "stop" off, or nothing that is said could end a ringing timer or a turn."""
        steps = (
            self._ringing,
            self._question if asks_question else None,
            self._stop,
            *((self._timers, self._everyday) if self._is_on.everyday else ()),
            self._home if self._is_on.home and reaches_home else None,
            agent if self._is_on.agent else None,
        )
        return [step for step in steps if step]

    def needs_silence(self, step: Handler, text: str, member: Member, *, is_agent_at_work: bool) -> bool:
        """Whether a room must know that the speaker has finished, before this step gets the text."""
        if self._question and step is self._question:
            return self._question.may_match(member, text)
        if step is self._stop:
            return self._stop.may_be_half(member, text, is_agent_at_work=is_agent_at_work)
        lasting = (self._timers, self._everyday, self._home)
        return any(each and each is step and each.may_match(text) for each in lasting)

    def may_revise(self, step: Handler | None) -> bool:
        """Whether a sentence that this step has answered may be routed again, once it has grown longer."""
        return step is not None and step is self._everyday

    def is_ringing(self, node: str) -> bool:
        return bool(self.keeper and self.keeper.is_ringing(node))


def follow(steps: Sequence[Handler], sentence: Sentence, gate: Gate = lambda _, go: go()) -> None:
    """For the member's own thread. Offers the sentence to each step in turn. It fails if none takes it."""
    if not steps:
        sentence.fail(line(sentence.member.config.voice.language, "not_taken"))
        return
    pass_on = partial(sentence.member.loop.run, partial(follow, steps[1:], sentence, gate))
    gate(steps[0], partial(_offer, steps[0], replace(sentence, pass_on=pass_on)))


def _offer(step: Handler, sentence: Sentence) -> None:
    for watcher in on_offer:
        watcher(step, sentence)
    try:
        step.take(sentence)
    except Exception:
        # It may have done part of the work, so no later step gets the sentence.
        log.exception("a step of the route failed")
        sentence.fail(line(sentence.member.config.voice.language, "step_failed"))
