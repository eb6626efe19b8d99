"""Turns text into requests, with our own sentences or else with the library's."""

import re
import unicodedata
from collections.abc import Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import TYPE_CHECKING, Any

import yaml

from embody_mqtt.conversation.everyday.matcher import Match, Matcher
from embody_mqtt.conversation.everyday.timer_request import Request, fold
from embody_mqtt.conversation.lines import language_code
from embody_mqtt.protocol.timers import TimerKind

if TYPE_CHECKING:
    from embody_mqtt.conversation.everyday.timer_grammar import TimerGrammar

FOLDER: Traversable = files(__package__).joinpath("sentences", "timers")

_LIBRARY_ACTIONS = {
    "HassStartTimer": "start",
    "HassCancelTimer": "cancel",
    "HassCancelAllTimers": "cancel",
    "HassPauseTimer": "pause",
    "HassUnpauseTimer": "resume",
    "HassIncreaseTimer": "add",
    "HassDecreaseTimer": "remove",
    "HassTimerStatus": "status",
}


class TimerReader:
    """`readings` may block, and is then for one thread, unless it `is_quick` or the text `lacks_a_cue`."""

    def __init__(self, language: str) -> None:
        self._code = language_code(language)
        self.library = Matcher(language, "timers", _LIBRARY_ACTIONS)
        self._data: dict[str, Any] | None = None
        self._cues: re.Pattern[str] | None = None
        self._grammar: TimerGrammar | None = None

    @property
    def is_quick(self) -> bool:
        return bool(self._grammar)

    def load(self) -> None:
        if self._own_data():
            self._own_grammar()
        else:
            self.library.load()

    def readings(self, text: str, *, is_reply: bool = False) -> Iterator[tuple[Request, Match | None]]:
        """The best first. One from the library's sentences comes with its match."""
        text = unicodedata.normalize("NFC", text)
        if not self._own_data():
            yield from ((_from_library(each), each) for each in self.library.matches(text))
        elif is_reply or not self.lacks_a_cue(text):
            yield from ((each, None) for each in self._own_grammar().requests(text))

    def lacks_a_cue(self, text: str) -> bool:
        """Most sentences do, and are passed on for the price of one search."""
        return bool(self._cues and not self._cues.search(fold(unicodedata.normalize("NFC", text))))

    def _own_data(self) -> dict[str, Any]:
        if self._data is None:
            file = FOLDER.joinpath(f"{self._code}.yaml")
            self._data = dict(yaml.safe_load(file.read_text(encoding="utf-8"))) if file.is_file() else {}
            if self._data:
                self._cues = re.compile(fold(self._data.get("cues", "")))
        return self._data

    def _own_grammar(self) -> "TimerGrammar":
        if not self._grammar:
            from embody_mqtt.conversation.everyday.timer_grammar import TimerGrammar

            self._grammar = TimerGrammar(self._code, self._own_data())
        return self._grammar


def _from_library(match: Match) -> Request:
    def length(prefix: str) -> float | None:
        units = {"hours": 3600, "minutes": 60, "seconds": 1}
        return sum(float(match.slots.get(prefix + unit, 0)) * size for unit, size in units.items()) or None

    return Request(
        _LIBRARY_ACTIONS[match.intent],
        TimerKind.TIMER,
        name=str(match.slots.get("name", "")).strip(),
        seconds=length(""),
        total=length("start_"),
        all=match.intent == "HassCancelAllTimers",
    )
