"""One word without its Markdown and its pictures. Signs that carry meaning stay, and numbers stay apart."""

import html
import re
import unicodedata

from embody_mqtt.speech.marks import CROSS_OR_TIMES, MARKS, unified

_ADDRESS = re.compile(
    r"<?(?:\b(?P<scheme>[a-z]{2,8}://)|\b(?=www\.\w)|(?P<hidden>\bdata:\w+/|\bMEDIA:(?=\S))"
    r"|(?<![\w.@-])(?=[\w.-]+\.(?:com|org|net|edu|gov|io|dev)/))(?P<rest>[!-~\u00c0-\u052f]*)",
    re.ASCII,
)
_SITE = re.compile(r"(?:[^/?#]*@)?(?:www\.)?([^\W_](?:[\w.-]*[^\W_])?)")
_MARKUP = re.compile(
    r"<<<VOICE|VOICE>>>|\]\((?:[^()]|\([^()]*\))*\)?|\[\^?\d+\]|</?(?![a-z]+://)[a-zA-Z][^<>]*>"
    r"|^:[a-z_]+:(?!\w)|\bmailto:"
)
_OPERAND = r"(?:(?<=[\d)])|(?<=(?<![\w*])[a-zA-Z]))"
_TIMES = re.compile(_OPERAND + r"\\?\*(?=[-−(]?[$€£.]?\d|\(\w|[a-zA-Z]\b(?!\*(?!\w)))")
_POWER = re.compile(_OPERAND + r"\*\*(?=[-−(]?\d|[a-z]\b)")
_MARKS = re.compile(
    r"[*`\[\]\\]|~~|^#+(?![#\d])|^[<>]+(?=[^\W\d])|(?<![^\W_])_+|_+(?![^\W_])",
)
_ENDING = re.compile(r"[.,;:!?]*(?=[)*_`>\"']*$)")
_DRAWN_SIGNS = str.maketrans("➡➔➜➝➞➙⮕⬅⬆⬇➕➖➗", "→→→→→→→←↑↓+−÷")
# Stands where something was taken out, until it is known whether that parted two numbers.
_GAP = "\0"
_PARTING_GAP = re.compile(r"(?<=\d)\0+(?=\d)")


def is_sayable(text: str) -> bool:
    return any(character.isalnum() for character in text)


def is_arrow(character: str) -> bool:
    return "←" <= character <= "⇿" or "⟵" <= character <= "⟿"


def is_sign(character: str) -> bool:
    """Whether it means something even when it stands alone."""
    is_unit = "㍱" <= character <= "㏟"
    return is_unit or character in "&%‰^°℃℉№§⌀—–" or unicodedata.category(character) in ("Sm", "Sc")


def _is_picture(character: str) -> bool:
    if is_sign(character) or is_arrow(character) or character in MARKS + CROSS_OR_TIMES:
        return False
    is_emoji_part = character in "\ufe0e\ufe0f\u200d\u20e3ℹ‼⁉"
    return is_emoji_part or unicodedata.category(character) in ("So", "Sk", "Cc", "Cs", "Co", "Cn")


def ending(word: str) -> str:
    """The punctuation of a word that is left out still ends its clause."""
    found = _ENDING.search(word[-8:])
    return found[0] if found else ""


def _site(address: re.Match[str]) -> str:
    rest = address["rest"]
    site = None if address["hidden"] else _SITE.match(rest)
    if not site:
        return ending(rest)
    return site[1] + ")" * (rest.count(")") > rest.count("(")) + ending(rest)


def site_of(start: str) -> str:
    """For a word that is too long to say, which is most often an address."""
    address = _ADDRESS.search(start)
    return _site(address).rstrip(".,;:!?") if address else ""


def plain(word: str) -> str:
    if word.isalpha() and word.isascii():
        return word
    word = html.unescape(_ADDRESS.sub(_site, _MARKUP.sub(_GAP, word))).translate(_DRAWN_SIGNS)
    # An even number of them is emphasis.
    if word.count("**") % 2:
        word = _POWER.sub("^", word)
    word = _MARKS.sub(_GAP, _TIMES.sub("×", word)).replace("_", " ")
    word = "".join(_GAP if _is_picture(each) else each for each in unified(word))
    return " ".join(_PARTING_GAP.sub(" ", word).replace(_GAP, "").split())
