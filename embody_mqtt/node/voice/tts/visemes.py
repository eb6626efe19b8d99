"""The shape of the mouth for each sound of the phonetic alphabet."""

from collections.abc import Iterable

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


def timed_visemes(sounds: Iterable[tuple[float, str]]) -> list[tuple[float, Viseme]]:
    """Marks of stress and length have no shape, so the one before them lasts."""
    return [(start, _SHAPES[sound]) for start, sound in sounds if sound in _SHAPES]
