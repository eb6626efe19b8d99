"""Reads our own sentences about timers. Importing and building this is slow, and reading is quick.

The sentences are hassil's templates, but they run as regular expressions. hassil's matcher cannot tell where
a name ends and a length begins, nor add up "an hour and a half", and it takes milliseconds for each sentence.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple

from hassil.expression import Alternative, Expression, Group, ListReference, RuleReference, TextChunk
from hassil.parse_expression import parse_sentence
from unicode_rbnf import RbnfEngine

from embody_mqtt.conversation.everyday.timer_request import Clock, Request, fold
from embody_mqtt.protocol.timers import TimerKind

# A minus stays with its number, so that "-5 minutes" is no length.
_WORD = re.compile(r"(?:(?<!\w)-)?\d+(?:[.,/]\d+)?|½|[^\W\d_½]+")
_THOUSANDS = re.compile(r"[.,](?=\d{3}$)")
_LARGEST_SPELLED = 120
_MOST_WORDS_IN_A_NUMBER = 4
_SECONDS = {"hours": 3600, "minutes": 60, "seconds": 1}
# Slots that take their values from another slot's list.
_LISTS = {"total": "length"}


class _Word(NamedTuple):
    text: str
    start: int
    end: int


class TimerGrammar:
    def __init__(self, language: str, data: Mapping[str, Any]) -> None:
        self._data = data
        self._numbers = _number_words(language)
        self._endings = re.compile(fold(data.get("number_endings", "$")))
        self._edge = "" if data.get("spaces") == "optional" else r"\b"
        self._serial = count()
        self._rules: dict[str, Expression] = {
            name: _parse(template) for name, template in data.get("rules", {}).items()
        }
        self._slots = self._plain_slots()
        self._lists = {
            name: [(self._compile(template), value) for template, value in entries.items()]
            for name, entries in data["lists"].items()
        }
        for name, entries in data["lists"].items():
            self._slots[name] = "|".join(self._pattern(_parse(each), capture=False) for each in entries)
        self._slots |= {slot: self._slots[name] for slot, name in _LISTS.items()}
        openers, skip = self._choice("openers"), self._choice("skip")
        self._filler = re.compile(rf"^(?:(?:{openers}|{skip})\b ?)+|\b{skip}\b")
        self._guards = {
            slot: re.compile(self._edge + self._choice(f"not_in_{slot}") + self._edge)
            for slot in ("name", "text")
        }
        # Starting comes last, or "cancel timer for 10 minutes" would start one that is named "cancel".
        in_order = sorted(data["sentences"].items(), key=lambda pair: pair[0].startswith("start"))
        self._sentences = [(key, self._compile(each)) for key, templates in in_order for each in templates]

    def requests(self, text: str) -> Iterator[Request]:
        """Each reading of the whole text, the best first."""
        words = self._without_filler(self._words(text))
        plain = " ".join(each.text for each in words)
        for key, sentence in self._sentences:
            if not (match := sentence.fullmatch(plain)):
                continue
            spans = {slot.removeprefix("usual_"): span for slot, span in _spans(match).items()}
            slots = {slot: plain[slice(*span)].strip() for slot, span in spans.items()}
            if any(guard.search(slots[slot]) for slot, guard in self._guards.items() if slot in slots):
                continue
            said = {slot: _as_said(text, words, *spans[slot]) for slot in self._guards if slot in slots}
            if request := self._request(key, slots, said):
                yield request

    def _request(self, key: str, slots: dict[str, str], said: dict[str, str]) -> Request | None:
        action, _, kind = key.partition(" ")
        # In French, "7 heures" is a length and a time of day, so both are looked for among the timers.
        called = slots.get("total") or slots.get("clock") or ""
        total, clock = self._length(called), self._clock(called, slots)
        if "clock" in slots and not clock and (action == "start" or not total):
            return None
        for slot in ("kind", "kinds"):
            kind = kind or self._look_up(slot, slots.get(slot, ""))[0]
        return Request(
            action,
            TimerKind(kind) if kind else None,
            seconds=self._length(slots.get("length", "")),
            total=total,
            clock=clock,
            all="all" in slots or "kinds" in slots,
            here="here" in slots,
            name=said.get("name", ""),
            text=said.get("text", ""),
        )

    def _look_up(self, name: str, text: str) -> tuple[Any, dict[str, str]]:
        """The value of the list's first entry that fits, and that entry's own slots."""
        for entry, value in self._lists.get(name, ()) if text else ():
            if match := entry.fullmatch(text):
                return value, {slot: text[slice(*span)] for slot, span in _spans(match).items()}
        return None, {}

    def _length(self, text: str) -> float | None:
        more, units = self._look_up("length", text)
        if more is None:
            return None
        return float(round(more + sum(_number(number) * _SECONDS[unit] for unit, number in units.items())))

    def _clock(self, text: str, slots: dict[str, str]) -> Clock | None:
        more, parts = self._look_up("clock", text)
        if more is None:
            return None
        if digits := parts.get("hhmm"):
            parts = {"hour": digits[:-2], "minute": digits[-2:]}
        hour, minute, before = (
            int(_number(parts.get(each, "0").lstrip("."))) for each in ("hour", "minute", "before")
        )
        if hour > 24 or max(minute, before) > 59:
            return None
        day = self._look_up("day", slots.get("day", ""))[0]
        if "hour" not in parts:
            return Clock(0, more + minute - before, is_exact=True, day=day)
        part = self._look_up("part", slots.get("part", ""))[0]
        return Clock(hour, more + minute - before, parts["hour"].startswith("0"), part, day)

    # From text to plain words.

    def _words(self, text: str) -> list[_Word]:
        """With numbers in digits. The words for 1 stay, since they are articles too."""
        words: list[_Word] = []
        for match in _WORD.finditer(fold(text)):
            word, (start, end) = match[0].replace("½", "1/2"), match.span()
            ending = self._endings.search(word, 1)
            if ending and ending[0] and self._numbers.get(word[: ending.start()], 1) != 1:
                cut = ending.start()
                words += [_Word(word[:cut], start, start + cut), _Word(word[cut:], start + cut, end)]
            else:
                words.append(_Word(word, start, end))
        joined: list[_Word] = []
        while words:
            taken = words[0]
            used = 1
            for size in range(1, min(_MOST_WORDS_IN_A_NUMBER, len(words)) + 1):
                value = self._numbers.get("".join(each.text for each in words[:size]), 1)
                if value != 1:
                    taken, used = _Word(str(value), words[0].start, words[size - 1].end), size
            joined.append(taken)
            del words[:used]
        return joined

    def _without_filler(self, words: list[_Word]) -> list[_Word]:
        filler = [each.span() for each in self._filler.finditer(" ".join(word.text for word in words))]
        return [word for at, word in _placed(words) if not any(start <= at < end for start, end in filler)]

    # From templates to regular expressions.

    def _plain_slots(self) -> dict[str, str]:
        ones = "|".join([word for word, value in self._numbers.items() if value == 1] or ["1"])
        amount = rf"(?<!\d)\d{{1,9}}(?:[.,]\d{{1,3}})?(?!\d)|{ones}"
        small = rf"(?<!\d)\d\d?(?!\d)|{ones}"
        articles = self._choice("ones")
        return {
            "hours": f"{amount}|{articles}",
            "minutes": f"{amount}|{articles}",
            # "A second timer" is not one that runs for a second.
            "seconds": amount,
            "hour": small,
            "minute": rf"\.\d\d(?!\d)|{small}",
            "before": small,
            "hhmm": r"(?<!\d)\d{3,4}(?!\d)",
            "digits": r"\d+",
            "name": r"\b[^\W\d]+?(?: [^\W\d]+?){0,2}?",
            "usual_name": self._choice("usual_names"),
            "text": r"\b\w.*?",
        }

    def _choice(self, key: str) -> str:
        return self._pattern(_parse(self._data[key]), capture=False) if key in self._data else "(?!)"

    def _compile(self, template: str) -> re.Pattern[str]:
        return re.compile(self._pattern(_parse(template), capture=True))

    def _pattern(self, expression: Expression, *, capture: bool) -> str:
        if isinstance(expression, TextChunk):
            return self._literal(expression.text)
        if isinstance(expression, RuleReference):
            return self._pattern(self._rules[expression.rule_name], capture=capture)
        if isinstance(expression, ListReference):
            slot = expression.list_name
            return f"(?{f'P<{slot}_{next(self._serial)}>' if capture else ':'}{self._slots[slot]})"
        assert isinstance(expression, Group)
        parts = [self._pattern(each, capture=capture) for each in expression.items]
        return f"(?:{'|'.join(parts)})" if isinstance(expression, Alternative) else "".join(parts)

    def _literal(self, text: str) -> str:
        space = f"{self._edge} ?+"
        spelled = space.join(_WORD.findall(fold(text)))
        if not spelled:
            return space if text else ""
        in_digits = space.join(each.text for each in self._words(text))
        words = spelled if spelled == in_digits else f"(?:{spelled}|{in_digits})"
        return f"{'' if text[0].isalnum() else space}{words}{'' if text[-1].isalnum() else space}"


def _parse(template: str) -> Expression:
    return parse_sentence(f"({template})").expression


def _number_words(language: str) -> dict[str, int]:
    """In every gender and case, with no spaces or hyphens."""
    words: dict[str, int] = {}
    # A language that the library cannot spell takes digits only.
    with suppress(ValueError):
        engine = RbnfEngine.for_language(language)
        for value in range(_LARGEST_SPELLED + 1):
            for spelled in engine.format_number(value).text_by_ruleset.values():
                words.setdefault("".join(_WORD.findall(fold(spelled))), value)
    return {word: value for word, value in words.items() if word.isalpha()}


def _number(text: str) -> float:
    return float(_THOUSANDS.sub("", text).replace(",", ".")) if text[0].isdigit() else 1


def _spans(match: re.Match[str]) -> dict[str, tuple[int, int]]:
    return {name.rpartition("_")[0]: match.span(name) for name, text in match.groupdict().items() if text}


def _placed(words: list[_Word]) -> Iterator[tuple[int, _Word]]:
    """Each with its place in the words joined by spaces."""
    at = 0
    for word in words:
        yield at, word
        at += len(word.text) + 1


def _as_said(text: str, words: list[_Word], start: int, end: int) -> str:
    """That part of the plain words, in the speaker's own spelling."""
    inside = [(at, word) for at, word in _placed(words) if start < at + len(word.text) and at < end]
    at, last = inside[-1]
    return text[inside[0][1].start : last.end - max(0, at + len(last.text) - end)]
