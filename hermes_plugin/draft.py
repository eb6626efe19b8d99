"""Turns what Hermes shows of a reply, again and again, into new text only."""

import re

_CURSOR = re.compile(r" ?[▉▊▋▌█]$")
# A file that Hermes would send with the message. It takes these out of its edits, but not out of its hooks.
_FILE_TAG = re.compile(r"""[`"']?MEDIA: *(?:"[~/][^"\n]+"|(?:~?/|[A-Z]:\\)\S+)|\[\[audio_as_voice]]""")
_TAG_BEGUN = re.compile(r"\b(?:M|ME|MED|MEDI|MEDIA:?)$")
# The end of a stream of tokens, for as long as it may still become such a tag.
_TAG_GROWING = re.compile(
    r"""(?:[`"']?\b(?:M|ME|MED|MEDI|MEDIA(?:: *(?:"[^"\n]*"?|\S*))?)|[`"']|\[(?:\[[a-z_]*]?)?)\Z"""
)
# With this many characters in common, two texts are the same message, even if Hermes has since edited it.
_SAME_MESSAGE = 20


def _solid(text: str) -> str:
    """Hermes trims and rejoins white space, so only the rest can be compared."""
    return "".join(text.split())


class Draft:
    def __init__(self) -> None:
        self._message: object = None
        self._ended: set[object] = set()
        self._given = ""
        self._gap = ""
        self._held = ""
        self._is_paused = False

    def extend(self, message: object, delta: str) -> str:
        """For a stream of tokens."""
        rest = self._release() if message != self._message else ""
        self._turn_to(message)
        text = self._held + delta
        growing = _TAG_GROWING.search(text)
        cut = growing.start() if growing else len(text)
        self._held = text[cut:]
        return rest + self._give(_FILE_TAG.sub("", text[:cut]))

    def pause(self) -> str:
        """Ends the paragraph, but not the message: a token may still be on its way."""
        rest = self._release()
        is_due, self._is_paused = self._given and not self._is_paused, True
        return rest + ("\n\n" if is_due else "")

    def show(self, message: object, whole: str, *, is_complete: bool = False) -> str:
        """For a message that is edited: `whole` is all of it so far."""
        if message in self._ended:
            return ""
        self._turn_to(message)
        whole = _FILE_TAG.sub("", _CURSOR.sub("", whole)).rstrip()
        new = self._give(self._beyond_given(whole if is_complete else _TAG_BEGUN.sub("", whole).rstrip()))
        if is_complete:
            self._ended.add(message)
            # The break lets a voice say "Let me look." before the tool has run.
            new += "\n\n" if self._given else ""
            self._given = self._gap = ""
        return new

    def conclude(self, final: str) -> str:
        """What has not been given of the turn's last message."""
        final = _FILE_TAG.sub("", final).rstrip()
        if not _solid(final).startswith(_solid(self._given)[:_SAME_MESSAGE]):
            self._turn_to(object())
        return self._give(self._beyond_given(final))

    def _release(self) -> str:
        held, self._held = self._held, ""
        return self._give(_FILE_TAG.sub("", held))

    def _turn_to(self, message: object) -> None:
        if message != self._message:
            self._gap = "\n\n" if self._given and not self._is_paused else self._gap
            self._message, self._given, self._is_paused = message, "", False

    def _beyond_given(self, whole: str) -> str:
        if whole.startswith(self._given):
            return whole[len(self._given) :]
        seen = re.match(rf"(?:\s*+\S){{{len(_solid(self._given))}}}", whole)
        return whole[seen.end() :] if seen else ""

    def _give(self, text: str) -> str:
        if not self._given or self._given[-1].isspace():
            text = text if self._given and "\n" in text else text.lstrip()
        self._given += text
        self._is_paused = self._is_paused and not text
        gap, self._gap = (self._gap, "") if text else ("", self._gap)
        return gap + text
