"""Cuts streaming Markdown into the words that are worth saying.

It reads one character at a time, so it cannot tell how the text was cut into chunks. Its patterns only
ever meet one word of bounded length, which keeps the whole linear.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto

from embody_mqtt.speech.blocks import Block, Blocks
from embody_mqtt.speech.marks import DONE, SURE_TICK, TICK, TO_DO
from embody_mqtt.speech.plain import ending, is_sayable, plain, site_of
from embody_mqtt.speech.reasoning import ReasoningFilter
from embody_mqtt.speech.stops import BAR_STOPS, GERMAN_MONTH, WIDE_MARKS, WIDE_STOPS
from embody_mqtt.speech.struck import Strike

__all__ = ["WIDE_STOPS", "Break", "Token", "Words", "is_sayable"]

_LONGEST_WORD = 200
# A longer line is no table's row, and is shown cut.
_LONGEST_LINE = 4000
_AFTER_STOP = "\"'”’»)」』）*_" + BAR_STOPS + WIDE_MARKS

_FENCE = re.compile(r"(`{3,}(?!.*`)|~{3,})")
_LINE_MARK = re.compile(r"#{1,6}|>+|[-+*•]|\[[xX]?|\]|\[[xX]\]")
_BOX = re.compile(r"\[([ xX])\]\s$")
_NUMBERED = re.compile(r"(\d{1,3})[.)]")
_OPEN_TAG = re.compile(r"<(?:!--|a|img|div|span|p|br|details|font|table|td|th)$")
_CODE = re.compile(r"[(){}<>=/\\$|;]|^-")
_ARITHMETIC = re.compile(r"[-+/=<>]|[<>!=]=|(?=.*\d)[-+*/=<>^%().,\d]+")
_TABLE_RULE = re.compile(r"[\s>|:-]*")


class Break(Enum):
    LINE = auto()
    # The end of a table's row, whose first words may have gone out before it was known for one.
    ROW = auto()


# A block stands where a table or code begins.
Token = str | Break | Block


class Words:
    def __init__(self, language: str = "en") -> None:
        # The word that is still arriving.
        self.unfinished = ""
        self.blocks = Blocks()
        self._language = language
        self._reasoning = ReasoningFilter()
        self._fence = ""
        self._next_number = 1
        self._is_in_list = False
        self._follows_blank = False
        self._is_in_address = False
        # The word has had its stop, and only what closes a quotation can still belong to it.
        self._has_stop = False
        # A line with bars and its held words, until the next line tells whether it heads a table.
        self._header: tuple[str, list[str]] | None = None
        self._start_line()

    def feed(self, text: str) -> Iterator[Token]:
        for line in re.findall(r".*\n|.+", text):
            yield from self._scan(line if self._is_fenced else self._reasoning.feed(line))

    def finish(self) -> Iterator[Token]:
        """Holds nothing back. More text may follow, so an open block stays open."""
        yield from self._scan(self._reasoning.finish() + "\n")
        yield from self._release_header()

    def _scan(self, text: str) -> Iterator[Token]:
        for character in text:
            if self._has_stop and character not in _AFTER_STOP and not character.isspace():
                yield from self._end_word(character)
            if len(self._line) < _LONGEST_LINE:
                self._line += character
            if not character.isspace():
                self.unfinished += character
                if character in "「『（“」』）”":
                    self._is_quoted = character in "「『（“"
                self._has_stop |= character in BAR_STOPS or (character in WIDE_STOPS and self._is_quoted)
                if (self._has_stop or character not in WIDE_MARKS) and len(self.unfinished) < _LONGEST_WORD:
                    continue
            yield from self._end_word(character)
            if character.isspace():
                self._is_in_address = False
                self._indent += (4 if character == "\t" else 1) * self._is_blank
            if character == "\n":
                yield from self._end_line()
                self._follows_blank = self._is_blank or (self._follows_blank and self._is_skipped)
                self._start_line()

    def _start_line(self) -> None:
        self._line = ""
        self._indent = 0
        self._is_blank = self._is_at_start = True
        self._is_skipped = self._is_in_code = self._has_bar = self._is_quoted = False
        self._is_fenced = self._is_code_line = bool(self._fence)
        # The words of a line that may be a table's row, or struck through.
        self._held: list[str] = []
        self._strike = Strike()
        # A list's number, which may yet be the day of a date.
        self._number = ""
        # What ends the tag or image that is being left out.
        self._skip_until = ""

    def _end_word(self, after: str) -> Iterator[Token]:
        word, self.unfinished, self._has_stop = self.unfinished, "", False
        if not word:
            return
        if not _TABLE_RULE.fullmatch(word):
            yield from self._release_header()
        number, self._number = self._number, ""
        if number and GERMAN_MONTH.match(word) and (self._language == "de" or after == " "):
            self._held.append(number)
        if spoken := self._read(word, after):
            self._held.append(spoken.replace(TICK, SURE_TICK) if self._is_in_list else spoken)
        may_be_row = self._has_bar or self._header or self.blocks.open is Block.TABLE
        if len(self._line) == _LONGEST_LINE:
            self._strike, may_be_row = Strike(), False
        if not (may_be_row or self._strike.is_open):
            yield from self._release_header()
            held, self._held = self._held, []
            yield from held

    def _release_header(self) -> Iterator[Token]:
        header, self._header = self._header, None
        if header:
            yield from header[1]
            yield Break.LINE

    def _end_line(self) -> Iterator[Token]:
        line, blocks = self._line.strip(), self.blocks
        if self._header and self._has_bar and "-" in line and _TABLE_RULE.fullmatch(line):
            yield Break.ROW
            yield from blocks.add(Block.TABLE, self._header[0])
            self._header = None
        yield from self._release_header()
        is_boxed = line.startswith("|") and line.endswith("|") and not re.match(r"\|\w\| ", line)
        if self._has_bar and (is_boxed or blocks.open is Block.TABLE):
            yield Break.ROW
            yield from blocks.add(Block.TABLE, line)
        elif self._has_bar and not self._fence:
            self._header, blocks.open = (line, self._held), None
        else:
            yield from self._held
            yield Break.LINE
            yield from self._end_plain_line()

    def _end_plain_line(self) -> Iterator[Block]:
        if self._fence and not self._is_fenced:
            self.blocks.open = None
            yield from self.blocks.add(Block.CODE, self._fence)
        elif self._is_fenced and not self._fence:
            self.blocks.add(Block.CODE, self._line.strip("> \t"))
            self.blocks.open = None
        elif self._is_code_line or (self._is_blank and self.blocks.open is Block.CODE):
            yield from self.blocks.add(Block.CODE, self._line)
        else:
            self.blocks.open = None

    def _read(self, word: str, after: str) -> str:
        is_first, self._is_blank = self._is_blank, False
        if self._is_skipped or (self._is_at_start and self._is_layout(word, after, is_first)):
            box = None if self._is_skipped else _BOX.search(self._line[-4:])
            return (TO_DO if box[1] == " " else DONE) if box else ""
        self._is_at_start = False
        if self._is_in_address:
            return ""
        self._is_in_address = len(word) == _LONGEST_WORD and word.isascii()
        word = self._without_hidden(word)
        if after == "\n" and not self._is_in_code and (fence := re.fullmatch(r"(`{3,})\w*", word)):
            self._fence = fence[1]
            return ""
        is_code = self._is_in_code or "`" in word
        self._is_in_code ^= len(re.findall("`+", word)) % 2 == 1
        self._has_bar |= "|" in word and not is_code
        if self._is_in_address:
            return plain(word.partition("](")[0]) if "](" in word else site_of(word)
        # A strike may hold code, but none begins inside it.
        if self._strike.is_open or not is_code or word.startswith("~~`"):
            word = self._strike.rest_of(word, self._held)
        if is_code and _CODE.search(word.strip("(),;") if "()" not in word else word):
            is_kept = _ARITHMETIC.fullmatch(word.replace("`", "")) or re.match(r"`https?://", word)
            return plain(word) if is_kept else ending(word)
        # Where it is no table's, a bar parts the items of a line: "Wind: calm | Rain: none".
        return "," if word == "|" else word if word in ("*", "**", "#") else plain(word)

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
        self._is_code_line = is_indented_code
        if fence or is_indented_code or re.fullmatch(r"\[.+\]:", word):
            self._is_skipped = True
            return True
        # "42." may be the answer; only a number that counts on from 1 is a list's.
        numbered = _NUMBERED.fullmatch(word) if after == " " else None
        is_item = bool(numbered and (int(numbered[1]) in (1, self._next_number) or self._is_in_list))
        if numbered and is_item:
            self._next_number = int(numbered[1]) + 1
            if word.endswith(".") and (self._language == "de" or not self._is_in_list):
                self._number = word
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
