"""Pick out the sentences in which a reply speaks for itself."""

import re
from typing import NamedTuple, TypeVar

_Item = TypeVar("_Item")

# A reply shows its mood as it opens and closes. Reading no more keeps the time the same at any length.
_HEAD_CHARACTERS, _TAIL_CHARACTERS = 360, 200
_HEAD_SENTENCES, _TAIL_SENTENCES = 6, 3
_MAX_FENCES = 200

_NOT_PROSE = re.compile(
    r"""
      ^[ ]*>.*                      # a block quote
    | `[^`\n]*`? | "[^"\n]{0,120}" | “[^“”\n]{0,120}”
    | \[[A-Z]+\]                    # a mask or a log level
    | (?<![\w/\\.~:-])[\w.~:-]*+(?:[/\\]\w|//)[\w/\\.~?=&%#-]*(?<![.?])  # a path or an address
    | \b[A-Za-z0-9]++(?:[._][a-z0-9]++)+  # a file name or an identifier
    """,
    re.MULTILINE | re.VERBOSE | re.ASCII,
)
_LIST_ITEM = re.compile(r"\s*(?:[-*•+] |\d{1,3}[.)] |\||#+ )")
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+")
_CLOSING_OFFER = re.compile(
    r"\b(?:anything else|something else\?|let me know|feel free to|hope (?:that|this|it) helps|just ask"
    r"|if you (?:need|want|have any|'d like)|(?:would you like|want|need) me to|would you like"
    r"|(?:shall|should) i\b.{0,80}\?|(?:how|what)(?: else)? can i (?:help|do)|any (?:other|more) questions)"
    r"|더 (?:필요|도와|궁금)|궁금한 (?:점|것|게)|드릴까요|필요하시면|언제든"
)


class Sentence(NamedTuple):
    text: str
    listed: bool  # A list item, table row or heading: it can report a failure, but has no tone.


def sentences(reply: str) -> list[Sentence]:
    """The first and last sentences, without code, quotations, paths and routine closing offers."""
    for fence in ("```", "~~~"):
        reply = "\n".join(reply.split(fence, 2 * _MAX_FENCES - 1)[::2])
    reply = reply.strip()
    if len(reply) > _HEAD_CHARACTERS + _TAIL_CHARACTERS:
        reply = f"{reply[:_HEAD_CHARACTERS]}\n{_from_a_boundary(reply[-_TAIL_CHARACTERS:])}"

    found = []
    for line in _ends([line for line in _NOT_PROSE.sub(" ", reply.replace("’", "'")).splitlines() if line]):
        item = _LIST_ITEM.match(line)
        pieces = _ends(_SENTENCE_END.split(line[item.end() :] if item else line))
        found += [Sentence(piece, bool(item)) for piece in pieces if piece.strip()]
    found = _ends(found)
    return found[:1] + [kept for sentence in found[1:] if (kept := _without_offer(sentence)).text]


def _without_offer(sentence: Sentence) -> Sentence:
    offer = _CLOSING_OFFER.search(sentence.text.lower())
    if not offer:
        return sentence
    # Keep the news in "It failed, so let me know what to try".
    return sentence._replace(
        text=sentence.text[: max(sentence.text.rfind(mark, 0, offer.start()) for mark in ",;—") + 1]
    )


def _from_a_boundary(tail: str) -> str:
    # Half a sentence may have lost its "no", or the backtick that opened its code.
    start = re.search(r"\n|[.!?] ", tail)
    return tail[start.end() :] if start else tail


def _ends(items: list[_Item]) -> list[_Item]:
    return items[:_HEAD_SENTENCES] + items[_HEAD_SENTENCES:][-_TAIL_SENTENCES:]
