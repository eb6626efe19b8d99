"""What a transcript holds: its words, a wake phrase, or a filler."""

import re
import unicodedata
from difflib import SequenceMatcher

_WORD = re.compile(r"[^\W_]+")
_FILLER = re.compile(r"u+[hm]+|h+m+|m+h?m+|e+r+m*|[aeo]+h+|huh|[음어아흠으]+|([^\W\d])\1{2,}")
# A recogniser may write either queue, whichever the phrase is in.
_SAME_WORD = {"헤이": "hey", "자비스": "jarvis", "자스비": "jarvis", "헤르메스": "hermes", "ok": "okay"}
_SAME_WORD |= dict.fromkeys(("hay", "hei"), "hey")

_SURE_LIKENESS = 0.8
# Enough where a model has heard the phrase, or where a miss would let the persona wake itself.
_LOOSE_LIKENESS = 0.65
_WORD_LIKENESS = 0.7
_WORDS_IN_A_PRE_ROLL = 5


def words_of(text: str) -> list[str]:
    found = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return [_SAME_WORD.get(word, word) for word in found]


def letters_of(text: str) -> str:
    """Hangul comes apart into its letters, so that one wrong vowel is one mistake and not a syllable."""
    return unicodedata.normalize("NFKD", "".join(words_of(text)))


def is_filler(text: str) -> bool:
    return all(_FILLER.fullmatch(word) for word in words_of(text))


def after_phrase(text: str, phrase: str, *, was_heard: bool = False) -> str | None:
    """What follows the wake phrase, or None if the text does not start with it.

    Where a model `was_heard` to fire, the phrase may be spelt worse, and come a few words in.
    """
    starts, least = (_WORDS_IN_A_PRE_ROLL, _LOOSE_LIKENESS) if was_heard else (1, _SURE_LIKENESS)
    likeness, end = _find(text, phrase, starts)
    if not was_heard and not _has_every_part(text[:end], phrase):
        return None
    return re.sub(r"^[\s,.!?:;…、。，！？—]+", "", text[end:]).strip() if likeness >= least else None


def _has_every_part(heard: str, phrase: str) -> bool:
    """A long name must not carry the match alone, or "the assistant" would do for "hey assistant"."""
    first, _, rest = phrase.strip().partition(" ")
    for spell in (letters_of, _as_written):
        letters, cut = spell(heard), len(spell(first))
        pairs = ((letters[:cut], spell(first)), (letters[cut:], spell(rest)))
        if not rest or all(SequenceMatcher(None, *pair).ratio() >= _WORD_LIKENESS for pair in pairs):
            return True
    return False


def mentions(text: str, phrase: str) -> bool:
    return _find(text, phrase, len(text))[0] >= _LOOSE_LIKENESS


def _find(text: str, phrase: str, starts: int) -> tuple[float, int]:
    """The likeness and the end of the run of words that is most like the phrase."""
    # Chinese and Japanese have no spaces, so each of their characters counts as a word.
    spans = [word.span() for word in re.finditer(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+", text)]
    spellings = {letters_of(phrase), _as_written(phrase)}
    longest, best = 2 * max(map(len, spellings)), (0.0, 0)
    for first, (start, _) in enumerate(spans[:starts]):
        for _, end in spans[first : first + longest]:
            if end - start > longest + 4:
                break
            for heard in {letters_of(text[start:end]), _as_written(text[start:end])}:
                likeness = max(SequenceMatcher(None, heard, each).ratio() for each in spellings)
                if likeness > best[0]:
                    best = likeness, end
    return best


def _as_written(text: str) -> str:
    return "".join(_WORD.findall(unicodedata.normalize("NFKD", text).casefold()))
