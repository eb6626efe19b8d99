"""Weigh the cues in a reply, minding negation, supposition and trouble that has passed."""

import re
from collections import defaultdict
from itertools import islice

from embody_mqtt.persona.mood import _cues as cues
from embody_mqtt.persona.mood._prose import Sentence
from embody_mqtt.protocol.vocabulary import Mood

# In the model's units (log odds). Bad news outweighs politeness, and an apology outweighs bad news.
_TROUBLE, _RECOVERY, _EMOJI, _REPORT = 10.0, 4.0, 9.0, 1.5
_NEARBY = 40  # characters
_MAX_CUES = 4  # of one kind in a sentence
_HANGUL = re.compile(r"[ㄱ-ㅣ가-힣]")


def weigh(sentences: list[Sentence]) -> tuple[dict[Mood, float], list[str]]:
    """What to add to each mood's score, and the sentences that are left for the model to judge."""
    bonus: dict[Mood, float] = defaultdict(float)
    for_model = []
    troubled = recovered = False
    for sentence in sentences:
        text = sentence.text.lower()
        korean = bool(_HANGUL.search(text))
        news = _news(text, korean)
        for bad in news:
            if bad is not None:
                recovered, troubled = not bad and (troubled or recovered or "!" in text), bad
        if sentence.listed:
            continue
        # The model would read "no errors" as a complaint, and "nice try 😜" as praise.
        if (not news or news[-1]) and cues.EMOJI.keys().isdisjoint(text):
            for_model.append(sentence.text)
        tones = _tones(text, korean)
        for mood, weight in tones:
            bonus[mood] = max(bonus[mood], weight)
        if not tones and (cues.REPORT.search(text) or _is_impersonal(text)):
            bonus[Mood.NEUTRAL] = _REPORT
    if troubled:
        bonus[Mood.CONCERNED] = _TROUBLE
        bonus[Mood.HAPPY] = -_TROUBLE
    elif recovered:
        bonus[Mood.HAPPY] = max(bonus[Mood.HAPPY], _RECOVERY)
    return bonus, for_model


def _news(text: str, korean: bool) -> list[bool | None]:
    """In order: True for trouble, False for its repair, None for trouble that is denied or only supposed."""
    trouble, recovery = (
        (cues.KOREAN_TROUBLE, cues.KOREAN_RECOVERY) if korean else (cues.TROUBLE, cues.RECOVERY)
    )
    news: dict[int, bool | None] = {}
    repairs = _first(recovery, text)
    for match in repairs:
        news[match.start()] = None if _supposed(match) else _negated(match, korean)
    for match in _first(trouble, text):
        clause = _clause_before(match)
        # In "fixed the failing test" the trouble is the thing that was repaired.
        repaired = bool(repairs and recovery.search(clause)) and " and " not in clause
        news[match.start()] = None if repaired or _supposed(match) or _negated(match, korean) else True
    return [news[place] for place in sorted(news)]


def _tones(text: str, korean: bool) -> list[tuple[Mood, float]]:
    tones = [(cues.EMOJI[emoji], _EMOJI) for emoji in cues.EMOJI.keys() & text]
    for mood, weight, pattern in cues.KOREAN_WORDS if korean else cues.PHRASES:
        match = pattern.search(text)
        if match and not _negated(match, korean):
            tones.append((mood, weight))
    return tones


def _is_impersonal(text: str) -> bool:
    return text.endswith(".") and text.count(" ") >= 4 and not cues.PERSONAL.search(text)


def _first(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    return list(islice(pattern.finditer(text), _MAX_CUES))


def _clause_before(match: re.Match[str]) -> str:
    return cues.CLAUSE_END.split(match.string[max(match.start() - _NEARBY, 0) : match.start()])[-1]


def _supposed(match: re.Match[str]) -> bool:
    return bool(cues.SUPPOSED.search(_clause_before(match)))


def _negated(match: re.Match[str], korean: bool) -> bool:
    if korean:
        return bool(cues.KOREAN_NEGATED.match(match.string, match.end()))
    return bool(
        cues.NEGATED_BEFORE.search(_clause_before(match))
        or cues.NEGATED_AFTER.match(match.string, match.end())
    )
