"""Matches a whole sentence against Home Assistant's sentences and our own."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from threading import Lock
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from embody_mqtt.conversation.everyday.grammar import Grammar

# No command is longer, and the time that a wildcard takes grows with the text.
MOST_CHARACTERS = 300


@dataclass(frozen=True)
class Match:
    intent: str
    slots: dict[str, Any] = field(default_factory=dict)
    # The words that filled each slot, with the speaker's own punctuation.
    said: dict[str, str] = field(default_factory=dict)
    # The key of the library's answer.
    response: str = "default"


class Matcher:
    """Knows the library's `intents`, and all of `sentences/NAME/LANGUAGE.yaml`. For any thread.

    The first use blocks while the sentences load, so a handler calls `load` on another thread first.
    """

    def __init__(self, language: str, name: str, intents: Iterable[str]) -> None:
        self._language, self._name, self._intents = language, name, tuple(intents)
        self._grammar: Grammar | None = None
        self._loading = Lock()

    @property
    def is_loaded(self) -> bool:
        return self._grammar is not None

    def load(self) -> "Grammar":
        with self._loading:
            if not self._grammar:
                from embody_mqtt.conversation.everyday.grammar import Grammar

                self._grammar = Grammar(self._language, self._name, self._intents)
            return self._grammar

    def match(self, text: str) -> Match | None:
        """The reading that leaves least to wildcards. Among equals, our own sentences come first."""
        return next(self.matches(text), None)

    def matches(self, text: str) -> Iterator[Match]:
        """Every reading, the best first."""
        if len(text) > MOST_CHARACTERS:
            return
        for result in self.load().readings(text):
            slots = {name: each for name, each in result.entities.items() if name != "area" or each.text}
            yield Match(
                result.intent.name,
                {name: each.value for name, each in slots.items()},
                {name: text[slice(*each.text_span)] for name, each in slots.items() if each.text_span},
                result.response or "default",
            )

    def response(self, match: Match) -> str | None:
        """The library's Jinja template for the answer, if it has one."""
        return self.load().responses.get(match.intent, {}).get(match.response)
