"""Cuts streaming Markdown into the words that are worth saying.

It reads one character at a time, so it cannot tell how the text was cut into chunks. Its patterns only
ever meet one word of bounded length, which keeps the whole linear.
"""

import html
import re
import unicodedata
from collections.abc import Iterator
from enum import Enum, auto

# Scripts that put no space after a sentence.
WIDE_STOPS = "。！？｡"
_WIDE_MARKS = WIDE_STOPS + "，、；"
_LONGEST_WORD = 200

_FENCE = re.compile(r"(`{3,}(?!.*`)|~{3,})")
_LINE_MARK = re.compile(r"#{1,6}|>+|[-+*•]|\[[xX]?|\]|\[[xX]\]")
_NUMBERED = re.compile(r"(\d{1,3})[.)]")
_OPEN_TAG = re.compile(r"<(?:!--|a|img|div|span|p|br|details|font|table|td|th)$")
_ADDRESS = re.compile(
    r"(?:\b[a-z]{2,8}://|\bwww\.|\bmailto:|\bdata:\w+/|\bMEDIA:(?=\S)"
    r"|(?<![\w.-])[\w.-]+\.(?:com|org|net|edu|gov|io|dev)/)[!-~]*",
    re.ASCII,
)
_MARKUP = re.compile(
    r"<<<VOICE|VOICE>>>|\]\((?:[^()]|\([^()]*\))*\)?|\[\^?\d+\]|</?[a-zA-Z][^<>]*>|^:[a-z_]+:(?!\w)"
)
_SIGNS = re.compile(r"[*`\[\]\\|]|~~|^[#<>]+(?!\d)|(?<![^\W_])_+|_+(?![^\W_])")
_CODE = re.compile(r"[(){}<>=/\\$|;]|^-")
_ENDING = re.compile(r"[.,;:!?]*(?=[)*_`>\"']*$)")
_SPOKEN_SIGNS = frozenset("&+=%×÷<>°℃℉№$€£¥₩")


class Break(Enum):
    LINE = auto()
    # The end of a line that had bars between its words, as a table's row does.
    ROW = auto()


def is_sayable(text: str) -> bool:
    return any(character.isalnum() for character in text)


def _is_picture(character: str) -> bool:
    if character in _SPOKEN_SIGNS:
        return False
    is_emoji_part = character in "\ufe0e\ufe0f\u200d\u20e3ℹ‼⁉" or "←" <= character <= "⇿"
    return is_emoji_part or unicodedata.category(character) in ("So", "Sk", "Cc", "Cs", "Co", "Cn")


def _ending(word: str) -> str:
    """The punctuation of a word that is left out still ends its clause."""
    found = _ENDING.search(word[-8:])
    return found[0] if found else ""


def _plain(word: str) -> str:
    word = _ADDRESS.sub(lambda address: _ending(address[0]), _MARKUP.sub("", word))
    word = re.sub(r"(?<=\d)\*(?=\d)", "×", html.unescape(word))
    word = _SIGNS.sub("", word).replace("_", " ")
    return " ".join("".join(each for each in word if not _is_picture(each)).split())


class Words:
    def __init__(self) -> None:
        # The word that is still arriving.
        self.unfinished = ""
        self._fence = ""
        self._next_number = 1
        self._is_in_list = False
        self._follows_blank = False
        self._is_in_address = False
        self._start_line()

    def feed(self, text: str) -> Iterator[str | Break]:
        for character in text:
            if not character.isspace():
                self.unfinished += character
                if character not in _WIDE_MARKS and len(self.unfinished) < _LONGEST_WORD:
                    continue
            word, self.unfinished = self.unfinished, ""
            if word and (spoken := self._read(word, character)):
                yield spoken
            if character.isspace():
                self._is_in_address = False
                self._indent += (4 if character == "\t" else 1) * self._is_blank
            if character == "\n":
                yield Break.ROW if self._has_bar else Break.LINE
                self._follows_blank = self._is_blank or (self._follows_blank and self._is_skipped)
                self._start_line()

    def _start_line(self) -> None:
        self._indent = 0
        self._is_blank = self._is_at_start = True
        self._is_skipped = self._is_in_code = self._has_bar = self._has_label = False
        self._follows_digit = False
        # What ends the tag or image that is being left out.
        self._skip_until = ""

    def _read(self, word: str, after: str) -> str:
        is_first, self._is_blank = self._is_blank, False
        if self._is_skipped or (self._is_at_start and self._is_layout(word, after, is_first)):
            return ""
        self._is_at_start = False
        if self._is_in_address:
            return ""
        self._is_in_address = len(word) == _LONGEST_WORD and word.isascii()
        word = self._without_hidden(word)
        if after == "\n" and not self._is_in_code and (fence := re.fullmatch(r"(`{3,})\w*", word)):
            self._fence = fence[1]
            return ""
        if word == "*" and self._follows_digit:
            word = "×"
        self._follows_digit = word[-1:].isdigit()
        # "Wind: calm | Rain: none" is a line of prose, and no table.
        self._has_label |= word.rstrip("*_").endswith(":") and is_sayable(word) and not self._has_bar
        if word == "|" and self._has_label:
            return ","
        is_code = self._is_in_code or "`" in word
        self._is_in_code ^= len(re.findall("`+", word)) % 2 == 1
        self._has_bar |= word == "|" and not is_code
        if is_code and _CODE.search(word.strip("(),;") if "()" not in word else word):
            return _ending(word)
        return word if word in _SPOKEN_SIGNS else "" if self._is_in_address else _plain(word)

    def _is_layout(self, word: str, after: str, is_first: bool) -> bool:
        fence = _FENCE.match(word)
        if self._fence:
            if word.startswith(self._fence) and not word.strip("`~"):
                self._fence = ""
            self._is_skipped = word != ">"
            return True
        if fence:
            self._fence = fence[0]
        is_indented_code = is_first and self._indent >= 4 and self._follows_blank and not self._is_in_list
        if fence or is_indented_code or word.startswith("|") or re.fullmatch(r"\[.+\]:", word):
            self._is_skipped = True
            return True
        # "42." may be the answer; only a number that counts on from 1 is a list's.
        numbered = _NUMBERED.fullmatch(word) if after == " " else None
        is_item = bool(numbered and (int(numbered[1]) in (1, self._next_number) or self._is_in_list))
        if numbered and is_item:
            self._next_number = int(numbered[1]) + 1
        if is_first and not self._indent:
            self._is_in_list = is_item or word in "-+*"
        return is_item or bool(_LINE_MARK.fullmatch(word))

    def _without_hidden(self, word: str) -> str:
        before = ""
        if not self._skip_until:
            if tag := _OPEN_TAG.search(word):
                self._skip_until = ">"
                return word[: tag.start()]
            if "](" in word and ")" not in word.partition("](")[2]:
                self._skip_until = ")"
                return word
            before, image, word = word.partition("![")
            if not image:
                return before
            self._skip_until = ")"
        _, end, rest = word.partition(self._skip_until)
        if end:
            self._skip_until = ""
        return before + rest
