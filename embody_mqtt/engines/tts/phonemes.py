"""Turns text into phonemes for Piper and Kokoro, which share one espeak-ng."""

import threading
from collections.abc import Callable

# espeak-ng keeps its language and its results in globals, and rooms speak at once.
espeak_lock = threading.Lock()


def as_one_sentence(phonemize: Callable[[str], list[list[str]]], text: str) -> list[str]:
    """espeak-ng would end a sentence at any dot, as after "Dr."."""
    with espeak_lock:
        pieces = phonemize(text)
    phonemes: list[str] = []
    for piece in filter(None, pieces):
        if phonemes[-1:] == ["."]:
            phonemes.pop()
        phonemes += [" ", *piece] if phonemes else piece
    return phonemes
