"""The shape of the mouth for each sound, from an engine's phonemes or from its timed letters."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from embody_mqtt.audio.samples import Audio
from embody_mqtt.protocol.node import Viseme

_SOUNDS = {
    Viseme.REST: "^$.,;:!?",
    Viseme.CLOSED: "pbm",
    Viseme.LIP: "fvʋ",
    Viseme.TEETH: "tdnszʃʒθðlkɡŋɾçɕ",
    Viseme.OPEN: "aɑɐæʌəɚɜhx",
    Viseme.WIDE: "iɪeɛjᵻɨɯ",
    Viseme.ROUND: "oɔɒøœɹr",
    Viseme.PUCKER: "uʊwyʏ",
}
_SHAPES = {sound: shape for shape, sounds in _SOUNDS.items() for sound in sounds}
# Where a Latin letter or a part of a Hangul syllable is not its own phonetic sign.
_LETTERS = str.maketrans(
    "cgq" + unicodedata.normalize("NFKD", "ㅁㅂㅃㅍㅏㅑㅓㅕㅘㅝㅐㅔㅖㅣㅡㅢㅗㅛㅜㅠ") + "\u11b7\u11b8",
    "kkk" + "mbppaaʌʌaʌeeeiɯioouu" + "mp",
)

# Each shape, after the second of the sentence at which it begins.
Timeline = list[tuple[float, Viseme]]


def timed_visemes(sounds: Iterable[tuple[float, str]]) -> Timeline:
    """Marks of stress and length have no shape, so the one before them lasts."""
    return [(start, _SHAPES[sound]) for start, sound in sounds if sound in _SHAPES]


def spelt_visemes(text: str, start: float, end: float) -> Timeline:
    """The letters share the time evenly. After them, the mouth follows loudness alone."""
    letters = unicodedata.normalize("NFD", text.lower()).translate(_LETTERS)
    shapes = [_SHAPES[each] for each in letters if each.isalpha() and each in _SHAPES]
    timed = [(start + (end - start) * place / len(shapes), shape) for place, shape in enumerate(shapes)]
    return [*timed, (end, Viseme.OPEN)] if timed else []


def with_visemes(pieces: Iterable[Audio], timeline: Timeline) -> Iterator[Audio]:
    """The timeline may grow while the pieces come."""
    elapsed = 0.0
    for audio in pieces:
        current = max(0, bisect_right(timeline, elapsed, key=lambda each: each[0]) - 1)
        yield audio._replace(visemes=tuple((at - elapsed, shape) for at, shape in timeline[current:]))
        elapsed += len(audio.samples) / audio.rate
